"""Help, misuse and `info`."""

import gzip
import os
import re
from pathlib import Path

import pytest

from driver import SMALL, idx, kenyon, shapes, summarize, write_set

LEARN = "learn pen --frames 10 --model m "


def test_help_and_version():
    overview = kenyon("--help").out
    assert kenyon(status=2).err == overview
    assert re.fullmatch(r"kenyon \d+\.\d+\.\d+\n", kenyon("--version").out)
    for name in ("learn", "read", "info"):
        assert f"\n  {name} " in overview
        page = kenyon("help", name).out
        assert page == kenyon(name, "--help").out
        assert max(map(len, page.splitlines())) <= 80
    assert "--cells" in kenyon("help", "learn").out
    assert "--cells" not in kenyon("help", "read").out


def test_the_manual_has_every_option():
    manual = (Path(__file__).parents[2] / "docs/reference/command.md").read_text()
    page = kenyon("help", "learn").out
    names = re.findall(r"^  (--[a-z-]+)(?! VALUE)\s", page, re.MULTILINE)
    assert len(names) > 20
    assert [name for name in names if f"`{name}" not in manual] == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train", "no command 'train'"),
        ("help train", "no command 'train'"),
        ("learn pen", "--model"),
        ("read", "name a source"),
        ("learn --model m", "name a source"),
        ("learn pen a --labels b --model m", "must come last"),
        ("learn - --labels - --model m", "only once"),
        ("read pen --model m --teach", "read has no option --teach"),
        ("read pen --model m --cells 512", "read has no option --cells"),
        (LEARN + "--labels x", "no file of frames"),
        (LEARN + "--fast", "no option --fast"),
        (LEARN + "-x", "no option -x"),
        (LEARN + "--lag", "needs a value"),
        (LEARN + "--lag=", "needs a value"),
        (LEARN + "--summary --quiet", "needs a value"),
        (LEARN + "--quiet=1", "takes no value"),
        (LEARN + "--lag -1", "0 to 1,048,576"),
        (LEARN + "--lag 1048577", "0 to 1,048,576"),
        (LEARN + "--batch 0", "1 to 65,536"),
        (LEARN + "--passes 2x", "whole number"),
        (LEARN + "--frames 99999999999999999999", "whole number"),
        (LEARN + "--min-confidence nan", "from 0 to 1"),
        (LEARN + "--raw-size 640x", "WIDTHxHEIGHT"),
        ("read pen --annotate out --skip 1", "cannot be combined with"),
        (LEARN + "--net deep", "local|paper"),
        (LEARN + "--format xml", "text|csv|jsonl"),
        (LEARN + "--backend tpu", "tpu"),
        (LEARN + "--schedule soon", "soon"),
        (LEARN + "--cells 0", "cells"),
        (LEARN + "--cells 99999999", "cells"),
        (LEARN + "--firing nan", "firing"),
        (LEARN + "--width 64 --height 64 --levels 3", "at most 8192"),
        (LEARN + "--classes a,,b", "1 to 63 bytes"),
        (LEARN + "--classes a,b,a", "'a' twice"),
        (LEARN + "--classes cat,dog", "lacks the label '0'"),
        (LEARN + "--classes " + ",".join(map(str, range(257))), "at most 256"),
    ],
    ids=lambda text: text.removeprefix(LEARN)[:30],
)
def test_misuse_is_refused_before_any_work(line, cause):
    done = kenyon(*line.split(), status=2)
    assert cause in done.err
    assert len(done.err.splitlines()) == 1
    assert os.listdir() == []


def test_attached_values_and_the_end_of_options(model):
    Path("--odd").write_bytes(idx(shapes(3)[0]))
    done = kenyon("read", f"--model={model}", "--frames=2", "--", "--odd")
    assert [line.split("\t")[0] for line in done.out.splitlines()] == ["--odd"] * 2


def test_says_what_it_runs_on(model):
    read = ("read", "pen", "--frames", 1, "--model", model)
    assert "reading on scalar" in kenyon(*read, "--backend", "scalar").err
    assert kenyon(*read, "--quiet").err == ""


def test_cuda_without_a_gpu(has_gpu, model):
    if has_gpu:
        pytest.skip("this machine has a GPU")
    read = ("read", "pen", "--frames", 1, "--model", model)
    assert "cuda" in kenyon(*read, "--backend", "cuda", status=1).err.lower()
    built_with_cuda = "with CUDA" in kenyon("info").out
    assert ("using the CPU" in kenyon(*read).err) == built_with_cuda


def test_info_on_a_model_goes_by_content(train):
    result = summarize("learn", *train, *SMALL, "--lag", 48, "--model", "looks.idx")
    out = kenyon("info", "looks.idx").out
    for fact in (f"hash +{result['model_hash']}", "sequence +600", "lag +48", "cells +512"):
        assert re.search(fact + "\n", out)
    assert "0, 1, 2, 3, 4, 5, 6, 7, 8, 9" in out


def test_info_tells_whether_a_model_has_a_detector():
    assert re.search(r"detector +yes\n", kenyon("info", "bundled").out)
    assert re.search(r"detector +no: .*finder\n", kenyon("info", "bundled-0.1").out)


def test_info_on_frames_and_labels():
    frames, labels = shapes(30, classes=3, side=16)
    frames[:4] = 0
    arguments = write_set("a", frames, labels)
    Path("packed").write_bytes(gzip.compress(idx(frames)))
    for out in (kenyon("info", "packed").out, kenyon("info", "-", input=idx(frames)).out):
        assert re.search(r"frames +30\n +size +16x16\n +blank +4\n", out)
    assert "0 (10), 1 (10), 2 (10)" in kenyon("info", *arguments).out
    Path("packed").write_bytes(gzip.compress(idx(labels)))
    for out in (kenyon("info", "a.labels").out, kenyon("info", "packed").out):
        assert re.search(r"IDX labels\n +frames +30\n +labels +0 \(10\), 1 \(10\), 2 \(10\)", out)


def test_info_goes_on_after_a_bad_file(model):
    Path("cut").write_bytes(gzip.compress(idx(shapes(30)[0]))[:-50])
    done = kenyon("info", "cut", "missing", model, status=1)
    assert "cut" in done.err and "missing" in done.err
    assert done.out.startswith(str(model))

"""The examples, the protocol page's own, and the benchmark."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import zmq

from driver import PATIENCE, PROGRAM, SMALL, kenyon, shapes

ROOT = Path(__file__).parents[2]


def run(*line, **options):
    line = list(map(str, line))
    done = subprocess.run(line, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_c_client_teaches_a_new_model(rig):
    server = rig.serve("--model", "m", "--cells", 2048)
    lines = run(PROGRAM.with_name("example_client"), server.endpoint).splitlines()
    right = [int(line.split()[0]) for line in lines]
    assert right[0] < 30 and right[-1] > 50
    assert server.stop()["rewards"]["learned"] == 2000


def test_teach_py_names_two_new_classes(rig):
    server = rig.serve("--model", "m", "--cells", 2048)
    assert run(sys.executable, ROOT / "examples/teach.py", server.endpoint).splitlines()[-2:] == [
        "upright was taken for upright: learned",
        "level was taken for level: learned",
    ]


def test_judge_py_shows_each_picture_and_sends_its_label(rig):
    learner = rig.start("learn", "pen", "--frames", 3, *SMALL, "--model", "m", "--listen", 0)
    shown = run(sys.executable, ROOT / "examples/judge.py", learner.endpoint, input="\ncat\n\n")
    assert shown.count("Enter if") == 3 and "#" in shown
    assert learner.end()["rewards"]["learned"] == 3
    assert "cat" in kenyon("info", "m").out


def test_the_protocol_pages_example(rig, server):
    code = re.search(
        r"```python\n(.*?)```", (ROOT / "docs/reference/protocol.md").read_text(), re.DOTALL
    )[1]
    names = {"zmq": zmq, "frame": shapes(1)[0][0].astype(np.uint8)}
    exec(code.replace("tcp://127.0.0.1:5555", server.endpoint), names)
    names["socket"].context.destroy()
    assert server.stop()["rewards"]["learned"] == 1


def test_the_manual_has_every_option():
    manual = "".join(
        (ROOT / f"docs/reference/{page}.md").read_text() for page in ("command", "serving")
    )
    pages = "".join(kenyon("help", name).out for name in ("serve", "send", "judge", "record"))
    names = re.findall(r"^  (--[a-z0-9-]+)(?! VALUE)\s", pages, re.MULTILINE)
    assert len(names) > 40
    assert [name for name in names if not re.search(f"[` ]{name}[` ]", manual)] == []


@pytest.mark.slow
def test_the_benchmark_measures_every_path(lesson):
    table = run(PROGRAM.with_name("bench_net"), "--backend", "cpu", "--seconds", 0.02, *lesson)
    rates = re.findall(r"(?:pixels|packed) +(\d+)", table)
    assert len(rates) == 8 and all(int(rate) > 0 for rate in rates)
    assert len(re.findall(r"^(?:ipc|tcp) +[\d.]+ +[\d.]+", table, re.MULTILINE)) == 2

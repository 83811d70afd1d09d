"""Answers, the summary, the report and the progress line."""

import csv
import io
import json
import os
import pty
import re
from pathlib import Path

import numpy as np
import pytest

from driver import (
    SMALL,
    idx,
    interrupt,
    kenyon,
    last_summary,
    read_until,
    shapes,
    summarize,
    write_set,
)

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def answers(form, *arguments):
    out = kenyon(*arguments, "--format", form).out
    assert not CONTROL.search(out)
    if form == "jsonl":
        return [json.loads(line) for line in out.splitlines()]
    if form == "csv":
        return list(csv.DictReader(io.StringIO(out), strict=True))
    columns = ("source", "index", "answer", "confidence", "label")
    return [dict(zip(columns, line.split("\t"), strict=False)) for line in out.splitlines()]


def test_formats_agree(model, train):
    Path("bare").write_bytes(idx(shapes(2)[0]))
    read = ("read", *train, "bare", "--model", model)
    lines = answers("jsonl", *read, "--summary", "summary.json")
    assert list(lines[0]) == ["id", "source", "index", "answer", "confidence", "label"]
    assert [line["index"] for line in lines] == [*range(600), 0, 1]
    assert [line.get("label") for line in lines] == [*map(str, shapes(600)[1]), None, None]
    assert all(0 <= line["confidence"] <= 1 for line in lines)
    right = sum(line["answer"] == line.get("label") for line in lines)
    summary = last_summary()
    assert (summary["frames"], summary["labelled"], summary["correct"]) == (602, 600, right)
    assert summary["accuracy"] == pytest.approx(right / 600)
    for form in ("text", "csv"):
        for row, line in zip(answers(form, *read), lines, strict=True):
            assert row["source"] == line["source"] and row["answer"] == line["answer"]
            assert int(row["index"]) == line["index"]
            assert float(row["confidence"]) == line["confidence"]
            assert row.get("label", "") == line.get("label", "")
    assert len({row["id"] for row in lines + answers("csv", *read)}) == 2 * 602


def test_answers_are_printed_when_wanted(model, train):
    assert kenyon("learn", *train, "--model", model).out == ""
    assert kenyon("read", *train, "--model", model, "--format", "none").out == ""
    assert len(answers("jsonl", "learn", *train, "--model", model)) == 600


def test_long_names_and_more_answers_than_a_buffer_holds(model, train):
    name = "\x01" * 250
    os.symlink(train[0], name)
    lines = answers("jsonl", "read", name, "--model", model)
    assert [(line["source"], line["index"]) for line in lines] == [(name, i) for i in range(600)]


@pytest.mark.parametrize(
    ("name", "in_text", "in_csv", "in_json"),
    [
        ('a "b", c\\é'.encode(), 'a "b", c\\é', 'a "b", c\\é', 'a "b", c\\é'),
        (b"=1+1", "=1+1", "'=1+1", "=1+1"),
        (b" @x", " @x", "' @x", " @x"),
        (b"\x1b[2J\t\n", r"\x1b[2J\x09\x0a", r"\x1b[2J\x09\x0a", "\x1b[2J\t\n"),
        (b"\xc2\x9b\x7f", r"\xc2\x9b\x7f", r"\xc2\x9b\x7f", "\x9b\x7f"),
        (b"\xff\xc0\xaf\xe2\x82", r"\xff\xc0\xaf\xe2\x82", r"\xff\xc0\xaf\xe2\x82", "\ufffd" * 5),
        (b"\xed\xa0\x80", r"\xed\xa0\x80", r"\xed\xa0\x80", "\ufffd" * 3),
        (b"\xf4\x90\x80\x80", r"\xf4\x90\x80\x80", r"\xf4\x90\x80\x80", "\ufffd" * 4),
        (b"\xf8\x88\x80\x80\x80", *[r"\xf8\x88\x80\x80\x80"] * 2, "\ufffd" * 5),
        (b"\xe0\x9f\xbf\xc3\xc3\xa9", *[r"\xe0\x9f\xbf\xc3é"] * 2, "\ufffd" * 4 + "é"),
        ("é\uffff\U0010ffff".encode(), *["é\uffff\U0010ffff"] * 3),
    ],
)
def test_file_names_stay_text(name, in_text, in_csv, in_json, model):
    assert in_text in kenyon("read", name, "--model", model, status=1).err
    Path(os.fsdecode(name)).write_bytes(idx(shapes(1)[0]))
    for form, expected in (("text", in_text), ("csv", in_csv), ("jsonl", in_json)):
        assert [row["source"] for row in answers(form, "read", name, "--model", model)] == [
            expected
        ]
    assert kenyon("info", name).out.startswith(in_text)


def test_class_names_stay_text():
    empty = write_set("empty", *shapes(0))
    kenyon("learn", *empty, *SMALL, "--classes", '=a"1,=a"2', "--model", "m")
    read = ("read", "pen", "--frames", 1, "--model", "m")
    assert answers("csv", *read)[0]["answer"].startswith("'=a\"")
    assert answers("jsonl", *read)[0]["answer"].startswith('=a"')


def test_each_answer_comes_before_the_next_frame_is_sent(start, model):
    content = idx(shapes(3)[0])
    process = start("read", "-", "--model", model, bufsize=0)
    process.stdin.write(content[:16])
    for index in range(3):
        process.stdin.write(content[16 + 784 * index :][:784])
        assert read_until(process.stdout, b"\n").startswith(b"-\t%d\t" % index)


def test_summary_without_labels(model, train):
    options = ("--backend", "cpu", "--schedule", "lockstep", "--batch", 50, "--format", "none")
    summary = json.loads(kenyon("read", train[0], "--model", model, *options, "--summary", "-").out)
    assert summary["correct"] is summary["accuracy"] is summary["next_skip"] is None
    assert (summary["backend"], summary["schedule"], summary["batch"]) == ("cpu", "lockstep", 50)
    assert summary["frames_per_second"] == pytest.approx(600 / summary["seconds"], rel=0.02)
    assert re.fullmatch("[0-9a-f]{16}", summary["model_hash"])
    assert summary["stages"]["cells"]["working"] > 0


def test_the_summary_keeps_its_order_and_its_digits(model):
    skip = 10**18 - 1  # which no double holds
    labelled = summarize("read", "pen", "--frames", 7, "--model", model)
    assert list(labelled)[:4] == ["frames", "labelled", "correct", "accuracy"]
    assert list(labelled)[-2:] == ["stages", "version"]
    assert labelled["accuracy"] == float(f"{labelled['correct'] / 7:.15g}")
    assert labelled["seconds"] == round(labelled["seconds"], 6)
    assert labelled["frames_per_second"] == round(labelled["frames_per_second"], 1)
    unread, pipe = os.pipe()
    os.close(unread)
    stopped = summarize("read", "pen", "--skip", skip, "--model", model, stdout=pipe)
    os.close(pipe)
    assert stopped["next_skip"] == skip + stopped["frames"]


def test_the_report(train):
    done = kenyon("learn", *train, *SMALL, "--model", "m", "--format", "text")
    expected = np.zeros((10, 10), int)
    for line in done.out.splitlines():
        _, _, answer, _, label = line.split("\t")
        expected[int(label), int(answer)] += 1
    rows = re.findall(r"^ +\d((?: +[\d.]+){10}) +[\d.]+%$", done.err, re.MULTILINE)
    assert [[int(n) for n in row.replace(".", "0").split()] for row in rows] == expected.tolist()
    assert f"({expected.trace()} of 600" in done.err
    stages = re.findall(r"^(\w+) +([\d.]+)% +[\d.]+%(  <- busiest)?$", done.err, re.MULTILINE)
    names = [name for name, _, _ in stages]
    assert names == ["producer", "binarize", "cells", "output", "reward", "learn"]
    marked = [float(share) for _, share, mark in stages if mark]
    assert marked == [max(float(share) for _, share, _ in stages)]
    assert "frames/s" in done.err and "\r" not in done.err


def test_the_report_with_many_classes():
    source = write_set("many", *shapes(512, classes=256))
    err = kenyon("learn", *source, *SMALL, "--model", "m").err
    assert "commonest mistakes among 256 classes" in err
    assert err.count(" read as ") == 10
    assert summarize("read", *source, "--model", "m")["labelled"] == 512


def test_the_progress_line_on_a_terminal(start):
    master, slave = pty.openpty()
    with open(master, "rb", buffering=0) as terminal:
        process = start("learn", "pen", *SMALL, "--frames", 10**9, "--model", "m", stderr=slave)
        os.close(slave)
        seen = read_until(terminal, b" left", 2)
        interrupt(process)
        seen += read_until(terminal, b"--skip")
    line = r"\r[\d,]+ of 1,000,000,000 frames  [\d,]+ frames/s  [\d.]+% right  [^\r\n]+ left *\r"
    assert re.search(line, seen.decode())
    assert re.search(r"left *\r +\r", seen.decode()), "the line is wiped before the report"

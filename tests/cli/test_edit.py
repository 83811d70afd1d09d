"""Stored frames, --top, and the commands that edit a model's file or roll it back."""

import csv
import gzip
import io
import json
import os
from pathlib import Path

import numpy as np
import pytest

from driver import SMALL, kenyon, shapes, summarize, write_set


@pytest.fixture
def lesson():
    return write_set("a", *shapes(1500))


@pytest.fixture
def model(lesson):
    kenyon("learn", *lesson, *SMALL, "--teach", "--model", "m")
    return "m"


def read(*arguments):
    return summarize("read", *arguments, "--format", "none")


def records(*arguments):
    return list(csv.DictReader(io.StringIO(kenyon("read", *arguments, "--format", "csv").out)))


@pytest.mark.slow
def test_classes_that_come_in_turn_are_kept_and_their_frames_can_be_stripped(data):
    images, labels = (data / f"mnist/t10k-{k}-ubyte.gz" for k in ("images-idx3", "labels-idx1"))
    frames = np.frombuffer(gzip.decompress(images.read_bytes())[16:], np.uint8).reshape(-1, 28, 28)
    truth = np.frombuffer(gzip.decompress(labels.read_bytes())[8:], np.uint8)
    order = np.argsort(truth[:9000] // 2, kind="stable")
    lesson = *write_set("split", frames[order], truth[order]), "--net", "edge", "--teach"
    test = write_set("test", frames[9000:], truth[9000:])
    assert "sorted" not in kenyon("learn", *lesson, "--no-shuffle", "--model", "kept").err
    kenyon("learn", *lesson, "--no-shuffle", "--stored-frames", 0, "--model", "lost")
    kept = read(*test, "--model", "kept")
    assert kept["accuracy"] > 0.9 and read(*test, "--model", "lost")["accuracy"] < 0.7
    assert "stored frames 5120" in kenyon("info", "kept").out
    kenyon("edit", "--model", "kept", "--strip-frames")
    assert "stored frames" not in kenyon("info", "kept").out
    assert not Path("kept.checkpoints").exists()
    assert read(*test, "--model", "kept")["correct"] == kept["correct"]


def test_top_gives_the_likeliest_classes_in_order(lesson, model):
    kenyon("edit", "--model", model, "--rename-class", 3, "--to", '=a,"b')
    rows = records(lesson[0], "--model", model, "--top", 3)
    lines = kenyon("read", lesson[0], "--model", model, "--top", 99, "--format", "jsonl").out
    assert len(rows) == 1500
    for row, record in zip(rows, map(json.loads, lines.splitlines()), strict=True):
        shares = [each["probability"] for each in record["top"]]
        assert row["top1"] == row["answer"] and record["top"][0]["answer"] == record["answer"]
        assert [float(row[f"probability{place}"]) for place in (1, 2, 3)] == shares[:3]
        assert shares == sorted(shares, reverse=True) and sum(shares) == pytest.approx(1, abs=0.006)
    assert len({each["answer"] for each in record["top"]}) == 10


def test_a_removed_class_leaves_the_others_as_they_were_and_comes_back(lesson, model):
    before = records(lesson[0], "--model", model)
    wanted = read(*lesson, "--model", model)["model_hash"]
    kenyon("edit", "--model", model, "--remove-class", 0, "--remove-class", 5)
    after = records(lesson[0], "--model", model)
    for old, new in zip(before, after, strict=True):
        assert (new["answer"] == old["answer"]) == (old["answer"] not in "05")
    kenyon("learn", *lesson, "--teach", "--model", model)
    first, *later = kenyon("checkpoints", "--model", model).out.split()
    kenyon("rollback", first, "--model", model)
    assert read(*lesson, "--model", model)["model_hash"] == wanted
    assert set(later) < set(kenyon("checkpoints", "--model", model).out.split())


def test_a_damaged_model_is_rolled_back_too(lesson, model):
    kenyon("edit", "--model", model, "--relearn")
    Path(model).write_bytes(b"KENYONMB")
    kenyon("rollback", kenyon("checkpoints", "--model", model).out.split()[0], "--model", model)
    assert read(*lesson, "--model", model)["accuracy"] > 0.95


def test_checkpoints_are_bounded_and_thin_out_with_age(model):
    hour = 3600
    Path("m.checkpoints").mkdir()
    Path("m.checkpoints/notes.txt").touch()
    for saved in range(24):
        os.utime(model, (0, 1772323200 + saved * hour))
        kenyon("learn", "pen", "--frames", 1, "--model", model, "--keep-checkpoints", 5)
    *kept, _ = kenyon("checkpoints", "--model", model).out.split()
    hours = [int(date[11:13]) for date in kept]
    assert len(hours) == 5 and (hours[0], hours[-1]) == (0, 23)
    assert hours[4] - hours[3] < hours[1] - hours[0]
    assert Path("m.checkpoints/notes.txt").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("edit --model m", "name a change"),
        ("edit --remove-class 1", "--model"),
        ("edit --model m --rename-class 1", "--to"),
        ("edit --model m --rename-class 1 --to 2", "already"),
        ("edit --model m --remove-class 1 --remove-class x", "no class 'x'"),
        ("edit --model m --trust a", "--connect"),
        ("rollback yesterday --model m", "written like"),
        ("learn pen --model m --default-reward right", "external rewards"),
        ("learn pen --model m --until 2026-03-01T14:30", "recording"),
        ("serve --model m --reward-wait 1", "--default-reward"),
        ("serve --model m --exact --judge-guard act", "live mode"),
        ("serve --model m --reward-noise 0.6", "0.5"),
        ("learn pen --model p --net paper --cells 512 --stored-frames 1", "local rule"),
        ("read pen --top 2 --format text", "csv or jsonl"),
    ],
)
def test_misuse_changes_nothing(line, cause, model):
    before = Path(model).read_bytes()
    assert cause in kenyon(*line.split(), status=2).err
    assert Path(model).read_bytes() == before and not Path("m.checkpoints").exists()


def test_the_bundled_model_keeps_its_digits():
    kenyon("learn", "pen", "--frames", 1, "--from", "bundled", "--model", "b")
    assert "reads numbers" in kenyon("edit", "--model", "b", "--remove-class", 7, status=2).err


def test_a_table_of_features_gets_a_warning(lesson):
    features = np.random.default_rng(0).integers(0, 256, (300, 16, 16))
    table = write_set("table", features, features[:, 0, 0] > 127)
    assert "table of features" in kenyon("learn", *table, *SMALL, "--model", "t").err
    assert "table of features" not in kenyon("learn", *lesson, *SMALL, "--model", "m").err

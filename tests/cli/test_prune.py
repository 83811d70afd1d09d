"""kenyon prune."""

import signal
from pathlib import Path

import numpy as np
import pytest

from driver import PATIENCE, kenyon, read_until, shapes, summarize, write_set

SIDES = ("--width", 16, "--height", 16)
DIGITS = ("pen", "--frames", 3000)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "large.kenyon"
    kenyon("learn", *DIGITS, "--teach", "--net", "edge", "--cells", 4096, *SIDES, "--model", path)
    return path


def facts(model):
    return dict(line.split(maxsplit=1) for line in kenyon("info", model).out.splitlines()[1:])


@pytest.mark.slow
def test_it_halves_the_cells_and_adds_early_ones_with_the_same_bits_anywhere(large):
    before = large.read_bytes()
    prune = ("prune", *DIGITS, "--model", large, "--cells", 1000, "--early-cells", 512)
    result = summarize(*prune, "--output", "a", "--threads", 1)
    sizes = [(step["cells"], step["early_cells"]) for step in result["steps"]]
    assert sizes == [(4096, 0), (2048, 0), (1024, 0), (1000, 0), (512, 0), (1000, 512)]
    assert result["held_out"] == 500 and result["steps"][-1]["early_share"] > 0.5
    assert all(step["accuracy"] > 0.9 and step["frames_per_second"] > 0 for step in result["steps"])
    table = kenyon(*prune, "--output", "b", "--batch", 100, "--schedule", "lockstep").out
    assert table.split()[:5] == ["main", "cells", "early", "cells", "accuracy"]
    assert len(table.splitlines()) == 1 + len(sizes)
    assert Path("a").read_bytes() == Path("b").read_bytes() and large.read_bytes() == before
    assert facts("a").items() >= {"cells": "1512", "hash": result["model_hash"]}.items()
    assert summarize("read", "pen", "--frames", 1000, "--model", "a")["accuracy"] > 0.95
    assert summarize("learn", "pen", "--frames", 500, "--model", "a")["accuracy"] > 0.95


@pytest.mark.slow
def test_chosen_cells_beat_as_many_random_ones(large):
    kenyon("prune", *DIGITS, "--model", large, "--cells", 64, "--output", "chosen")
    random = ("--net", "edge", "--cells", 64, *SIDES, "--model", "random")
    kenyon("learn", "pen", "--frames", 100_000, "--teach", *random)
    errors = {
        name: 1 - summarize("read", "pen", "--frames", 3000, "--model", name)["accuracy"]
        for name in ("chosen", "random")
    }
    assert errors["chosen"] < errors["random"] / 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--cells", 4097), "has 4096 main cells"),
        (("--cells", 2000, "--early-cells", 100), "multiple of 512"),
        (("--cells", 512, "--early-cells", 512), "fewer than the 512"),
        (("--frames", 59), "60 to"),
        (("--frames", 10**9), "1 GiB"),
        (("--summary", "small"), "would overwrite"),
        (("--trace", "trace"), "cannot be traced"),
    ],
)
def test_bad_options_are_refused(large, options, words):
    prune = ("prune", *DIGITS, "--model", large, "--output", "small")
    assert words in kenyon(*prune, *options, status=(1, 2)).err
    assert not list(Path().iterdir())


def test_what_would_lose_a_model_or_a_class_is_refused(large):
    def refusal(*source, model=large, output="small"):
        return kenyon("prune", *source, "--model", model, "--output", output, status=(1, 2)).err

    frames, labels = shapes(200, side=16)
    assert "which exists" in refusal(*DIGITS, output=large)
    assert "label '9'" in refusal(*write_set("few", frames, np.minimum(labels, 8)))
    assert "no class for the label '10'" in refusal(*write_set("more", frames, labels + 1))
    assert "--labels" in refusal("few.images")
    assert "28x28" in refusal(*write_set("larger", *shapes(200)))
    kenyon("learn", "pen", "--frames", 10, "--cells", 64, "--model", "new")
    assert "learned from 1024 frames" in refusal(*DIGITS, model="new")
    kenyon("learn", "pen", "--frames", 10, "--cells", 64, "--net", "paper", "--model", "paper")
    assert "cell-kind local" in refusal(*DIGITS, model="paper")
    assert not Path("small").exists()


def test_ctrl_c_stops_it_and_writes_nothing(large, start):
    process = start("prune", *DIGITS, "--passes", 10**6, "--model", large, "--output", "small")
    read_until(process.stdout, b"%")
    process.send_signal(signal.SIGINT)
    assert b"no file was written" in process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 1 and not list(Path().iterdir())

"""--trace, and what `auto` says of its choice."""

import json
from collections import Counter
from pathlib import Path

import pytest

from driver import SMALL, kenyon


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_a_trace_has_every_stage_and_no_worker_in_two_places(backend, require_gpu, train):
    if backend == "cuda":
        require_gpu()
    options = ("--backend", backend, "--schedule", "queue", "--batch", 200, "--trace", "trace.json")
    kenyon("learn", *train, *SMALL, "--model", "new.kenyon", *options)
    trace = json.loads(Path("trace.json").read_text())
    groups = {e["pid"]: e["args"]["name"] for e in trace["traceEvents"] if e["ph"] == "M"}
    events = [e for e in trace["traceEvents"] if e["ph"] == "X"]
    workers = "GPU, by SM" if backend == "cuda" else "CPU workers"
    items = [e for e in events if groups[e["pid"]] == workers]
    assert not trace["cut"]
    assert {e["name"] for e in items} >= {"binarize", "cells", "output", "learn"}
    assert {e["name"] for e in events} >= {"producer", "reward"}
    assert sum(e["name"] == "binarize" and e["args"]["item"] == 0 for e in items) == 3
    free_at = Counter()
    for item in items:
        assert item["ts"] >= free_at[item["tid"]] - 0.002
        free_at[item["tid"]] = item["ts"] + item["dur"]


def test_a_trace_that_cannot_be_written_is_refused_before_the_run(train, model):
    before = model.read_bytes()
    learn = ("learn", *train, "--model", model)
    assert "cannot write the trace" in kenyon(*learn, "--trace", "no/such", status=1).err
    assert "would overwrite" in kenyon(*learn, "--trace", model, status=2).err
    assert "would overwrite" in kenyon(*learn, "--trace", "t", "--summary", "t", status=2).err
    assert model.read_bytes() == before


def test_info_gives_the_measured_costs_behind_auto():
    out = kenyon("info").out
    for words in ("For reading", "For learning", "us per batch", "us per frame", "  schedule "):
        assert words in out

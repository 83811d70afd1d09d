"""--trace, and what `auto` says of its choice."""

import json
from collections import Counter, defaultdict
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
    groups = {
        e["pid"]: e["args"]["name"] for e in trace["traceEvents"] if e["name"] == "process_name"
    }
    events = [e for e in trace["traceEvents"] if e["ph"] == "X"]
    workers = "GPU, by SM" if backend == "cuda" else "CPU workers"
    items = [e for e in events if groups[e["pid"]] == workers]
    assert not trace["cut"]
    assert {e["name"] for e in items} >= {"binarize", "cells", "output", "learn"}
    assert {e["name"] for e in events} >= {"producer", "reward"}
    assert sum(e["name"] == "binarize" and e["args"]["item"] == 0 for e in items) == 3
    assert {e["args"].get("batch") for e in items if e["name"] == "learn"} == {1, 2, 3}
    free_at = Counter()
    for item in items:
        assert item["ts"] >= free_at[item["tid"]] - 0.002
        free_at[item["tid"]] = item["ts"] + item["dur"]


TRACED = [
    (backend, schedule)
    for backend in ("cpu", "cuda")
    for schedule in ("lockstep", "pipelined", "queue", "queue-follow")
] + [("cuda", "graph")]


@pytest.mark.parametrize(("backend", "schedule"), TRACED)
def test_a_trace_names_its_tracks_and_links_each_batch(backend, schedule, require_gpu, model):
    if backend == "cuda":
        require_gpu()
    # More batches than a lane has places, and a short last one whose items give it away.
    batches, batch = 70, 512
    options = ("--backend", backend, "--schedule", schedule, "--batch", batch, "--depth", 8)
    frames = ("pen", "--frames", (batches - 1) * batch + 1, "--format", "none")
    kenyon("read", *frames, "--model", model, *options, "--trace", "trace.json")
    trace = json.loads(Path("trace.json").read_text())
    assert (trace["backend"], trace["schedule"]) == (backend, schedule)
    events = [e for e in trace["traceEvents"] if e["ph"] == "X"]
    names = {
        e["tid"]: e["args"]["name"] for e in trace["traceEvents"] if e["name"] == "thread_name"
    }
    assert set(names) == {e["tid"] for e in events}
    assert all(name.endswith(f" ({schedule})") for name in names.values())

    items = defaultdict(list)
    for event in events:
        if "item" in event.get("args", {}):
            items[event["args"]["batch"]].append((event["name"], event["args"]["item"]))
    assert sorted(items) == list(range(1, batches + 1))
    assert all(sorted(items[number]) == sorted(items[1]) for number in range(2, batches))
    assert len(items[batches]) < len(items[1]) == len(set(items[1]))

    starting = {(e["tid"], e["ts"], e.get("args", {}).get("batch")): e["name"] for e in events}
    arrows = defaultdict(list)
    for flow in (e for e in trace["traceEvents"] if e["ph"] in "stf"):
        arrows[flow["id"]].append((flow["ph"], starting[flow["tid"], flow["ts"], flow["id"]]))
    for number in range(1, batches + 1):
        phases, stages = zip(*arrows[number], strict=True)
        assert "".join(phases) == "s" + "t" * (len(phases) - 2) + "f"
        assert stages[0] == "producer" and {"cells", "reward"} <= set(stages)
        assert len(stages) == len(set(stages))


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

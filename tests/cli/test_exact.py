"""One seed and one lag give one result, however the work is arranged or interrupted."""

import functools
import itertools
import json

import pytest

from driver import kenyon, summarize

# Cell counts that fill no tile.
NETWORKS = {
    "local": ("--cells", 515, "--lag", 16),
    "local at lag 0": ("--cells", 131, "--lag", 0),
    "paper": ("--net", "paper", "--cells", 131),
    "edge, early": ("--net", "edge", "--cells", 700, "--early-cells", 512, "--early-lead", 0.5),
}
SCHEDULES = ("lockstep", "pipelined", "queue")
ARRANGEMENTS = [
    *(
        ("--backend", backend, "--schedule", schedule, "--batch", batch, "--threads", threads)
        for backend, schedule, (batch, threads) in itertools.product(
            ("cpu", "cuda"), SCHEDULES, ((7, 1), (256, 3))
        )
    ),
    ("--backend", "cpu", "--kernels", "portable", "--batch", 1, "--depth", 5),
    ("--backend", "cuda", "--kernels", "portable", "--batch", 1, "--depth", 5),
]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    @functools.cache
    def results(network, arrangement):
        folder = tmp_path_factory.mktemp("exact")
        common = ("pen", "--frames", 257, "--model", folder / "m", "--format", "text", *arrangement)
        learned = kenyon(
            "learn", *common, *NETWORKS[network], "--sample", 256, "--summary", folder / "s"
        )
        summary = json.loads((folder / "s").read_text())
        assert summary["backend"] == arrangement[1]
        assert len(learned.out.splitlines()) == 257
        return learned.out, summary["model_hash"], kenyon("read", *common).out

    return results


@pytest.mark.parametrize("arrangement", ARRANGEMENTS, ids=lambda a: "-".join(map(str, a[1::2])))
@pytest.mark.parametrize("network", NETWORKS)
def test_every_arrangement_equals_scalar(network, arrangement, results, require_gpu):
    if "cuda" in arrangement:
        require_gpu()
    assert results(network, arrangement) == results(network, ("--backend", "scalar"))


@pytest.mark.parametrize("source", ["pen", "file", "shuffled"])
@pytest.mark.parametrize("network", NETWORKS)
def test_stopping_and_going_on_equals_one_run(network, source, train):
    files = (*train, "--passes", 2)
    stream = {"pen": ("pen",), "file": files, "shuffled": (*files, "--shuffle")}[source]

    def learn(model, first, last, *settings):
        frames = ("--skip", first, "--frames", last - first)
        out = kenyon("learn", *stream, *frames, *settings, "--model", model, "--format", "text").out
        return out.splitlines()

    def final_hash(model):
        return summarize("read", "pen", "--frames", 0, "--model", model)["model_hash"]

    settings = (*NETWORKS[network], "--sample", 256, "--seed", 5)
    # Neighbouring stops cannot both lie on a window's edge. The lag and the seed are the model's.
    pieces = (
        learn("pieces", 0, 333, *settings) + learn("pieces", 333, 334) + learn("pieces", 334, 700)
    )
    assert pieces == learn("whole", 0, 700, *settings)
    assert final_hash("pieces") == final_hash("whole")

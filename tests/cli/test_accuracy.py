"""Accuracy on MNIST's 10,000 test digits, from rewards alone, as the mean of three seeds."""

from statistics import mean

import pytest

from driver import kenyon, summarize

pytestmark = pytest.mark.slow

TARGETS = {
    "paper, lag 0, 191,000 frames": ("--net paper --lag 0 --passes 4 --frames 191000", 0.945),
    "local, one pass, lag 0": ("--lag 0", 0.983),
    "local, one pass, default lag": ("", 0.983),
    "local, three passes": ("--passes 3", 0.987),
    "edge, one pass, default lag": ("--net edge", 0.99),
}


@pytest.mark.parametrize("case", TARGETS)
def test_accuracy(case, data):
    def mnist(part):
        images, labels = f"mnist/{part}-images-idx3-ubyte.gz", f"mnist/{part}-labels-idx1-ubyte.gz"
        return data / images, "--labels", data / labels

    def accuracy(seed):
        model = ("--model", f"{seed}.kenyon")
        kenyon("learn", *mnist("train"), *model, *options.split(), "--seed", seed, timeout=1800)
        result = summarize("read", *mnist("t10k"), *model, "--format", "none")
        assert result["labelled"] == 10_000
        return result["accuracy"]

    options, target = TARGETS[case]
    accuracies = [accuracy(seed) for seed in (1, 2, 3)]
    print(f"{case}: {accuracies}, mean {mean(accuracies):.4f}")
    assert mean(accuracies) >= target, accuracies

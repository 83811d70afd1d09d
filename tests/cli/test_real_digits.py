"""What the bundled model must reach. `pytest -s` shows the figures."""

import csv
import json
import os
import string
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from driver import idx, kenyon, summarize
from needs import lack

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "bench/numbers"))

import readers  # noqa: E402
import sets  # noqa: E402

FASHION = Path(os.environ.get("KENYON_FASHION", "/usr/share/datasets/fashion-mnist"))
FASHION_SETTINGS = (
    "--net edge --passes 5 --cells 32768 --sample 4000 --deskew 0 --edges 3 --levels 10 "
    "--threshold 20 --window 8 --on 4 --off 3 --shifts 3 --clip 1023 --average 6 --margin 2"
)


def idx_pair(folder, part):
    images, labels = f"{part}-images-idx3-ubyte.gz", f"{part}-labels-idx1-ubyte.gz"
    return folder / images, "--labels", folder / labels


def answers(*sources):
    out = kenyon("read", *sources, "--format", "jsonl", timeout=1800).out
    return [json.loads(line) for line in out.splitlines()]


def require(what, figure, least):
    print(f"\n{what}: {figure:.2%}")
    assert figure >= least


def read_photos(folder):
    """For each picture in the folder's labels.csv: its digits, and those that were read."""
    with (folder / "labels.csv").open(newline="") as file:
        truth = {row["file"]: row["digits"].replace(" ", "") for row in csv.DictReader(file)}
    read = defaultdict(str)
    for line in answers(*(folder / name for name in truth)):
        read[Path(line["source"]).name] += line["answer"]
    return [(digits, read[name]) for name, digits in truth.items()]


def score(pairs):
    return 1 - sum(sets.edit_distance(*pair) for pair in pairs) / sum(
        len(text) for text, _ in pairs
    )


def draw_and_read(data, kind, count):
    images, _, labels = idx_pair(data / "mnist", "t10k")
    drawer = [sys.executable, ROOT / "bench/finder/photos.py", images, labels, kind]
    subprocess.run([*drawer, "--kind", kind, "--count", str(count)], check=True)
    return read_photos(Path(kind))


def test_mnist_and_the_calibration_of_confidence(data):
    lines = answers(*idx_pair(data / "mnist", "t10k"))
    right = np.array([line["answer"] == line["label"] for line in lines])
    confidence = np.array([line["confidence"] for line in lines])
    assert len(right) == 10_000
    require("MNIST", right.mean(), 0.9946)
    tenths = np.minimum(confidence * 10, 9).astype(int)
    error = np.abs(np.bincount(tenths, confidence - right)).sum() / len(right)
    print(f"calibration error: {error:.2%}")
    for least in (0.9, 0.99):
        sure = confidence >= least
        print(f"confidence {least} or more: {sure.mean():.2%}, right in {right[sure].mean():.2%}")
    assert error < 0.03  # it doubts some digits, so as to doubt most letters


def test_mnist_as_photographs(data):
    pairs = draw_and_read(data, "single", 2000)
    require("single digits, found and right", np.mean([text == read for text, read in pairs]), 0.97)


@pytest.mark.parametrize(
    ("kind", "least"),
    [(kind, 0.96) for kind in ("rows", "ruled", "squared", "light", "table")]
    + [("broken", 0.88), ("touching", 0.75)],
)
def test_drawn_pages(data, kind, least):
    require(kind, score(draw_and_read(data, kind, 50)), least)


def test_drawn_pages_without_digits(data):
    pairs = draw_and_read(data, "empty", 100)
    require("empty pages without an answer", np.mean([not read for _, read in pairs]), 0.97)


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("meters", {"digits": 96}),
        ("lcd", {"digits": 87, "whole": 60, "point": 89}),
        ("pumps", {"digits": 85, "whole": 60, "point": 90}),
        ("cheques", {"digits": 80, "whole": 45}),
        ("sudoku", {"digits": 75}),
        ("photos", {"digits": 98.5}),
    ],
)
def test_real_pictures(data, name, least):
    samples = sets.load(data, name)
    figures = sets.score(samples, readers.kenyon(name, [sample.path for sample in samples]))
    for key, figure in least.items():
        require(f"{name}, {key}", figures[key] / 100, figure / 100)
    assert figures.get("outside", 0) <= 8


def test_letters_and_noise_get_little_confidence(data):
    names = string.digits + string.ascii_uppercase + string.ascii_lowercase
    lines = answers(*idx_pair(data / "letters", "letters"))
    letters = [line for line in lines if names[int(line["label"])] not in "BGIOSZbgiloqsz"]
    require("letters under 0.9", np.mean([line["confidence"] < 0.9 for line in letters]), 0.85)
    Path("noise").write_bytes(idx(np.random.default_rng(1).integers(0, 256, (4000, 28, 28))))
    lines = answers("noise", "--ink", "light")
    require("noise under 0.9", np.mean([line["confidence"] < 0.9 for line in lines]), 0.99)


def test_other_writers(data):
    usps = summarize("read", data / "writers/usps/zip.test")
    hwd = summarize("read", *idx_pair(data / "writers/hwd-1000", "hwd"))
    assert (usps["labelled"], hwd["labelled"]) == (2007, 1000)
    require("USPS", usps["accuracy"], 0.976)
    require("HwD-1000", hwd["accuracy"], 0.985)


def test_fashion_from_rewards_alone():
    if not FASHION.is_dir():
        lack("data", "Debian's dataset-fashion-mnist is not installed")
    model = ("--model", "fashion.kenyon")
    kenyon("learn", *idx_pair(FASHION, "train"), *model, *FASHION_SETTINGS.split(), timeout=1800)
    result = summarize("read", *idx_pair(FASHION, "t10k"), *model)
    assert result["labelled"] == 10_000
    require("Fashion-MNIST", result["accuracy"], 0.905)

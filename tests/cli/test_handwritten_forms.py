"""Ruled sheets with many fields, filled in with MNIST's test digits."""

import csv
import gzip
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from driver import kenyon

pytestmark = pytest.mark.slow

CELLS = {f"f{i}": (40 + 320 * (i % 3), 40 + 110 * (i // 3)) for i in range(30)}
FIELDS = [f"--field={name}={x},{y},320,110" for name, (x, y) in CELLS.items()]


@pytest.fixture
def fill_in(data):
    """Makes a folder of pages, and gives their true rows."""
    images, labels = (
        np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8)
        for path in sorted(data.glob("mnist/t10k-*.gz"))
    )
    images, labels = images[16:].reshape(-1, 28, 28), labels[8:]
    chance = np.random.default_rng(1)

    def page(path, most_digits):
        picture, row = Image.new("L", (1040, 1200), 248), {"source": path}
        for name, (x, y) in CELLS.items():
            ImageDraw.Draw(picture).rectangle((x - 1, y - 1, x + 321, y + 111), outline=20, width=3)
            chosen = chance.integers(len(labels), size=chance.integers(most_digits + 1))
            for place, index in enumerate(chosen):
                ink = Image.fromarray(images[index]).resize((78, 78), Image.Resampling.BICUBIC)
                picture.paste(30, (x + 40 + 60 * place, y + 15), ink)
            row[name] = "".join(map(str, labels[chosen]))
        askew = chance.uniform(-0.3, 0.3)
        picture.rotate(askew, Image.Resampling.BICUBIC, fillcolor=248).save(path)
        return row

    def fill_in(folder, pages, most_digits=3):
        Path(folder).mkdir()
        return [page(f"{folder}/{number}.png", most_digits) for number in range(pages)]

    return fill_in


def mistakes(folder, truth, model="bundled"):
    out = kenyon("read", folder, *FIELDS, "--model", model, "--format", "csv").out
    pairs = zip(csv.DictReader(io.StringIO(out)), truth, strict=True)
    return sum(read[name] != row[name] for read, row in pairs for name in CELLS)


def test_a_true_table_mends_its_pages_and_spares_others(fill_in):
    taught, others = fill_in("taught", 8), fill_in("others", 8)
    with Path("true.csv").open("w", newline="") as file:
        csv.writer(file).writerows([taught[0].keys(), *(row.values() for row in taught)])
    learn = ("learn", "taught", *FIELDS, "--labels", "true.csv", "--from", "bundled")
    kenyon(*learn, "--model", "m", timeout=600)
    assert 2 * mistakes("taught", taught, "m") < mistakes("taught", taught)
    # Most of what is left are digits that could be either, and a few of those change sides.
    assert mistakes("others", others, "m") <= mistakes("others", others) + 4
    kenyon(*learn, "--model", "alone", "--threads", 1, timeout=600)
    assert Path("alone").read_bytes() == Path("m").read_bytes()


def test_the_ruling_is_not_read_as_ones(fill_in):
    assert mistakes("empty", fill_in("empty", 8, most_digits=0)) <= 2

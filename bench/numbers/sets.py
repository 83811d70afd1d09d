"""The sets of real pictures, and how a reading of them is scored."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SETS = ("meters", "lcd", "pumps", "cheques", "sudoku", "photos")
PATTERNS = {"meters": "#"}


@dataclass(frozen=True)
class Sample:
    path: Path
    text: str
    more: dict[str, str]  # the table's row


@dataclass(frozen=True)
class Result:
    """What a reader made of a picture."""

    text: str
    centres: Sequence[tuple[float, float]]  # of the text's digits


def load(data: Path, name: str) -> list[Sample]:
    folder = data / name if name == "photos" else data / "scenes" / name
    table = folder / "labels.csv" if name == "photos" else folder.with_suffix(".csv")
    with table.open(newline="") as file:
        rows = list(csv.DictReader(file))
    return [Sample(folder / row["file"], row.get("text") or row["digits"], row) for row in rows]


def digits_of(text: str) -> str:
    return "".join(filter("0123456789".__contains__, text))


def edit_distance(first: str, second: str) -> int:
    row = list(range(len(second) + 1))
    for i, one in enumerate(first):
        above, row = row, [i + 1]
        for j, other in enumerate(second):
            row.append(min(above[j] + (one != other), above[j + 1] + 1, row[j] + 1))
    return row[-1]


def mistakes(samples: Sequence[Sample], results: Sequence[Result]) -> list[int]:
    pairs = zip(samples, results, strict=True)
    return [edit_distance(digits_of(sample.text), digits_of(read.text)) for sample, read in pairs]


def _in_grid(sample: Sample, read: Result) -> tuple[int, int]:
    """Wrong cells of a puzzle, and digits outside it. Its four corners give the perspective."""
    corners = np.array(sample.more["corners"].split(), float).reshape(4, 2)
    rows, sides = [], []
    for (x, y), (u, v) in zip(corners, ((0, 0), (9, 0), (9, 9), (0, 9)), strict=True):
        rows += [[x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y]]
        sides += [u, v]
    perspective = np.append(np.linalg.solve(rows, sides), 1).reshape(3, 3)
    cells, outside = [""] * 81, 0
    for digit, centre in zip(digits_of(read.text), read.centres, strict=True):
        across, down, depth = perspective @ (*centre, 1)
        if 0 <= across / depth < 9 and 0 <= down / depth < 9:
            cells[9 * int(down / depth) + int(across / depth)] += digit
        else:
            outside += 1
    truth = (digit.replace("0", "") for digit in sample.more["grid"])
    return sum(cell != digit for cell, digit in zip(cells, truth, strict=True)), outside


def score(samples: Sequence[Sample], results: Sequence[Result]) -> dict[str, float]:
    """Percentages, but for `outside`: the digits a page that lie outside its puzzle."""
    digits = sum(len(digits_of(sample.text)) for sample in samples)
    if "grid" in samples[0].more:
        wrong, outside = np.sum(list(map(_in_grid, samples, results)), axis=0)
        return {"digits": 100 - 100 * wrong / digits, "outside": outside / len(samples)}
    edits = mistakes(samples, results)
    same = [
        read.text.replace(" ", "") == sample.text.replace(" ", "")
        for sample, read, edit in zip(samples, results, edits, strict=True)
        if edit == 0
    ]
    return {
        "digits": 100 - 100 * sum(edits) / digits,
        "whole": 100 * len(same) / len(samples),
        "point": 100 * sum(same) / max(len(same), 1),
    }

"""Finds the fastest way to run the CNN that keeps its accuracy. It does not import PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paper_network import PIXELS, Frames
from peer import skipped

PROBE_SECONDS = 0.15
ALLOWED_LOSS = 0.001

Row = dict[str, Any]


@dataclass(frozen=True)
class Digits:
    frames: Frames
    labels: NDArray[np.uint8]

    def batches(self, size: int, multiple: int = 1) -> Frames:
        """Every digit, repeated from the first as far as it takes to fill the batches."""
        count = -(-len(self.frames) // (size * multiple)) * multiple
        return np.resize(self.frames, (count, size, PIXELS))

    def accuracy(self, answers: NDArray[np.int64]) -> float:
        return float((answers.ravel()[: len(self.labels)] == self.labels).mean())


@dataclass(frozen=True)
class Variant:
    runtime: str
    arithmetic: str
    form: str
    batch: int
    arrangement: str = ""

    def __str__(self) -> str:
        parts = (f"{self.runtime} {self.arithmetic}", self.form, self.arrangement)
        return ", ".join([*filter(None, parts), f"batch {self.batch}"])


# Runs a variant for some seconds, and gives at least its frames_per_second and its accuracy.
Measure = Callable[[Variant, float], Row]


def fastest(rows: list[Row]) -> list[Row]:
    counted = [row for row in rows if row["counted"]]
    return sorted(counted, key=lambda row: row["frames_per_second"], reverse=True)


def not_run(name: object, error: Exception) -> Row:
    print(f"{name!s:62} {skipped(error)}", flush=True)
    return {"variant": str(name), "counted": False, "why": skipped(error)}


class Search:
    def __init__(self, measure: Measure, reference: float) -> None:
        self.measure, self.reference = measure, reference
        self.rows: list[Row] = []
        self.variants: dict[str, Variant] = {}

    def _attempt(self, variant: Variant, seconds: float, probe: bool) -> None:
        self.variants[str(variant)] = variant
        try:
            row = {"variant": str(variant), "probe": probe, **self.measure(variant, seconds)}
        except Exception as error:  # What a runtime cannot do fails in many ways.
            self.rows.append(not_run(variant, error))
            return
        row["counted"] = round(self.reference - row["accuracy"], 9) <= ALLOWED_LOSS
        if not row["counted"]:
            row["why"] = "not counted: loses too much accuracy"
        self.rows.append(row)
        figures = f"{row['frames_per_second']:12,.0f} frames/s {row['accuracy']:7.2%}"
        print(f"{variant!s:62} {figures} {row.get('why', '(probe)' * probe)}".rstrip(), flush=True)

    def _leaders(self, count: int) -> list[Variant]:
        return [self.variants[row["variant"]] for row in fastest(self.rows)[:count]]

    def run(
        self, variants: list[Variant], batches: tuple[int, ...], leaders: int, seconds: float
    ) -> list[Row]:
        """Probes each variant, then the leaders at other batch sizes, and times the winner."""
        brief = min(seconds, PROBE_SECONDS)
        for variant in variants:
            self._attempt(variant, brief, probe=True)
        for variant in self._leaders(leaders):
            for batch in batches:
                self._attempt(replace(variant, batch=batch), brief, probe=True)
        for variant in self._leaders(len(self.rows)):
            self._attempt(variant, seconds, probe=False)
            if self.rows[-1]["counted"]:
                break
        return self.rows


def result(threads: int | None, rows: list[Row]) -> Row:
    """The luckiest of many short probes would flatter, so only a full-length figure is taken."""
    timed = [row for row in fastest(rows) if not row["probe"]]
    if not timed:
        raise ValueError("no variant ran and kept the accuracy")
    figures = {name: timed[0][name] for name in ("frames_per_second", "accuracy")}
    return {"threads": threads, **figures, "best": timed[0]["variant"], "tried": rows}

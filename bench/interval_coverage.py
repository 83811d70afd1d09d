#!/usr/bin/env python3
"""Repeats `kenyon bench` on a quiet and on a loaded machine, and checks its 95% intervals."""

import argparse
import contextlib
import itertools
import json
import multiprocessing
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def work_in_bursts(seed: int) -> None:
    """Computes or sleeps, at random, for 0.2 to 3 seconds at a time."""
    dice = random.Random(seed)
    while True:
        end = time.monotonic() + dice.uniform(0.2, 3)
        while time.monotonic() < end:
            pass
        time.sleep(dice.uniform(0.2, 3))


@contextlib.contextmanager
def load(processes: int) -> Iterator[None]:
    rivals = [multiprocessing.Process(target=work_in_bursts, args=(i,)) for i in range(processes)]
    for rival in rivals:
        rival.start()
    try:
        yield
    finally:
        for rival in rivals:
            rival.kill()
            rival.join()


def bounds(row: Row) -> tuple[float, float]:
    rate, share = row["frames_per_second"], row["interval"]
    return rate * (1 - share), rate * (1 + share)


def covers(runs: list[list[Row]]) -> Iterator[bool]:
    """Whether each interval holds the mean of the same row in the other runs."""
    for repeats in zip(*runs, strict=True):
        total = sum(row["frames_per_second"] for row in repeats)
        for row in repeats:
            low, high = bounds(row)
            yield low <= (total - row["frames_per_second"]) / (len(repeats) - 1) <= high


def speedups(runs: list[list[Row]]) -> list[list[Row]]:
    """The same runs, with each speed-up in the place of its throughput."""
    return [
        [
            {"frames_per_second": row["speedup"], "interval": row["speedup_interval"]}
            for row in rows
            if row["speedup_interval"] is not None
        ]
        for rows in runs
    ]


def disjoint(runs: list[list[Row]]) -> Iterator[bool]:
    for earlier, later in itertools.pairwise(runs):
        for first, second in zip(map(bounds, earlier), map(bounds, later), strict=True):
            yield first[1] < second[0] or second[1] < first[0]


def count(outcomes: Iterator[bool]) -> str:
    each = list(outcomes)
    return f"{sum(each)} of {len(each)} ({statistics.mean(each):.0%})" if each else "none"


def report_of(kenyon: str, *arguments: str | Path) -> str:
    line = [kenyon, "bench", *map(str, arguments), "--quiet", "--summary", "-"]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout


def changes(kenyon: str, paths: list[Path]) -> Iterator[bool]:
    for pair in itertools.pairwise(paths):
        for row in json.loads(report_of(kenyon, "--compare", *pair))["rows"]:
            yield row["verdict"] in ("faster", "slower")


def show(kenyon: str, paths: list[Path]) -> None:
    runs = [json.loads(path.read_text())["rows"] for path in paths]
    rows = list(itertools.chain.from_iterable(runs))
    busy = ((row["contention"] or 0) >= 0.05 for row in rows)
    print(
        f"  median interval                  ±{statistics.median(r['interval'] for r in rows):.1%}"
    )
    print(f"  intervals that cover the others  {count(covers(runs))}")
    print(f"  speed-ups' intervals that do     {count(covers(speedups(runs)))}")
    print(f"  disjoint from the run before     {count(disjoint(runs))}")
    print(f"  changes that --compare reports   {count(changes(kenyon, paths))}")
    print(f"  rows marked as busy              {count(busy)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to the command.")
    parser.add_argument("--kenyon", default="build/kenyon", help="the command")
    parser.add_argument("--runs", type=int, default=10, help="under each load (default: 10)")
    parser.add_argument("--loads", default="quiet,loaded", help="default: %(default)s")
    parser.add_argument("--keep", type=Path, help="a folder for the runs' reports")
    given, options = parser.parse_known_args()
    processes = {"quiet": 0, "loaded": len(os.sched_getaffinity(0))}
    if given.runs < 2 or not set(given.loads.split(",")) <= set(processes):
        parser.error("it takes 2 runs or more, and the loads are quiet and loaded")
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.loads.split(","):
            paths = [Path(given.keep or scratch, f"{name}-{i}.json") for i in range(given.runs)]
            with load(processes[name]):
                for path in paths:
                    path.write_text(report_of(given.kenyon, "--no-latency", *options))
            print(name)
            show(given.kenyon, paths)


if __name__ == "__main__":
    main()

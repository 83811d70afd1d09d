"""Scores and times Kenyon, RapidOCR and Tesseract on the same real pictures, on one core."""

import argparse
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import readers
from sets import SETS, Result, load, score

READERS: dict[str, Callable[[str, Sequence[Path]], list[Result]]] = {
    "kenyon": lambda name, paths: readers.kenyon(name, paths, "--backend", "cpu", "--threads", "1"),
    "rapidocr": readers.rapidocr,
    "rapidocr-untuned": lambda name, paths: readers.rapidocr(name, paths, is_tuned=False),
    "tesseract": readers.tesseract,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds scenes and photos")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--readers", nargs="+", choices=READERS, default=list(READERS))
    parser.add_argument("--every", type=int, default=1, help="take only every so many pictures")
    given = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for name in given.sets:
        samples = load(given.data, name)[:: given.every]
        paths = [sample.path for sample in samples]
        for reader in given.readers:
            READERS[reader](name, paths[:1])  # RapidOCR loads its models once, off the clock
            start = sum(os.times()[:4]), time.perf_counter()
            results = READERS[reader](name, paths)
            used, waited = sum(os.times()[:4]) - start[0], time.perf_counter() - start[1]
            figures = ", ".join(
                f"{key} {value:.1f}" for key, value in score(samples, results).items()
            )
            used, waited = (1000 * seconds / len(paths) for seconds in (used, waited))
            times = f"{used:.1f} ms of the core ({waited:.1f} in all)"
            print(
                f"{name}, {len(paths)} pictures, {reader}: {figures}; each takes {times}",
                flush=True,
            )


if __name__ == "__main__":
    main()

"""Times the Python package against the command, in turns, on the same frames and models."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "python"))

import kenyon  # noqa: E402


@dataclass(frozen=True)
class Case:
    verb: str
    net: str
    dtype: str = "uint8"

    def __str__(self) -> str:
        return f"{self.verb}-{self.net}" + ("" if self.dtype == "uint8" else f"-{self.dtype}")


CASES = {
    str(case): case
    for case in (
        Case("read", "bundled"),
        Case("read", "local"),
        Case("read", "paper"),
        Case("learn", "local"),
        Case("learn", "paper"),
        Case("read", "local", "float32"),
    )
}


class Trial:
    """A folder with drawn digits as plain NumPy files, which the command reads as they are."""

    def __init__(self, command: Path, folder: Path, count: int) -> None:
        self.command, self.folder = command, folder
        digits = next(kenyon.Source("pen", limit=count, batch=count))
        self.frames, self.labels = digits.frames, digits.labels.astype(np.uint8)
        np.save(folder / "frames.npy", self.frames)
        np.save(folder / "labels.npy", self.labels)

    def make_model(self, net: str) -> kenyon.Model:
        if net == "bundled":
            return kenyon.load()
        model = kenyon.Model.create(self.frames, net="paper" if net == "paper" else "local")
        model.partial_fit(self.frames[:8192], self.labels[:8192])
        return model

    def by_command(self, case: Case) -> tuple[float, object]:
        """Its own figure, which leaves out opening the pipeline; and what shows the same work."""
        (self.folder / "learned").unlink(missing_ok=True)
        models = ["--from", case.net, "--model", "learned"]
        line = [case.verb, "frames.npy", "--labels", "labels.npy", "--format", "none", "--quiet"]
        line += [*(models if case.verb == "learn" else ["--model", case.net]), "--summary", "done"]
        subprocess.run([self.command, *line], cwd=self.folder, check=True)
        summary = json.loads((self.folder / "done").read_text())
        return summary["frames_per_second"], (summary["correct"], summary["model_hash"])

    def by_package(self, case: Case, frames: NDArray[Any]) -> tuple[float, object]:
        """One whole call on a fresh model: checks, opening the pipeline, and making the names."""
        with kenyon.load(self.folder / case.net) as model:
            start = time.perf_counter()
            if case.verb == "learn":
                names = model.partial_fit(frames, self.labels).names
            else:
                names = model.predict(frames)
            rate = len(frames) / (time.perf_counter() - start)
            return rate, (int(np.sum(names == self.labels.astype(str))), model.hash)

    def compare(self, case: Case, rounds: int) -> str:
        frames = self.frames if case.dtype == "uint8" else self.frames.astype(case.dtype) / 255
        if not (self.folder / case.net).exists():
            self.make_model(case.net).save(self.folder / case.net)
        theirs, ours = [], []
        for _ in range(rounds):
            their_rate, their_result = self.by_command(case)
            our_rate, our_result = self.by_package(case, frames)
            if their_result != our_result:
                sys.exit(f"{case}: the command gave {their_result}, and Python {our_result}")
            theirs.append(their_rate)
            ours.append(our_rate)
        shares = [our / their for our, their in zip(ours, theirs, strict=True)]
        return (
            f"| {case} | {statistics.median(theirs):,.0f} | {statistics.median(ours):,.0f} "
            f"| {statistics.median(shares):.0%} | {min(shares):.0%} to {max(shares):.0%} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--command", type=Path, default=os.environ.get("KENYON", ROOT / "build/kenyon"))
    add("--frames", type=int, default=200000, help="default: 200000")
    add("--rounds", type=int, default=3, help="default: 3")
    add("--case", action="append", choices=CASES, help="may be repeated (default: all)")
    options = parser.parse_args()
    if min(options.frames, options.rounds) < 1:
        parser.error("--frames and --rounds must be at least 1")
    command = options.command.resolve()
    os.environ.setdefault("KENYON_LIBRARY", str(command.with_name("libkenyon.so.0")))
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(command, Path(folder), options.frames)
        print("| Frames a second | Command | Python | Median share | Range |\n" + "|---" * 5 + "|")
        for name in options.case or CASES:
            print(trial.compare(CASES[name], options.rounds), flush=True)


if __name__ == "__main__":
    main()

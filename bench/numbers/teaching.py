"""How many mistakes are left after teaching the bundled model whole readings of real pictures."""

import argparse
import csv
import json
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import readers
from sets import PATTERNS, Sample, load, mistakes

CORRECTIONS = 20


def count(name: str, samples: Sequence[Sample], model: str | Path) -> list[int]:
    paths = [sample.path for sample in samples]
    return mistakes(samples, readers.kenyon(name, paths, "--model", model))


def teach(name: str, samples: Sequence[Sample], scratch: Path) -> Path:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    (folder / "pictures").mkdir()
    with (folder / "readings.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("file", "text"), *((s.path.name, s.text) for s in samples)])
    for sample in samples:
        (folder / "pictures" / sample.path.name).symlink_to(sample.path.resolve())
    line = [readers.PROGRAM, "learn", "pictures", "--labels", "readings.csv", "--from", "bundled"]
    line += ["--pattern", PATTERNS[name]] if name in PATTERNS else []
    subprocess.run([*line, "--model", "taught"], cwd=folder, check=True, capture_output=True)
    return folder / "taught"


def mnist_accuracy(data: Path, model: Path) -> float:
    images, labels = (
        data / f"mnist/t10k-{kind}-ubyte.gz" for kind in ("images-idx3", "labels-idx1")
    )
    summary = model.with_suffix(".json")
    line = [
        readers.PROGRAM,
        "read",
        images,
        "--labels",
        labels,
        "--model",
        model,
        "--summary",
        summary,
    ]
    subprocess.run(list(map(str, line)), check=True, capture_output=True)
    return float(json.loads(summary.read_text())["accuracy"])


def report(
    title: str, data: Path, name: str, parts: Sequence[Sequence[Sample]], scratch: Path
) -> None:
    taught, others = parts
    model = teach(name, taught, scratch)
    before, after = (sum(count(name, others, each)) for each in ("bundled", model))
    mnist = mnist_accuracy(data, model)
    print(f"{title}: {before} mistakes in {len(others)} others, then {after}; MNIST {mnist:.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds scenes and mnist")
    parser.add_argument("--sets", nargs="+", default=("pumps", "lcd", "cheques", "meters"))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in (name for name in given.sets if name != "meters"):
            samples = load(given.data, name)
            for first in 0, 1:
                halves = samples[first::2], samples[1 - first :: 2]
                report(f"{name}, half {first + 1}", given.data, name, halves, Path(scratch))
        meters = defaultdict(list)
        for sample in load(given.data, "meters") if "meters" in given.sets else ():
            meters[sample.more["group"]].append(sample)
        for meter, samples in meters.items():
            # A user corrects what is wrong first. The other half stays unseen.
            seen, unseen = samples[::2], samples[1::2]
            wrong = dict(zip((s.path for s in seen), count("meters", seen, "bundled"), strict=True))
            if any(count("meters", unseen, "bundled")):
                chosen = sorted(seen, key=lambda sample: -wrong[sample.path])[:CORRECTIONS]
                report(meter, given.data, "meters", (chosen, unseen), Path(scratch))


if __name__ == "__main__":
    main()

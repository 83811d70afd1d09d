"""Times each kind of input through the command and Python, beside its ceiling in the same run."""

import argparse
import gzip
import json
import os
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "python"))

import kenyon  # noqa: E402

Figure = tuple[str, float, str]  # what, value and unit
COPIED_AT_ONCE = 1 << 20


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Trial:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.cores = len(os.sched_getaffinity(0))
        self.mnist = [options.images, "--labels", options.labels]
        digits = np.frombuffer(gzip.decompress(options.images.read_bytes()), np.uint8, offset=16)
        self.digits = digits.reshape(-1, 28, 28)

    @cached_property
    def frames(self) -> NDArray[np.uint8]:
        return np.resize(self.digits, (self.options.frames, 28, 28))

    @cached_property
    def idx(self) -> Path:
        with open(self.folder / "frames.idx", "wb") as file:
            file.write(struct.pack(">4I", 0x803, *self.frames.shape))
            self.frames.tofile(file)
        return self.folder / "frames.idx"

    def median(self, measure: Callable[[], float]) -> float:
        return statistics.median(measure() for _ in range(self.options.rounds))

    def run(self, *arguments: object, backend: str | None = None) -> dict[str, Any]:
        """The summary, with the seconds of the whole process."""
        summary, model = self.folder / "summary", self.folder / "model"
        model.unlink(missing_ok=True)
        line = [self.options.command, arguments[0], "--format", "none", *arguments[1:]]
        line += ["--backend", backend or self.options.backend, "--quiet", "--summary", summary]
        line += ["--model", model] if arguments[0] == "learn" else []
        words = [str(word) for word in line]
        whole = seconds_of(partial(subprocess.run, words, stdout=subprocess.DEVNULL, check=True))
        return {**json.loads(summary.read_text()), "whole": whole}

    def rate(self, *arguments: object, backend: str | None = None) -> float:
        return self.median(lambda: self.run(*arguments, backend=backend)["frames_per_second"])

    def ceilings(self) -> Iterator[Figure]:
        line = [self.options.command, "bench", *self.mnist, "--net", "bundled", "--no-latency"]
        line += ["--backend", self.options.backend, "--schedule", "queue", "--format", "jsonl"]
        row = json.loads(subprocess.check_output([*line, "--quiet"]))
        yield "from the engine's own buffers", row["frames_per_second"], "frames/s"
        size = self.idx.stat().st_size

        def copy(part: int) -> None:
            room = np.ones(16 * COPIED_AT_ONCE, np.uint8).reshape(16, -1)
            with open(self.idx, "rb") as file:
                offsets = range(part * COPIED_AT_ONCE, size, self.cores * COPIED_AT_ONCE)
                for turn, offset in enumerate(offsets):
                    os.preadv(file.fileno(), [room[turn % len(room)]], offset)

        with ThreadPoolExecutor(self.cores) as pool:
            seconds = self.median(lambda: seconds_of(lambda: [*pool.map(copy, range(self.cores))]))
        yield "a plain copy of the file on all cores", len(self.frames) / seconds, "frames/s"

    def files(self) -> Iterator[Figure]:
        for form in ("none", "text", "csv", "jsonl"):
            yield f"IDX, --format {form}", self.rate("read", self.idx, "--format", form), "frames/s"
        np.save(self.folder / "frames.npy", self.frames)
        yield ".npy", self.rate("read", self.folder / "frames.npy"), "frames/s"
        (self.folder / "frames.npy").unlink()

    def answering_rate(self, frames: Any) -> float:
        with kenyon.load(backend=self.options.backend) as model:
            model.answer(frames)
            return len(frames) / self.median(lambda: seconds_of(partial(model.answer, frames)))

    def arrays(self) -> Iterator[Figure]:
        yield "a NumPy array", self.answering_rate(self.frames), "frames/s"
        if self.options.backend == "cuda":
            tensor = __import__("torch").from_numpy(self.frames).cuda()
            yield "a PyTorch tensor on the card", self.answering_rate(tensor), "frames/s"

    def gzip(self) -> Iterator[Figure]:
        """With a GPU, the files that follow the first are inflated while CUDA starts."""
        for count, backend in product((1, 10), dict.fromkeys(("cpu", self.options.backend))):
            rate = self.rate("read", *[self.options.images] * count, backend=backend)
            yield f"gzip, {count} of them, --backend {backend}", rate, "frames/s"

    def drawn(self) -> Iterator[Figure]:
        cases: dict[str, list[object]] = {"--augment": [self.idx, "--augment"], "pen": ["pen"]}
        for what, source in cases.items():
            for threads in (1, self.cores):
                limits = ["--threads", threads, "--frames", 50000 * threads]
                yield (
                    f"{what}, --threads {threads}",
                    self.rate("read", *source, *limits),
                    "frames/s",
                )

    def photos(self) -> Iterator[Figure]:
        if not self.options.photos:
            return
        found = [p for p in self.options.photos.iterdir() if p.suffix in (".jpg", ".png")]
        (self.folder / "photos").mkdir()
        for copy in range(self.cores):
            for path in found:
                shutil.copy(path, self.folder / "photos" / f"{copy}-{path.name}")
        for threads in (1, self.cores):
            line = ["read", self.folder / "photos", "--threads", threads]
            runs = [self.run(*line, backend="cpu") for _ in range(self.options.rounds)]
            rate = statistics.median(run["pictures"] / run["seconds"] for run in runs)
            yield f"a folder of photos, --threads {threads}", rate, "pictures/s"

    def learning(self) -> Iterator[Figure]:
        self.digits.tofile(self.folder / "digits.raw")
        plain = [self.folder / "digits.raw", "--raw-size", "28x28", *self.mnist[1:]]
        for net in ("local", "edge"):
            rate = self.rate("learn", *plain, "--net", net, backend="cpu")
            yield f"learn --backend cpu --net {net}", rate, "frames/s"

    def whole_time(self, job: list[Any], backend: str) -> float:
        return self.median(lambda: self.run(*job, backend=backend)["whole"])

    def auto(self) -> Iterator[Figure]:
        jobs = {
            "read 1 frame": ["read", "pen", "--frames", 1],
            "read MNIST": ["read", *self.mnist],
            "read a third of the IDX file": ["read", self.idx, "--frames", len(self.frames) // 3],
            "read the IDX file": ["read", self.idx],
            "read it three times": ["read", self.idx, "--passes", 3],
        }
        for passes in (1, 5, 10, 30):
            jobs[f"learn MNIST, --passes {passes}"] = ["learn", *self.mnist, "--passes", passes]
        for what, job in jobs.items():
            for backend in dict.fromkeys(("cpu", self.options.backend, "auto")):
                yield f"{what}, --backend {backend}", 1000 * self.whole_time(job, backend), "ms"


PARTS = ("ceilings", "files", "arrays", "gzip", "drawn", "photos", "learning", "auto")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("images", type=Path, help="MNIST's gzipped training file")
    add("labels", type=Path, help="its labels")
    add("--photos", type=Path, help="a folder of JPEG and PNG pictures")
    add("--command", type=Path, default=os.environ.get("KENYON", ROOT / "build/kenyon"))
    add("--backend", choices=("cpu", "cuda"), default="cpu", help="default: cpu")
    add("--frames", type=int, default=12_000_000, help="in the large file (default: 12 million)")
    add("--rounds", type=int, default=3, help="of which the median counts (default: 3)")
    add("--part", action="append", choices=PARTS, help="may be repeated (default: all)")
    options = parser.parse_args()
    if min(options.frames, options.rounds) < 1:
        parser.error("--frames and --rounds must be at least 1")
    options.command = options.command.resolve()
    os.environ.setdefault("KENYON_LIBRARY", str(options.command.with_name("libkenyon.so.0")))
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(options, Path(folder))
        for part in options.part or PARTS:
            for what, value, unit in getattr(trial, part)():
                print(f"{what:52} {value:14,.1f} {unit}", flush=True)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Runs `kenyon bench` and its peers in one go, and prints each figure beside the project's target.

Each program's own lines go to stderr as they come. A missed target is only reported; the exit
status is 1 if a part could not be measured.
"""

import argparse
import gzip
import json
import os
import random
import statistics
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
Row = dict[str, Any]


@dataclass(frozen=True)
class Line:
    what: str
    value: float
    unit: str
    basis: str = ""
    targets: tuple[float, ...] = ()  # from the least that we accept to the aim
    lower_is_better: bool = False

    def verdicts(self) -> str:
        sign = -1 if self.lower_is_better else 1
        return ", ".join(
            f"{short(target)} {'met' if sign * self.value >= sign * target else 'MISSED'}"
            for target in self.targets
        )

    def __str__(self) -> str:
        figure = f"{short(self.value)} {self.unit}"
        return f"{self.what:46} {figure:17} {self.verdicts():38} {self.basis}".rstrip()


def short(number: float) -> str:
    if number >= 1e6:
        return f"{number / 1e6:.4g} M"
    if number >= 1e4:
        return f"{number / 1e3:.4g} k"
    return f"{number:.4g}"


def rate(row: Row) -> float:
    return float(row["frames_per_second"])


def described(row: Row) -> str:
    noise = "" if row["interval"] is None else f" ±{row['interval']:.1%}"
    settings = f"{row['schedule']}, batch {row['batch']}, {row['memory']}"
    return f"{short(rate(row))}/s{noise} ({settings})"


def output_of(command: list[Any]) -> list[str]:
    words = [str(word) for word in command]
    print("+", *words, file=sys.stderr, flush=True)
    lines = []
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            print(line, end="", file=sys.stderr, flush=True)
            lines.append(line)
    if process.returncode != 0:
        raise ValueError(f"{Path(words[words[0] == sys.executable]).name} failed")
    return lines


def write_noise(folder: Path, count: int = 10000) -> tuple[Path, Path]:
    images, labels = folder / "noise", folder / "labels"
    pixels = random.Random(1).randbytes(count * 28 * 28)
    images.write_bytes(struct.pack(">4I", 0x803, count, 28, 28) + pixels)
    labels.write_bytes(struct.pack(">2I", 0x801, count) + bytes(i % 10 for i in range(count)))
    return images, labels


def write_repeated(images: Path, path: Path, least: int) -> None:
    """A plain IDX file of these frames, as many times over as it takes."""
    content = images.read_bytes()
    pixels = (gzip.decompress(content) if content[0] else content)[16:]
    count = len(pixels) // (28 * 28)
    times = -(-least // count)
    with path.open("wb") as file:
        file.write(struct.pack(">4I", 0x803, times * count, 28, 28))
        file.writelines([pixels] * times)


class Comparison:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.on_gpu = options, options.device == "cuda"
        self.rows: list[Row] = []
        self.bench = cache(self._bench)

    def _bench(self, settings: str, digits: tuple[Path, Path] | None = None) -> list[Row]:
        """Later options replace earlier ones."""
        given = self.options
        images, labels = digits or (given.images, given.labels)
        command = [given.kenyon, "bench", images, "--labels", labels, "--format=jsonl"]
        command += ["--backend", given.device, "--schedule", given.schedule, "--batch", given.batch]
        command += ["--seconds", given.seconds, "--frames", given.frames]
        rows = [json.loads(line) for line in output_of([*command, *settings.split()])]
        self.rows += rows
        return rows

    def best(self, settings: str, digits: tuple[Path, Path] | None = None) -> Row:
        return max(self.bench(f"--no-latency {settings}", digits), key=rate)

    def peer(self, script: str, *arguments: Any) -> Row:
        command = [sys.executable, BENCH / "peers" / script, self.options.images, *arguments]
        return dict(json.loads(output_of(command)[-1]))

    def timed_peer(self, script: str, *arguments: Any) -> Row:
        return self.peer(script, *arguments, "--seconds", self.options.seconds)

    def gpu_targets(self, *targets: float) -> tuple[float, ...]:
        return targets if self.on_gpu else ()

    def rate_line(self, what: str, settings: str, *gpu_targets: float) -> Line:
        row = self.best(settings)
        return Line(what, rate(row), "frames/s", described(row), self.gpu_targets(*gpu_targets))

    def ratio_line(self, what: str, settings: str, peer: Row, *targets: float) -> Line:
        basis = f"{short(rate(peer))}/s {peer.get('best', '')}".rstrip()
        return Line(what, rate(self.best(settings)) / rate(peer), "times", basis, targets)

    def read(self) -> Iterator[Line]:
        yield self.rate_line("paper, reading", "--net paper", 16e6, 33e6)
        yield self.rate_line("local, reading", "--net local", 8e6, 15e6, 28e6)

    def memory(self) -> Iterator[Line]:
        for net in ("paper", "local"):
            for row in self.bench(f"--no-latency --net {net} --memory pageable,file"):
                yield Line(
                    f"{net}, reading, {row['memory']}", rate(row), "frames/s", described(row)
                )

    def learn(self) -> Iterator[Line]:
        yield self.rate_line("local, learning", "--task learn", 2e6, 5e6, 15e6)
        yield self.rate_line("edge, learning", "--task learn --net edge", 7.5e6, 15e6)
        yield self.rate_line("paper, learning at lag 0", "--task learn --net paper", 150e3, 330e3)

    def latency(self) -> Iterator[Line]:
        rows = self.bench(f"--net paper,local --batch 1 --seconds {self.options.seconds / 2}")
        for net in ("paper", "local"):
            row = min((r for r in rows if r["net"] == net), key=lambda r: r["one_frame_p50_us"])
            for rank, targets in (("p50", (10, 5)), ("p99", (15, 7))):
                what, value = f"{net}, one frame, {rank}", row[f"one_frame_{rank}_us"]
                yield Line(what, value, "µs", row["schedule"], self.gpu_targets(*targets), True)

    def torch(self) -> Iterator[Line]:
        peer = self.timed_peer("torch_paper.py", "--device", self.options.device)
        targets = (3, 6, 10) if self.on_gpu else (15, 25, 50)
        yield self.ratio_line(f"paper, reading, over {peer['peer']}", "--net paper", peer, *targets)

    def file_rate(self, path: Path) -> float:
        command = [self.options.kenyon, "read", path, "--backend", self.options.device, "--quiet"]
        command += ["--format", "none", "--summary", "-"]
        return statistics.median(rate(json.loads("".join(output_of(command)))) for _ in range(5))

    def cnn(self) -> Iterator[Line]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "frames.idx")
            write_repeated(self.options.test[0], path, 12_000_000 if self.on_gpu else 2_000_000)
            yield from self.cnn_with(path)

    def cnn_with(self, path: Path) -> Iterator[Line]:
        given, test = self.options, tuple(self.options.test)
        cores = sorted({1, len(os.sched_getaffinity(0))})
        command = [sys.executable, BENCH / "peers/cnn.py", *test, "--device", given.device]
        command += ["--train", given.images, given.labels, "--seconds", given.seconds]
        command += ["--weights", given.cnn_weights] if given.cnn_weights else []
        command += ["--file", path] if self.on_gpu else ["--threads", ",".join(map(str, cores))]
        report = json.loads(output_of(command)[-1])
        for peer in report["results"]:
            threads = f" --threads {peer['threads']}" if peer["threads"] else ""
            ours = self.best(f"--net bundled{threads}", test)
            basis = f"{described(ours)} over {short(rate(peer))}/s {peer['best']}"
            basis += f", {peer['accuracy']:.2%} right"
            targets = (2,) if self.on_gpu else (5, 10)
            what = f"bundled, reading{threads}, over the CNN"
            yield Line(what, rate(ours) / rate(peer), "times", basis, targets)
        # A CPU's peer has its frames in memory, which can only favour it.
        peer, from_file = report["file"] or report["results"][-1], self.file_rate(path)
        basis = f"{short(from_file)}/s over {short(rate(peer))}/s {peer['best']}"
        yield Line("bundled, from a file, over the CNN", from_file / rate(peer), "times", basis)

    def bundled(self) -> Iterator[Line]:
        test = tuple(self.options.test)
        with tempfile.TemporaryDirectory() as folder:
            cases = {"reading": ("", test), "no early answers": ("--early off", test)}
            cases["noise"] = ("", write_noise(Path(folder)))
            for what, (settings, digits) in cases.items():
                row = self.best(f"--net bundled {settings}", digits)
                basis = f"{described(row)}, {row['early_share']:.1%} early"
                targets = self.gpu_targets(60e6) if what == "reading" else ()
                yield Line(f"bundled, {what}", rate(row), "frames/s", basis, targets)
        rows = self.bench("--net bundled --batch 1", test)
        row = min(rows, key=lambda row: row["one_frame_p50_us"])
        for rank, targets in (("p50", (7 if self.on_gpu else 15, 5)), ("p99", ())):
            value = row[f"one_frame_{rank}_us"]
            yield Line(f"bundled, one frame, {rank}", value, "µs", row["schedule"], targets, True)

    def cublas(self) -> Iterator[Line]:
        peer = self.timed_peer("cublas_paper.py")
        yield self.ratio_line("paper, reading, over cuBLAS's product alone", "--net paper", peer)

    def graphs(self) -> Iterator[Line]:
        given = self.options
        arguments = (given.labels, "--device", given.device, "--frames", given.frames)
        peer = self.timed_peer("torch_graphs.py", *arguments)
        for rank in ("p50", "p99"):
            yield Line(f"pytorch, one frame, {rank}", peer["latency"][f"{rank}_us"], "µs")
        what = "paper, learning at lag 0, over pytorch"
        yield self.ratio_line(what, "--task learn --net paper", peer["learning"])

    def cores(self) -> Iterator[Line]:
        cores = len(os.sched_getaffinity(0))
        one = self.best("--backend cpu --threads 1")
        what, targets = f"local, reading, {cores} cores over 1", (11, 15) if cores == 16 else ()
        yield self.ratio_line(what, f"--backend cpu --threads {cores}", one, *targets)
        settings = "--backend cpu --threads 1 --task learn"
        one = self.best(settings)
        yield Line("local, learning, one core", rate(one), "frames/s", described(one), (50e3,))
        # Both get the same short pass, since scalar would take minutes over a whole one.
        settings += f" --frames {min(self.options.frames, 4000)}"
        scalar = self.best(f"{settings} --backend scalar --schedule lockstep")
        yield self.ratio_line("local, learning, one core over scalar", settings, scalar, 10)

    def vw(self) -> Iterator[Line]:
        peer = self.peer("vw_bandit.py", self.options.labels, "--frames", self.options.frames)
        ours = self.best("--task learn")
        mistakes = round((1 - ours["accuracy"]) * ours["frames"])
        yield Line("local, first pass", mistakes, "mistakes", described(ours))
        for each in peer["settings"]:
            what = f"Vowpal Wabbit, {each['features']}, first pass"
            yield Line(what, each["mistakes"], "mistakes", f"{short(rate(each))}/s")


TEST_PARTS = ("cnn", "bundled")
OTHER_PARTS = ("read", "memory", "learn", "latency", "torch", "cublas", "graphs", "cores", "vw")
PARTS: dict[str, Callable[[Comparison], Iterator[Line]]] = {
    name: getattr(Comparison, name) for name in TEST_PARTS + OTHER_PARTS
}
USUAL_PARTS = {
    "cpu": "read,memory,learn,latency,torch,cores",
    "cuda": "read,memory,learn,latency,torch,cublas,graphs",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("images", type=Path, help="an IDX file of 28x28 digits: MNIST's training set")
    add("labels", type=Path, help="their labels")
    add("--test", nargs=2, type=Path, help="the test set's two files, which add cnn and bundled")
    add("--cnn-weights", type=Path, help="where the trained CNN is kept between runs")
    add("--device", choices=USUAL_PARTS, default="cpu", help="default: cpu")
    add("--parts", help=f"some of {','.join(PARTS)} (default: those for the device, but not vw)")
    add("--kenyon", type=Path, default=BENCH.parent / "build/kenyon", help="default: build/kenyon")
    add("--schedule", default="auto", help="a list, of which the best counts (default: auto)")
    add("--batch", default="auto", help="likewise")
    add("--seconds", type=float, default=2.0, help="the least time for a rate (default: 2)")
    add("--frames", type=int, default=60000, help="in a pass (default: 60000)")
    add("--json", type=Path, help="also write the figures and Kenyon's rows here")
    options = parser.parse_args()
    usual = [*(TEST_PARTS if options.test else ()), *USUAL_PARTS[options.device].split(",")]
    options.parts = options.parts.split(",") if options.parts else usual
    if not options.test and set(options.parts) & set(TEST_PARTS):
        parser.error("cnn and bundled need --test IMAGES LABELS")
    for name in set(options.parts) - set(PARTS):
        parser.error(f"there is no part '{name}'")
    for path in (options.images, options.labels, options.kenyon, *(options.test or ())):
        if not path.is_file():
            parser.error(f"{path} is not a file")
        if options.json and options.json.exists() and options.json.samefile(path):
            parser.error(f"--json would overwrite {path}")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"{options.json.parent} is not a folder")
    options.kenyon = options.kenyon.resolve()
    return options


def main() -> int:
    options = parse_arguments()
    comparison, failed = Comparison(options), False
    lines: list[Line] = []
    print(f"{'on ' + options.device:46} {'measured':17} {'targets':38} basis", flush=True)
    for name in options.parts:
        try:
            for line in PARTS[name](comparison):
                lines.append(line)
                print(line, flush=True)
        except (OSError, ValueError) as failure:
            print(f"{name}: not measured: {failure}", flush=True)
            failed = True
        if options.json:
            report = {"lines": [asdict(line) for line in lines], "rows": comparison.rows}
            options.json.write_text(json.dumps(report, indent=1) + "\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

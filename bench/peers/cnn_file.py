"""Times the CNN from a plain IDX file to answers in host memory, as `kenyon read` is timed.

All cores copy batches into pinned buffers, while one stream uploads and another computes.
"""

import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from cnn_gpu import Reader, compiled_reader
from cnn_readers import FORMS
from cnn_search import Digits, Row, Search, Variant, result
from paper_network import PIXELS
from torch_graphs import captured

FIRST_BATCH, OTHER_BATCHES = 32768, (8192,)
HEADER_BYTES, DEVICE_BUFFERS = 16, 3


class DeviceBuffer:
    def __init__(self, read: Reader, batch: int, device: str) -> None:
        self.read = read  # the graph holds its weights' addresses
        self.frames = torch.zeros(batch, PIXELS, dtype=torch.uint8, device=device)
        self.answers = torch.zeros(batch, dtype=torch.uint8, device=device)
        self.answered = torch.get_device_module(device).Event()
        self.replay = captured(self._answer, device)

    def _answer(self) -> None:
        with torch.no_grad():
            self.answers.copy_(self.read(self.frames))


class FileStream:
    """On a CPU the same code runs without streams, which lets it be tested anywhere."""

    def __init__(
        self, network: torch.nn.Sequential, variant: Variant, path: Path, device: str
    ) -> None:
        self.path, self.batch, self.runtime = path, variant.batch, torch.get_device_module(device)
        self.count = (path.stat().st_size - HEADER_BYTES) // PIXELS
        self.threads = len(os.sched_getaffinity(0))
        read, pin = compiled_reader(network, variant.form, device), device == "cuda"
        self.on_device = [DeviceBuffer(read, self.batch, device) for _ in range(DEVICE_BUFFERS)]
        shape = (2 * self.threads, self.batch, PIXELS)
        self.on_host = list(torch.zeros(shape, dtype=torch.uint8, pin_memory=pin))
        self.uploaded = [self.runtime.Event() for _ in self.on_host]
        self.answers = torch.zeros(self.count + self.batch, dtype=torch.uint8, pin_memory=pin)

    def _load(self, descriptor: int, index: int) -> None:
        slot = index % len(self.on_host)
        self.uploaded[slot].synchronize()
        offset = HEADER_BYTES + index * self.batch * PIXELS
        os.preadv(descriptor, [self.on_host[slot].numpy().data], offset)

    def _answer(self, index: int, uploads: torch.Stream) -> None:
        slot, buffer = index % len(self.on_host), self.on_device[index % DEVICE_BUFFERS]
        with self.runtime.stream(uploads):
            buffer.answered.wait()
            buffer.frames.copy_(self.on_host[slot], non_blocking=True)
            self.uploaded[slot].record()
        self.uploaded[slot].wait()
        buffer.replay()
        self.answers.narrow(0, index * self.batch, self.batch).copy_(buffer.answers, True)
        buffer.answered.record()

    def one_pass(self) -> float:
        """Frames a second."""
        batches, ahead = -(-self.count // self.batch), len(self.on_host)
        uploads, start = self.runtime.Stream(), time.perf_counter()
        with self.path.open("rb") as file, ThreadPoolExecutor(self.threads) as pool:
            loads = [pool.submit(self._load, file.fileno(), i) for i in range(min(ahead, batches))]
            for index in range(batches):
                loads[index].result()
                self._answer(index, uploads)
                if index + ahead < batches:
                    loads.append(pool.submit(self._load, file.fileno(), index + ahead))
            self.runtime.synchronize()
            return self.count / (time.perf_counter() - start)


def measure(stream: FileStream, digits: Digits, seconds: float) -> Row:
    """The file holds the digits, repeated."""
    stream.one_pass()
    end, rates = time.perf_counter() + seconds, [stream.one_pass()]
    while time.perf_counter() < end:
        rates.append(stream.one_pass())
    right = stream.answers[: stream.count].numpy() == np.resize(digits.labels, stream.count)
    return {"frames_per_second": statistics.median(rates), "accuracy": float(right.mean())}


def time_file(
    network: torch.nn.Sequential, digits: Digits, reference: float, seconds: float, path: Path
) -> Row:
    def run(variant: Variant, seconds: float) -> Row:
        return measure(FileStream(network, variant, path, "cuda"), digits, seconds)

    print(f"from {path}", flush=True)
    variants = [Variant("pytorch", "fp16", form, FIRST_BATCH) for form in FORMS]
    return result(None, Search(run, reference).run(variants, OTHER_BATCHES, 1, seconds))

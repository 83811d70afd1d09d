"""Times the CNN on the CPU, each runtime in a process of its own that is held to its cores."""

import itertools
import multiprocessing
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from cnn_runtimes import RUNTIMES, Job
from cnn_search import Digits, Row, Search, Variant, not_run, result

FIRST_BATCH, OTHER_BATCHES = 256, (64, 1024, 4096)
LEADERS = 2


def measure(job: Job, batch: int, digits: Digits, seconds: float) -> Row:
    def repeat(calls: Sequence[Callable[[], object]]) -> int:
        made = 0
        while made == 0 or time.perf_counter() - start < seconds:
            calls[made % len(calls)]()
            made += 1
        return made

    with ThreadPoolExecutor(len(job.lanes)) as pool:
        # A whole pass warms up, and answers every digit however short the time is.
        list(pool.map(lambda calls: [call() for call in calls], job.lanes))
        job.finish()
        start, used = time.perf_counter(), time.process_time()
        made = sum(pool.map(repeat, job.lanes))
        answers = job.finish()
        elapsed, used = time.perf_counter() - start, time.process_time() - used
    return {
        "frames_per_second": round(made * batch / elapsed, 1),
        "accuracy": digits.accuracy(answers),
        "busy_cores": round(used / elapsed, 2),
    }


@dataclass(frozen=True)
class CpuTrials:
    folder: Path  # holds the ONNX files
    forms: list[str]
    digits: Digits
    reference: float
    seconds: float

    def search(self, name: str, threads: int) -> list[Row]:
        runtime = RUNTIMES[name](self.folder, self.digits, threads)
        kinds = itertools.product(runtime.arithmetics, self.forms, runtime.arrangements)
        variants = [Variant(name, kind, form, FIRST_BATCH, way) for kind, form, way in kinds]

        def run(variant: Variant, seconds: float) -> Row:
            return measure(runtime.job(variant), variant.batch, self.digits, seconds)

        return Search(run, self.reference).run(variants, OTHER_BATCHES, LEADERS, self.seconds)

    def best(self, threads: int) -> Row:
        # A runtime reads its cores once, and its idle threads would spin in the next one's time.
        cores = sorted(os.sched_getaffinity(0))[-threads:]
        spawn = multiprocessing.get_context("spawn")
        print(f"threads: {threads}, cores: {len(cores)}", flush=True)
        rows = []
        for name in RUNTIMES:
            with ProcessPoolExecutor(1, spawn, os.sched_setaffinity, (0, cores)) as process:
                try:
                    rows += process.submit(self.search, name, threads).result()
                except (ImportError, RuntimeError) as error:
                    rows.append(not_run(name, error))
        return {**result(threads, rows), "cores": len(cores)}

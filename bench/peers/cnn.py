#!/usr/bin/env python3
"""Trains a small CNN and times reading with it, as a peer for Kenyon.

A variant goes from 8-bit frames to answers, both in the device's own memory, and counts only if it
loses at most 0.1 point of the fp32 network's accuracy. A GPU runs compiled PyTorch; a CPU runs ONNX
Runtime and OpenVINO. Prints a line for each variant, and last a line of JSON about the best.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

from peer import positive, run_peer


def thread_counts(text: str) -> list[int]:
    return [positive(word) for word in text.split(",")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("images", type=Path, help="an IDX file of 28x28 test digits, plain or gzipped")
    add("labels", type=Path, help="their labels, 0 to 9")
    pair = ("IMAGES", "LABELS")
    add("--train", type=Path, nargs=2, required=True, metavar=pair, help="to learn and calibrate")
    add("--weights", type=Path, metavar="FILE", help="loaded if it exists, and otherwise written")
    add("--device", choices=("cpu", "cuda"), default="cpu", help="default: cpu")
    add(
        "--file",
        type=Path,
        help="on a GPU, also time a plain IDX file of the test digits, repeated",
    )
    counts = sorted({1, len(os.sched_getaffinity(0))})
    add("--threads", type=thread_counts, default=counts, help="a list (default: 1 and all cores)")
    add("--seconds", type=float, default=2.0, help="the least time for a figure (default: 2)")
    add("--epochs", type=positive, default=12, help="default: 12")
    options = parser.parse_args()
    if options.weights and not options.weights.parent.is_dir():
        parser.error(f"{options.weights.parent} is not a folder")
    return options


def run(options: argparse.Namespace) -> None:
    # The processes that time the CPU import this file too, and must start no threads before
    # they are held to their cores.
    import torch

    import cnn_network
    from cnn_cpu import CpuTrials
    from cnn_file import time_file
    from cnn_gpu import time_gpu
    from cnn_onnx import write_models
    from cnn_readers import FORMS
    from cnn_search import Digits
    from paper_network import load_frames, load_labels

    def load_digits(images: Path, labels: Path) -> Digits:
        frames = load_frames(images)
        return Digits(frames, load_labels(labels, len(frames)))

    if options.device == "cuda" and not torch.cuda.is_available():
        raise ValueError("PyTorch finds no CUDA device")
    test, training = load_digits(options.images, options.labels), load_digits(*options.train)
    if options.weights and options.weights.exists():
        network = cnn_network.load(options.weights)
    else:
        network = cnn_network.train(training.frames, training.labels, options.epochs)
        if options.weights:
            cnn_network.save(network, options.weights)
    accuracy = test.accuracy(cnn_network.answers(network, test.frames))
    print(f"accuracy in fp32: {accuracy:.2%}", flush=True)
    from_file = None
    if options.device == "cuda":
        results = [time_gpu(network, test, accuracy, options.seconds)]
        if options.file:
            from_file = time_file(network, test, accuracy, options.seconds, options.file)
    else:
        with tempfile.TemporaryDirectory() as folder:
            write_models(network, training.frames, Path(folder))
            trials = CpuTrials(Path(folder), list(FORMS), test, accuracy, options.seconds)
            results = [trials.best(threads) for threads in options.threads]
    print(json.dumps({"peer": "cnn", "accuracy": accuracy, "results": results, "file": from_file}))


if __name__ == "__main__":
    run_peer(run, parse_arguments())

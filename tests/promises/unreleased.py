"""Samples of the formats that no release has yet: python tests/promises/unreleased.py.

Until that release they may be written again."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "cli"))

from driver import kenyon, summarize  # noqa: E402
from promised import answers_of  # noqa: E402

DIGITS = (HERE / "0.1/digits.images", "--labels", HERE / "0.1/digits.labels")
NETWORK = ("--net", "edge", "--levels", 9, "--cells", 600, "--early-cells", 512, "--lag", 0)
RUNS = {"exact": (), "live": ("--live", "--batch", 8), "no-early": ("--live", "--no-early")}


def look_at(folder):
    model = folder / "edge.kenyon"
    read = summarize("read", DIGITS[0], "--model", model)
    seen = {key: read[key] for key in ("model_hash", "answered_early")}
    for name in RUNS:
        replayed = summarize("learn", folder / f"{name}.lz4", "--from", model, "--model", name)
        seen[name] = replayed["model_hash"]
    return seen | {"answers": answers_of(DIGITS[0], model)}


def write(folder):
    kenyon("learn", *DIGITS, *NETWORK, "--early-lead", 0.7, "--frames", 25, "--model", "edge")
    shutil.copy("edge", folder / "edge.kenyon")
    for name, options in RUNS.items():
        lesson = (*DIGITS, "--from", "edge", "--model", f"{name}.kenyon", *options)
        kenyon("learn", *lesson, "--record", f"{name}.lz4")
        shutil.copy(f"{name}.lz4", folder)
    (folder / "hashes.json").write_text(json.dumps(look_at(folder), indent=1) + "\n")


if __name__ == "__main__":
    (HERE / "provisional").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write(HERE / "provisional")

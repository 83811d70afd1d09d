"""Kenyon and two OCR packages, each on one thread, set up for the kind of picture."""

import csv
import functools
import importlib
import io
import json
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from sets import PATTERNS, Result, digits_of

PROGRAM = os.environ.get("KENYON", str(Path(__file__).parents[2] / "build/kenyon"))
STRIPS = ("meters", "lcd", "cheques")
# RapidOCR finds large digits better, and sooner, in a smaller picture.
LONGEST_SIDES = {"pumps": 320, "photos": 640, "sudoku": 1024}
LOOK_ALIKES = str.maketrans("OoDQIil|ZzSsGbBgq", "00001111225566899")

# A word, and its box: left, top, width and height.
Word = tuple[str, float, float, float, float]


def kenyon(name: str, paths: Sequence[Path], *options: str | Path) -> list[Result]:
    """Reads the pictures in one process, whose start counts."""
    pattern = ("--pattern", PATTERNS[name]) if name in PATTERNS else ()
    records = ("--format", "jsonl") if name == "sudoku" else ("--readings", "--format", "jsonl")
    line = [PROGRAM, "read", "--quiet", *paths, *pattern, *records, *options]
    found = defaultdict(list)
    for text in subprocess.check_output(line, stderr=subprocess.DEVNULL).splitlines():
        record = json.loads(text)
        found[record["source"]].append((record.get("text") or record["answer"], *record["box"]))
    return [_result(found[str(path)]) for path in paths]


def _result(words: Iterable[Word]) -> Result:
    """A word's characters are taken to be evenly spaced."""
    words = list(words)
    centres = [
        (left + width * (place + 0.5) / len(text), top + height / 2)
        for text, left, top, width, height in words
        for place, character in enumerate(text)
        if digits_of(character)
    ]
    return Result(" ".join(word[0] for word in words), centres)


def _cleaned(name: str, words: Iterable[Word]) -> Result:
    """What a user who wants numbers would keep: no words, and no letters for digits."""
    kept = []
    for text, left, top, width, height in words:
        mended = re.sub(r"(?i)c?kw?h?", "", text).translate(LOOK_ALIKES).replace(",", ".")
        if name == "meters" and digits_of(mended):
            return _result([(digits_of(mended)[0], left, top, width, height)])
        if name in STRIPS or 2 * len(digits_of(text)) >= len(text.replace(" ", "")):
            kept.append((re.sub(r"[^0-9.-]", " ", mended), left, top, width, height))
    return _result(kept)


@functools.cache
def _rapidocr(longest_side: int | None) -> Any:
    engine = "EngineConfig.onnxruntime"
    settings = {f"{engine}.intra_op_num_threads": 1, f"{engine}.inter_op_num_threads": 1}
    if longest_side:
        settings |= {"Global.max_side_len": longest_side, "Det.limit_side_len": 32}
    importlib.import_module("cv2").setNumThreads(1)
    package = importlib.import_module("rapidocr")
    return package.RapidOCR(params={**settings, "Global.log_level": "critical"})


def rapidocr(name: str, paths: Sequence[Path], is_tuned: bool = True) -> list[Result]:
    """A strip goes straight to recognition. All pictures are upright, so none is classified."""
    results, engine = [], _rapidocr(LONGEST_SIDES.get(name) if is_tuned else None)
    for path in paths:
        found = engine(path, use_det=name not in STRIPS, use_cls=False)
        boxes = getattr(found, "boxes", None)
        words: list[Word] = []
        for place, text in enumerate(getattr(found, "txts", None) or ()):
            left, top = (0, 0) if boxes is None else boxes[place].min(axis=0)
            right, bottom = (0, 0) if boxes is None else boxes[place].max(axis=0)
            words.append((text, left, top, right - left, bottom - top))
        results.append(_cleaned(name, words))
    return results


def tesseract(name: str, paths: Sequence[Path]) -> list[Result]:
    """One process for all: a character, a line or sparse text, from a list of digits."""
    layout = "10" if name == "meters" else "7" if name in STRIPS else "11"
    line = ["tesseract", "-", "-", "--psm", layout, "-c", "tessedit_char_whitelist=0123456789.-"]
    table = subprocess.check_output(
        [*line, "tsv"],
        input="".join(f"{path}\n" for path in paths),
        text=True,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "OMP_THREAD_LIMIT": "1"},
    )
    pages = defaultdict(list)
    for row in csv.DictReader(io.StringIO(table), delimiter="\t", quoting=csv.QUOTE_NONE):
        left, top, width, height = (float(row[key]) for key in ("left", "top", "width", "height"))
        if row["text"].strip():
            pages[int(row["page_num"]) - 1].append((row["text"], left, top, width, height))
    return [_cleaned(name, pages[page]) for page in range(len(paths))]

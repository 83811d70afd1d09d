"""A video's readings: one for each change, and limits on their values."""

import functools
import itertools
import random

import pytest

from driver import kenyon
from papers import display, encoded, printed_line, read_lines


@functools.cache
def picture(text):
    return encoded(printed_line(text).crop((20, 30, 220, 120)), "JPEG") if text else picture(" ")


def video(*runs):
    """Each run is a text, and its count of pictures."""
    return b"".join(picture(text) * count for text, count in runs)


def settled(runs, *options):
    return read_lines("-", "--readings", "--field", "f=10,10,150,70", *options, input=video(*runs))


def test_only_what_was_shown_is_printed_once():
    runs = [("99", 8), ("100", 8), ("700", 1), ("100", 8), ("", 8), ("100", 8), ("8", 1)]
    assert kenyon("read", "-", input=video(*runs)).out.split("\n")[:-1] == [
        f"-\t{number}\t{text}" for number, text in ((0, 99), (8, 100), (33, 100), (41, 8))
    ]
    assert [(line["time"], line["text"]) for line in settled(runs)] == [
        (0, "99"),
        (0.32, "100"),
        (1, ""),
        (1.32, "100"),
        (1.64, "8"),
    ]


def test_the_time_to_settle_is_a_setting():
    runs = [("12", 15), ("34", 8), ("56", 15)]
    assert [line["text"] for line in settled(runs, "--settle", 0.5)] == ["12", "56"]


def test_runs_that_last_are_reported_and_glitches_are_not():
    chance = random.Random(1)
    shown = [str(chance.choice((17, 28, 305))) for _ in range(12)]
    runs = [
        run
        for text in shown
        for run in ((text, chance.randint(7, 9)), ("999", chance.randint(0, 2)))
    ]
    expected = [text for text, _ in itertools.groupby(shown)]
    assert [line["text"] for line in settled(runs[:-1])] == expected


def test_unlit_segments_are_no_digits():
    stream = b"".join(
        encoded(display(text, unlit=178), "JPEG") * 7 for text in ("  12", "    ", "3456")
    )
    lines = read_lines("-", "--readings", input=stream)
    assert [line["text"] for line in lines] == ["12", "", "3456"]


@pytest.mark.parametrize(
    ("options", "texts", "marks"),
    [
        (("--range", "0,500"), "12 700 13", [None, "out of range", None]),
        (("--never-falls",), "12 11 13", [None, "falls", None]),
        (("--max-rate", 10), "12 72 13", [None, "too fast", None]),
        (("--never-falls",), "12 913 14 15 16 17", [None, None, "falls", "falls", None, None]),
        (("--never-falls", "--recover", 0.22), "913 14", [None, "falls", None]),
    ],
)
def test_limits_mark_readings_and_recover_from_a_wrong_one(options, texts, marks):
    lines = settled([(text, 8) for text in texts.split()], *options)
    assert [line.get("implausible") for line in lines] == marks


def test_text_warns_of_an_implausible_reading():
    done = kenyon("read", "-", "--never-falls", input=video(("12", 8), ("11", 8)))
    assert done.out == "-\t0\t12\n" and "11 is implausible (falls)" in done.err

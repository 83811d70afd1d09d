"""Numbers in drawn pictures: signs, points, words, patterns, and learning from whole readings."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from driver import kenyon, last_summary, summarize
from papers import display, encoded, paper, printed_line, read_lines

TEACH = ("learn", "shots", "--labels", "readings.csv", "--from", "bundled")


def read(picture, *options):
    return kenyon("read", "-", *options, input=encoded(picture)).out.removesuffix("\n")


def write_shots(pictures_and_texts):
    Path("shots").mkdir()
    rows = ["file,text\n"]
    for number, (picture, text) in enumerate(pictures_and_texts):
        picture.save(f"shots/{number}.png")
        rows.append(f"{number}.png,{text}\n")
    Path("readings.csv").write_text("".join(rows))


@pytest.mark.parametrize("text", ["-381.52", "0.75", "20583"])
@pytest.mark.parametrize("draw", [printed_line, display])
def test_signs_and_points_in_either_polarity(draw, text):
    assert read(draw(text)) == text
    assert read(ImageOps.invert(draw(text))) == text


def test_unlit_segments_are_no_digits():
    assert read(display("  -12.5", unlit=180)) == "-12.5"


def test_a_wide_gap_parts_numbers():
    assert read(printed_line("12     7     305")) == "12 7 305"


def test_words_are_not_answered():
    assert read(printed_line("TOTAL LITRES")) == ""
    assert read(printed_line("Weight 42.5 net")) == "42.5"


def test_a_crop_without_a_margin():
    picture = printed_line("20583", 36)
    assert read(picture.crop(ImageOps.invert(picture).point(lambda v: v > 99).getbbox())) == "20583"


def test_several_sizes_and_a_hard_shadow():
    page = Image.new("L", (640, 560), 225)
    page.paste(printed_line("47", 150), (0, 0))
    page.paste(printed_line("20583", 30), (100, 440))
    shaded = np.asarray(page) * np.where(np.arange(640) < 180, 0.45, 1)
    assert read(Image.fromarray(shaded.astype(np.uint8))) == "47\n20583"


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_page_is_read_and_its_boxes_stay_in_place(degrees):
    page = paper("20354", "4737").rotate(degrees, expand=True)
    records = read_lines("-", "--readings", input=encoded(page))
    assert [(r["text"], r["turn"]) for r in records] == [("20354", degrees), ("4737", degrees)]
    ink = np.asarray(page) < 128
    for x, y, width, height in (record["box"] for record in records):
        ink[max(y - 4, 0) : y + height + 4, max(x - 4, 0) : x + width + 4] = False
    assert not ink.any()


def test_readings_as_records():
    display("-02.5").save("=a.png")
    (record,) = read_lines("=a.png", "--readings")
    assert (record["source"], record["picture"]) == ("=a.png", 0)
    assert (record["text"], record["value"]) == ("-02.5", -2.5)
    digits = read_lines("=a.png")
    assert [digit["answer"] for digit in digits] == list("025")
    assert record["id"] == digits[0]["id"].replace(digits[0]["id"][:16], record["id"][:16]) + "r"
    assert record["confidence"] == pytest.approx(np.prod([d["confidence"] for d in digits]), 0.01)
    (row,) = csv.DictReader(io.StringIO(kenyon("read", "=a.png", "--readings").out))
    assert (row["source"], row["text"], row["value"]) == ("'=a.png", "-02.5", "-2.5")
    assert [int(row[key]) for key in ("x", "y", "width", "height")] == record["box"]


@pytest.mark.parametrize(
    ("pattern", "text"),
    [("###.##", "205.83"), ("??????#", "20583"), ("* kg", "20583 kg"), ("\\####,##", "#205,83")],
)
def test_a_pattern_gives_its_one_best_match(pattern, text):
    assert read(paper("20583", "4"), "--pattern", pattern) == text


def test_a_pattern_that_nothing_matches_gives_nothing():
    assert read(paper(), "--pattern", "###") == ""


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("kg", "no placeholder for a digit"),
        ("*?", "not clear"),
        ("#\\", "lone backslash"),
        ("#" * 33, "at most 32 digits"),
        ("#" + "x" * 63, "at most 63 bytes"),
        ("#\n", "control characters"),
    ],
)
def test_a_bad_pattern_is_refused(pattern, words):
    assert words in kenyon("read", "-", "--pattern", pattern, input=b"", status=2).err


def test_a_model_without_a_detector_keeps_the_finder_and_takes_no_pattern():
    old = ("--model", "bundled-0.1")
    assert read(paper("2035"), *old) == "2035"
    done = kenyon("read", "-", *old, "--pattern", "#", input=encoded(paper("2")), status=(1, 2))
    assert "needs a model with a detector" in done.err


def test_whole_readings_teach_a_displays_own_form_of_a_digit():
    def odd(text, height):  # its 9 lacks the upper left segment, so it looks like a 3
        return display(text, height, other_forms={"9": 0x4F, "3": 0x4D})

    unseen = odd("5904", 70)
    assert read(unseen) == "5304"
    texts = ("9", "29", "9", "97", "9", "9") * 4
    write_shots((odd(text, 60 + number), text) for number, text in enumerate(texts))
    summary = summarize(*TEACH, "--model", "taught")
    assert (summary["readings"], summary["unaligned_readings"]) == (24, 0)
    assert read(unseen, "--model", "taught") == "5904"


def test_printed_readings_can_be_taught_as_they_are():
    write_shots((display(text), text) for text in ("13.5", "734"))
    Path("readings.csv").write_text(kenyon("read", "shots", "--readings").out)
    summary = summarize(*TEACH, "--model", "taught")
    assert (summary["readings"], summary["unaligned_readings"]) == (2, 0)


def test_teaching_is_the_same_on_any_threads_and_from_its_recording():
    write_shots((display(text), text.replace("3", "9")) for text in ("13.5", "-320", "734"))
    first = summarize(*TEACH, "--model", "a", "--threads", 1, "--record", "run.lz4")["model_hash"]
    assert summarize(*TEACH, "--model", "b", "--threads", 3)["model_hash"] == first
    assert summarize("learn", "run.lz4", "--from", "bundled", "--model", "c")["model_hash"] == first
    assert summarize("read", "pen", "--frames", 1)["model_hash"] != first


@pytest.mark.parametrize(
    ("picture", "text", "words"),
    [
        (paper(), "123", "no row of that many digits"),
        (display("20583"), "2058", "has more digits"),
        (display("20583"), "74446", "cannot be aligned"),
    ],
)
def test_a_reading_that_does_not_fit_is_reported_and_not_taught(picture, text, words):
    write_shots([(display("47"), "47"), (picture, text)])
    done = kenyon(*TEACH, "--model", "both", "--summary", "summary.json", status=(0, 1))
    assert "1.png" in done.err and words in done.err
    assert last_summary()["unaligned_readings"] == 1
    Path("shots/1.png").unlink()
    kenyon(*TEACH, "--model", "one")
    records = [read_lines("shots/0.png", "--model", model) for model in ("both", "one")]
    assert [r["confidence"] for r in records[0]] == [r["confidence"] for r in records[1]]


@pytest.mark.parametrize(
    ("text", "words"), [("12 kg", "more than digits"), ("-", "no digit"), ("1" * 33, "at most 32")]
)
def test_a_text_that_is_no_reading_is_refused_before_anything_is_learned(text, words):
    write_shots([(display("12"), text)])
    assert words in kenyon(*TEACH, "--model", "taught", status=1).err
    assert not Path("taught").exists()


@pytest.mark.slow
def test_pruning_keeps_the_detector():
    sizes = ("--cells", 8192, "--early-cells", 0)
    kenyon("prune", "pen", "--frames", 600, "--model", "bundled", "--output", "small", *sizes)
    assert read(display("-2.5"), "--model", "small") == "-2.5"

"""Pictures, folders of them and raw pixels, read with the bundled model."""

import csv
import io
import os
import resource
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from driver import SMALL, idx, interrupt, kenyon, last_summary, shapes, summarize, write_set
from papers import encoded, numbers, paper, parse, read_lines


def save(path, picture):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(encoded(picture))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "BMP", "PPM"])
def test_rows_are_printed_as_numbers(kind):
    content = encoded(paper("2035", "47"), kind)
    Path("misnamed.csv").write_bytes(content)
    assert kenyon("read", "misnamed.csv").out == "2035\n47\n"
    assert kenyon("read", "-", "--batch", 3, input=content).out == "2035\n47\n"


def test_a_photo_that_was_taken_sideways():
    exif = Image.Exif()
    exif[0x112] = 6
    sideways = paper("2035").transpose(Image.Transpose.ROTATE_90)
    assert kenyon("read", "-", input=encoded(sideways, "JPEG", exif=exif)).out == "2035\n"


def test_a_phones_second_picture_is_not_read():
    both = encoded(paper("20"), "MPO", save_all=True, append_images=[paper("35")])
    assert kenyon("read", "-", input=both).out == "20\n"


def test_empty_paper_gives_no_answer():
    save("empty.png", paper())
    done = kenyon("read", "empty.png")
    assert done.out == "" and "empty.png: no digits" in done.err


def test_boxes_hold_the_ink():
    picture = paper("20", "4")
    save("a.png", picture)
    lines = read_lines("a.png")
    assert [(line["answer"], line["row"]) for line in lines] == [("2", 0), ("0", 0), ("4", 1)]
    ink = np.asarray(picture) < 128
    for x, y, width, height in (line["box"] for line in lines):
        assert width < 60 and height < 70
        ink[max(y - 2, 0) : y + height + 2, x - 2 : x + width + 2] = False
    assert not ink.any()


def test_csv_has_the_same_columns_for_frames_and_pictures():
    save("a.png", paper("20"))
    Path("frames").write_bytes(idx(shapes(1)[0]))
    out = kenyon("read", "a.png", "frames", "a.png", "--format", "csv").out
    rows = list(csv.DictReader(io.StringIO(out)))
    assert [row["source"] for row in rows] == ["a.png"] * 2 + ["frames"] + ["a.png"] * 2
    assert all(None not in row and None not in row.values() for row in rows)
    boxes = [[row[key] for key in ("x", "y", "width", "height")] for row in rows]
    assert boxes[2] == [""] * 4
    assert boxes[:2] == [list(map(str, line["box"])) for line in read_lines("a.png")]


def test_passes_skip_and_limit_over_parts_of_unknown_length():
    save("a.png", paper("203"))
    save("empty.png", paper())
    save("b.png", paper("54"))
    sources = ("a.png", "empty.png", "b.png", "--passes", 3)
    for skip, frames in ((0, 99), (2, 2), (4, 7), (11, 99), (15, 1), (99, 1)):
        lines = read_lines(*sources, "--skip", skip, "--frames", frames)
        assert "".join(line["answer"] for line in lines) == ("20354" * 3)[skip : skip + frames]


def test_more_pictures_than_can_be_open():
    names = [f"{i}.png" for i in range(60)]
    for name in names:
        save(name, paper("3", size=(120, 120)))

    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    assert kenyon("read", *names, preexec_fn=few_files).out == "".join(f"{n}\t3\n" for n in names)


def test_labels_for_a_pictures_digits():
    save("a.png", paper("203"))
    Path("labels").write_text("2\n0\n8\n")
    assert summarize("read", "a.png", "--labels", "labels")["correct"] == 2
    Path("labels").write_text("2\n0\n")
    assert "a.png has 3 digits" in kenyon("read", "a.png", "--labels", "labels", status=1).err


def test_min_confidence():
    Path("frames").write_bytes(idx(shapes(40)[0]))
    plain = read_lines("pen", "--frames", 40) + read_lines("frames")
    limit = sorted(line["confidence"] for line in plain)[40]
    lines = read_lines("frames", "pen", "--frames", 40, "--min-confidence", limit)
    wanted = [line["answer"] if line["confidence"] >= limit else "unsure" for line in plain[40:]]
    assert [line["answer"] for line in lines] == wanted and "unsure" in wanted
    save("a.png", paper("2035"))
    lines = read_lines("a.png")
    limit = max(line["confidence"] for line in lines)
    wanted = "".join(line["answer"] if line["confidence"] == limit else "?" for line in lines)
    assert kenyon("read", "a.png", "--min-confidence", limit).out == wanted + "\n"
    assert "0 to 1" in kenyon("read", "a.png", "--min-confidence", 80, status=2).err


@pytest.fixture
def classes():
    """A folder with a subfolder for each class, as frames saved one by one."""
    frames, labels = shapes(150, classes=3)
    for i, (frame, label) in enumerate(zip(frames, labels, strict=True)):
        name = ("10", "9", "plus")[label]
        save(f"classes/{name}/deeper/{i}.png", Image.fromarray(frame.astype(np.uint8)))
    return "classes"


def test_learning_from_a_folder(classes):
    done = kenyon("learn", classes, *SMALL, "--passes", 3, "--model", "m", "--format", "jsonl")
    lines = parse(done)
    assert "shuffling" in done.err and len(lines) == 450
    assert all(line["source"].startswith(f"classes/{line['label']}/") for line in lines)
    assert len({line["label"] for line in lines[:20]}) == 3
    assert len({line["source"] for line in lines[150:300]}) == 150
    assert "9, 10, plus" in kenyon("info", "m").out
    assert summarize("read", classes, "--model", "m")["accuracy"] > 0.95
    assert "9 (50), 10 (50), plus (50)" in kenyon("info", classes).out
    kenyon("learn", classes, *SMALL, "--no-shuffle", "--passes", 2, "--model", "in order")
    assert "sequence      300" in kenyon("info", "in order").out


def test_frames_saved_as_pictures_give_the_frames_answers(classes):
    lines = sorted(read_lines(classes), key=lambda line: int(Path(line["source"]).stem))
    wanted = read_lines("-", input=idx(shapes(150, classes=3)[0]))
    assert [(a["answer"], a["confidence"]) for a in lines] == [
        (a["answer"], a["confidence"]) for a in wanted
    ]


def test_learning_needs_labels():
    labelled, bare = write_set("a", *shapes(5)), write_set("b", *shapes(5))[0]
    done = kenyon("learn", *labelled, bare, "--model", "m", status=2)
    assert "learning from b.images needs --labels" in done.err
    save("loose/a.png", paper("2"))
    assert "subfolder" in kenyon("learn", "loose", "--model", "m", status=2).err
    assert not Path("m").exists()


def test_what_is_broken_in_a_folder_is_named_and_the_rest_is_read():
    save("f/2/a9.png", paper("2"))
    save("f/2/a10.png", paper("22"))
    save("f/z.png", paper("5"))
    Path("f/notes").mkdir()
    faults = {
        "f/2/cut.png": (encoded(paper("3"))[:300], "cut off"),
        "f/2/empty.jpg": (b"", "is empty"),
        "f/2/huge.pgm": (b"P5 60000 60000 255 ....", "60000x60000"),
        "f/notes/read me.txt": (b"Dear diary", "is not a JPEG, PNG"),
    }
    for name, (content, _) in faults.items():
        Path(name).write_bytes(content)
    Path("f/.DS_Store").write_bytes(b"\0")
    os.mkfifo("f/fifo")
    os.symlink("..", "f/2/loop")
    os.symlink("absent", "f/dangling.png")
    done = kenyon("read", "f/", "--quiet", "--summary", "summary.json", status=1)
    assert done.out == "f/2/a9.png\t2\nf/2/a10.png\t22\nf/z.png\t5\n"
    causes = {name: cause for name, (_, cause) in faults.items()}
    causes |= {"f/fifo": "neither", "f/2/loop": "makes a loop", "f/dangling.png": "No such"}
    for name, cause in causes.items():
        assert any(f"{name}: " in line and cause in line for line in done.err.splitlines()), name
    assert "DS_Store" not in done.err
    assert (last_summary()["skipped"], last_summary()["labelled"]) == (7, 3)
    kenyon("learn", "f", "--from", "bundled", "--model", "m", status=1)
    assert "notes" not in kenyon("info", "m").out
    kenyon("info", "f", status=1)


def test_a_broken_picture_that_is_named():
    Path("cut.jpg").write_bytes(encoded(paper("3"), "JPEG")[:900])
    assert "cut.jpg: is a JPEG" in kenyon("read", "cut.jpg", status=1).err
    Path("a.heic").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0")
    assert "a.heic: cannot be read as HEIC" in kenyon("read", "a.heic", status=1).err


def test_names_stay_text():
    name = '=1+1/=cmd,"x"\n\x1b.png'
    save("f/" + name, paper("2"))
    os.chdir("f")
    (line,) = read_lines(".")
    assert (line["source"], line["label"]) == ("./" + name, "=1+1")
    (row,) = csv.DictReader(
        io.StringIO(kenyon("read", "=1+1", ".", "--frames", 1, "--format", "csv").out)
    )
    assert row["source"].startswith("'=1+1/") and "\x1b" not in row["source"]
    out = kenyon("read", ".").out
    assert out.count("\n") == 1 and "\x1b" not in out


def coloured(path):
    pixels = np.asarray(Image.open(path).convert("RGB")).astype(int)
    return np.ptp(pixels, axis=2) > 60


def test_annotate():
    save("a.png", paper("20"))
    for name, kind in (("out.png", "PNG"), ("out.JPG", "JPEG")):
        lines = read_lines("a.png", "--annotate", name)
        assert Image.open(name).format == kind
    marks = coloured("out.png")
    assert marks.shape == (240, 400) and not marks[120:].any()
    for x, y, width, height in (line["box"] for line in lines):
        assert marks[y : y + height, x - 1].all() and marks[y + height, x : x + width].all()
    save("empty.png", paper())
    save("b/a.png", paper("", "4"))
    kenyon("read", "a.png", "empty.png", "b", "--annotate", "all", "--format", "none")
    files = sorted(Path("all").iterdir())
    assert [file.name for file in files] == ["000000-a.png", "000001-empty.png", "000002-a.png"]
    assert [coloured(file)[120:].any() for file in files] == [False, False, True]
    assert (coloured(files[0]) == marks).all()


def test_outputs_overwrite_no_input():
    save("a.png", paper("20"))
    before = Path("a.png").read_bytes()
    for option in ("--annotate", "--seen"):
        assert "overwrite" in kenyon("read", "a.png", option, "./a.png", status=2).err
        kenyon("read", "a.png", option, "absent/out.png", status=1)
    assert "folder" in kenyon("read", "a.png", "a.png", "--annotate", "out.png", status=2).err
    assert Path("a.png").read_bytes() == before


def seen(*arguments, **options):
    kenyon(*arguments, "--seen", "seen.png", **options)
    sheet = np.asarray(Image.open("seen.png"))
    return np.array([sheet[2:58:2, x : x + 56 : 2] for x in range(2, sheet.shape[1], 58)])


def test_seen_shows_the_frames():
    frames, _ = shapes(3)
    assert (seen("read", "-", input=idx(frames)) == frames).all()
    tiny = ImageOps.invert(Image.fromarray(frames[0].astype(np.uint8)))
    for picture in (paper("2"), tiny):
        (frame,) = seen("read", "-", input=encoded(picture))
        assert frame.max() > 200 and not frame[0].any()


def test_augment_is_keyed_by_the_sequence():
    frames, labels = shapes(10)
    source = write_set("a", frames, labels)
    learn = ("learn", *source, "--from", "bundled", "--augment", "--passes", 2)
    whole = seen(*learn, "--model", "whole")
    assert (whole[:10] != frames).any() and (whole[:10] != whole[10:]).any()
    kenyon(*learn, "--model", "halves", "--frames", 7, "--batch", 3)
    rest = seen("learn", *source, "--augment", "--passes", 2, "--skip", 7, "--model", "halves")
    assert (rest == whole[7:]).all()


def raw(picture, name):
    grey = np.asarray(picture)
    if name == "yuyv422":
        return np.dstack([grey, np.full_like(grey, 128)]).tobytes()
    if name == "yuv420p":
        return grey.tobytes() + b"\x80" * (2 * 200 * 121)
    return picture.convert({"gray": "L", "bgr24": "RGB"}[name]).tobytes()


@pytest.mark.parametrize("name", ["gray", "bgr24", "yuv420p", "yuyv422"])
def test_raw_video(name):
    pictures = [paper(text, size=(400, 241)) for text in ("20", "", "20")]
    content = b"".join(raw(picture, name) for picture in pictures)
    source = ("-", "--raw-size", "400x241", "--raw-format", name)
    assert numbers(read_lines(*source, input=content)) == {0: "20", 2: "20"}
    done = kenyon("read", *source, "--format", "jsonl", input=content[:-5], status=1)
    assert numbers(parse(done)) == {0: "20"} and "cut off, or is not 400x241" in done.err


def test_a_stream_without_a_header_is_frames_of_the_models_size(tmp_path):
    digits = [Image.new("L", (28, 28)) for _ in "2035"]
    for digit, text in zip(digits, "2035", strict=True):
        ImageDraw.Draw(digit).text((14, 14), text, 255, ImageFont.load_default(26), "mm")
    frames = np.array(digits)
    wanted = kenyon("read", "-", input=idx(frames)).out
    piped = kenyon("read", "-", input=frames.tobytes())
    assert piped.out == wanted and "read as raw grey frames of 28x28" in piped.err
    (tmp_path / "frames").write_bytes(frames.tobytes())
    with (tmp_path / "frames").open("rb") as file:
        assert kenyon("read", "-", stdin=file).out == wanted
    for dark_on_light in (255 - frames, 200 - frames // 2):
        lines = kenyon("read", "-", input=dark_on_light.tobytes()).out.splitlines()
        assert [line.split("\t")[2] for line in lines] == list("2035")
    assert "cut off" in kenyon("read", "-", input=frames.tobytes()[:-1], status=1).err
    assert "not an IDX" in kenyon("read", "-", input=bytes(range(0, 224, 14)) * 49, status=1).err


def test_raw_frames_and_their_misuse():
    frames = shapes(700)[0].astype(np.uint8)
    frames[0, 0, :2] = 0x1F, 0x8B  # as gzip starts
    frames[1] = 0
    wanted = kenyon("read", "-", "--skip", 1, input=idx(frames)).out
    source = ("read", "-", "--raw-size", "28x28")
    assert kenyon(*source, "--skip", 1, input=frames.tobytes()).out == wanted
    for content in (bytes(9999), paper("2").tobytes()):
        assert "--raw-size" in kenyon("read", "-", input=content * 60, status=1).err
    assert "WIDTHxHEIGHT" in kenyon("read", "-", "--raw-size", "28", status=2).err
    assert "yuv420p" in kenyon(*source, "--raw-format", "cmyk", status=2).err
    assert "pixels" in kenyon("read", "-", "--raw-size", "60000x60000", status=1).err


def test_frames_of_another_size(model):
    small = write_set("small", *shapes(20, side=16))
    assert summarize("read", *small)["frames"] == 20
    assert summarize("learn", *small, "--model", model, "--normalise")["frames"] == 20


@pytest.mark.slow
def test_fifty_megapixels():
    large = paper("2035").resize((8660, 5774), Image.Resampling.BILINEAR)
    assert kenyon("read", "-", input=encoded(large, "JPEG")).out == "2035\n"


def test_sending_a_picture_to_a_server_with_the_bundled_model(start):
    save("a.png", paper("2035", "47"))
    server = start("serve", "--read-only", "--listen", "ipc://socket")
    assert kenyon("send", "a.png", "--connect", "ipc://socket").out == "2035\n47\n"
    assert "the bundled model" in interrupt(server)

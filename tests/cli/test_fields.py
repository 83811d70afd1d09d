"""Fields, forms, and the files that forms come in."""

import csv
import io
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from driver import PROGRAM, kenyon
from papers import FORM_FIELDS, encoded, form, paper, read_lines

PAGES = [("2035", "47"), ("0781", ""), ("4096", "-1.5")]


def needs_codec(name):
    return pytest.mark.skipif(
        not (PROGRAM.parent / f"libkenyon-{name}.so").exists(), reason=f"built without {name}"
    )


def table(*arguments, **options):
    out = kenyon("read", *arguments, "--format", "csv", **options).out
    return list(csv.DictReader(io.StringIO(out)))


def cells(*arguments, **options):
    return [(row["member"], row["score"]) for row in table(*arguments, *FORM_FIELDS, **options)]


def tiff(pages=PAGES, **options):
    first, *rest = (form(*page) for page in pages)
    return encoded(first, "TIFF", save_all=True, append_images=rest, **options)


def test_each_field_gives_one_reading_and_nothing_else_is_read():
    form("2035", "").save("a.png")
    assert kenyon("read", "a.png", *FORM_FIELDS).out == "member\t2035\nscore\t\n"
    lines = read_lines("a.png", "--readings", "--field", "m=150,100,300,80:##.##", *FORM_FIELDS[2:])
    assert [(e["field"], e["text"], e["value"]) for e in lines] == [
        ("m", "20.35", 20.35),
        ("score", "", None),
    ]
    x, y, width, height = lines[0]["box"]
    assert 170 < x < x + width < 310 and 110 < y < y + height < 170


def test_four_corners_undo_perspective_and_a_turn():
    # Each pixel (x, y) comes from (x, y) / (1 - x / 2000) of the form.
    leaning = form("2035", "").transform(
        (600, 800), Image.Transform.PERSPECTIVE, (1, 0, 0, 0, 1, 0, -1 / 2000, 0)
    )
    leaning.transpose(Image.Transpose.ROTATE_180).save("a.png")
    corners = [(150, 100), (450, 100), (450, 180), (150, 180)]
    numbers = [n for x, y in corners for n in (600 - x / (1 + x / 2000), 800 - y / (1 + x / 2000))]
    (line,) = read_lines("a.png", "--readings", "--field", "m=" + ",".join(map(str, numbers)))
    assert (line["text"], line["turn"]) == ("2035", 180)


@pytest.mark.parametrize(("angle", "scale"), [(3, 1), (-5, 0.7), (91, 1), (180, 1.5)])
def test_fields_follow_the_reference(angle, scale):
    form("", "").save("blank.png")
    page = form("2035", "47").rotate(
        angle, Image.Resampling.BICUBIC, expand=True, translate=(15, -10), fillcolor=245
    )
    page.resize((int(page.width * scale), int(page.height * scale))).save("a.png")
    assert cells("a.png", "--reference", "blank.png") == [("2035", "47")]


def test_a_page_that_cannot_be_placed_is_named_and_the_rest_is_read():
    Path("scans").mkdir()
    form("", "").save("blank.png")
    paper("1234", "567", size=(600, 800)).save("scans/a.png")
    form("2035", "47").save("scans/b.png")
    done = kenyon("read", "scans", *FORM_FIELDS, "--reference", "blank.png", status=1)
    assert re.search("a.png.*does not match the reference", done.err) and "2035" in done.out
    assert (
        "'f' reaches outside" in kenyon("read", "blank.png", "--field=f=500,0,300,50", status=1).err
    )


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ("f", "NAME=X"),
        ("f=1,2,30", "four corners"),
        ("=0,0,9,9", "name"),
        ("f=0,0,9,nan", "field"),
        ("f=0,0,50,50,50,0,0,50", "clockwise"),
        ("f=0,0,9,9:kg", "pattern"),
        ("member=0,0,9,9", "member"),
    ],
)
def test_a_bad_field_is_misuse(field, words):
    assert words in kenyon("read", "missing.png", *FORM_FIELDS, "--field", field, status=2).err


def test_names_stay_text_and_come_back():
    form("2035", "47").save("=a.png")
    fields = ("--field", '@SUM(1),"ä"=150,100,300,80')
    out = kenyon("read", "=a.png", *fields, "--format", "csv").out
    assert out == 'source,page,"\'@SUM(1),""ä""",unsure\n"\'=a.png",1,2035,\n'
    Path("t.csv").write_text(out)
    kenyon("learn", "=a.png", *fields, "--labels", "t.csv", "--from", "bundled", "--model", "m")


@needs_codec("tiff")
def test_a_tiffs_pages_are_rows_from_a_file_a_folder_or_a_pipe():
    Path("scans").mkdir()
    Path("scans/a.tif").write_bytes(tiff(compression="tiff_lzw"))
    assert [row["page"] for row in table("scans", *FORM_FIELDS)] == ["1", "2", "3"]
    assert cells("scans/a.tif") == cells("-", input=tiff()) == PAGES
    Path("cut.tif").write_bytes(tiff()[:-200000])
    done = kenyon("read", "cut.tif", *FORM_FIELDS, status=1)
    assert "cut.tif" in done.err and "4096" not in done.out


@pytest.mark.parametrize(
    "kind", [pytest.param(name, marks=needs_codec(name)) for name in ("tiff", "webp", "heif")]
)
def test_other_formats_are_upright_and_refused_if_cut(kind):
    page, exif = form("2035", "47"), Image.Exif()
    exif[0x112] = 6
    if kind != "heif":
        page.transpose(Image.Transpose.ROTATE_90).save("a", kind, exif=exif)
    elif shutil.which("heif-enc"):
        page.convert("RGB").save("a.png")
        subprocess.run(["heif-enc", "a.png", "-o", "a"], check=True, capture_output=True)
    else:
        pytest.skip("no heif-enc program")
    assert cells("a") == [("2035", "47")]
    Path("cut").write_bytes(Path("a").read_bytes()[:1500])
    assert "cut: " in kenyon("read", "cut", status=1).err


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="no pdftoppm program")
def test_the_command_for_a_pdf_works():
    name = "-it's $(touch x).pdf"
    form(*PAGES[0]).save(name, resolution=200, save_all=True, append_images=[form(*PAGES[1])])
    line = re.search("mkdir.*pages/page", kenyon("read", "--", name, status=1).err)[0]
    subprocess.run(["sh", "-c", line], check=True)
    assert cells("pages") == PAGES[:2] and not Path("x").exists()


def test_pages_in_a_pipe_are_not_voted_on():
    stream = b"".join(encoded(form(*page)) for page in [PAGES[0], *PAGES])
    assert cells("-", "--pages", input=stream) == [PAGES[0], *PAGES]


def test_an_edited_table_corrects_what_was_misread():
    Path("scans").mkdir()
    marked = form("0781", "")
    ImageDraw.Draw(marked).text((200, 250), "4F7", 40, font_size=50)
    marked.save("scans/a.png")
    form("2035", "12.50").save("scans/b.png")
    assert cells("scans")[0][1] != "457"
    rows = ["score;note;source;member", "457;x;scans/a.png;781", "12,5;;scans/b.png;?"]
    Path("t.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    learn = ("learn", "scans", *FORM_FIELDS, "--labels", "t.csv", "--from", "bundled", "--model")
    kenyon(*learn, "m")
    assert cells("scans", "--model", "m") == [("0781", "457"), ("2035", "12.50")]
    Path("t.csv").write_text("source,member\nscans/a.png,7.81E+15\n")
    assert "line 2" in kenyon(*learn, "other", status=1).err


def test_a_misplaced_point_is_no_dropped_zero():
    form("2035", "69.0").save("a.png")
    Path("t.csv").write_text("source,score\na.png,690\n")
    learn = ("learn", "a.png", *FORM_FIELDS, "--labels", "t.csv", "--from", "bundled")
    assert "690.0" not in kenyon(*learn, "--model", "m").err
    assert cells("a.png", "--model", "m") == [("2035", "690")]

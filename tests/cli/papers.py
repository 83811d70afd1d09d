"""Pictures of printed numbers on paper."""

import io
import json

from PIL import Image, ImageDraw, ImageFont

from driver import kenyon

FONT = ImageFont.load_default(70)


def paper(*rows, shift=0, size=(400, 240)):
    picture = Image.new("L", size, 225)
    draw = ImageDraw.Draw(picture)
    for y, row in enumerate(rows):
        for x, digit in enumerate(row):
            draw.text((40 + shift + 60 * x, 20 + 110 * y), digit, fill=30, font=FONT)
    return picture


FORM_FIELDS = ("--field", "member=150,100,300,80", "--field", "score=150,240,300,80")


def form(member, score):
    """A page with printed words and numbers, and the two ruled boxes of FORM_FIELDS."""
    picture = Image.new("L", (600, 800), 245)
    draw, small = ImageDraw.Draw(picture), ImageFont.load_default(26)
    draw.text((40, 30), "Skittles League, Sheet 12 of 2024", 20, small)
    for top, title, text in ((100, "Member", member), (240, "Score", score)):
        draw.text((30, top + 25), title, 20, small)
        draw.rectangle((150, top, 450, top + 80), outline=20, width=2)
        draw.text((180, top + 10), text, 40, ImageFont.load_default(50))
    lines = (
        "Hand this in by 9 o'clock",
        "Questions? Ring 555 0134",
        "Signed by both captains",
        "Keep a copy (rule 7b)",
    )
    for row, line in enumerate(lines):
        draw.text((40 + 50 * row, 400 + 95 * row), line, 20, small)
    return picture


def encoded(picture, kind="PNG", **options):
    out = io.BytesIO()
    picture.save(out, kind, **options)
    return out.getvalue()


def parse(done):
    return [json.loads(line) for line in done.out.splitlines()]


def read_lines(*arguments, **options):
    return parse(kenyon("read", *arguments, "--format", "jsonl", **options))


def numbers(lines):
    """The digits of each picture, by its number."""
    found = {}
    for line in lines:
        found[line["picture"]] = found.get(line["picture"], "") + line["answer"]
    return found


def printed_line(text, height=48, ink=30, ground=225):
    """With the font's own spacing, and a margin."""
    font = ImageFont.load_default(height)
    picture = Image.new("L", (int(font.getlength(text)) + 2 * height, 3 * height), ground)
    ImageDraw.Draw(picture).text((height, height), text, fill=ink, font=font)
    return picture


# Top, upper right, lower right, bottom, lower left, upper left and middle: two ends each.
SEGMENTS = ("0010", "1011", "1112", "0212", "0102", "0001", "0111")
LIT = dict(zip("0123456789-", b"\x3f\x06\x5b\x4f\x66\x6d\x7d\x07\x7f\x6f\x40", strict=True))


def display(text, height=80, unlit=190, other_forms=None):
    """Seven segments on a ground of 190. `other_forms` gives characters other segments."""
    width, stroke = height // 2, height // 9
    picture = Image.new("L", (height * (len(text) + 1), 2 * height), 190)
    draw, left, top = ImageDraw.Draw(picture), height // 2, height // 2
    for character in text:
        if character == ".":
            x, y = left - width // 3, top + height
            draw.ellipse(
                (x - stroke * 0.7, y - stroke * 0.7, x + stroke * 0.7, y + stroke * 0.7), 30
            )
            continue
        lit = (LIT | (other_forms or {})).get(character, 0)
        for bit, ends in enumerate(SEGMENTS):
            x0, y0, x1, y1 = (int(end) * width for end in ends)
            dx, dy = (stroke // 2 + 1, 0) if y0 == y1 else (0, stroke // 2 + 1)
            line = (left + x0 + dx, top + y0 + dy, left + x1 - dx, top + y1 - dy)
            draw.line(line, 30 if lit >> bit & 1 else unlit, stroke)
        left += width * 5 // 3
    return picture

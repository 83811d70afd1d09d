#!/usr/bin/env python3
"""Draws a scale's seven-segment display, as in display.png, for `kenyon read` to read."""

import argparse
import re

from PIL import Image, ImageDraw, ImageFilter

Point = tuple[float, float]

SIZE, FINER = (640, 240), 3  # drawn larger and then reduced, for smooth edges
WIDTH, HEIGHT, PITCH, THICKNESS, SLANT = 54, 104, 92, 13, 0.09
CASE, BEZEL, GLASS, INK = "#d9dcdf", "#30343a", "#b4c3a4", "#1d241c"

# Each segment's two ends, in widths and heights of a digit.
SEGMENTS = {
    "a": (0, 0, 1, 0),
    "b": (1, 0, 1, 0.5),
    "c": (1, 0.5, 1, 1),
    "d": (0, 1, 1, 1),
    "e": (0, 0.5, 0, 1),
    "f": (0, 0, 0, 0.5),
    "g": (0, 0.5, 1, 0.5),
}
LIT = ("abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg")


def outline(segment: str) -> list[Point]:
    """A bar with pointed ends, which stops just short of its neighbours."""
    left, top, right, bottom = SEGMENTS[segment]
    length, half = (right - left) * WIDTH + (bottom - top) * HEIGHT, THICKNESS / 2
    near, far = 1.5, length - 1.5
    bar = [(near, 0.0), (near + half, -half), (far - half, -half)]
    bar += [(far, 0.0), (far - half, half), (near + half, half)]
    if left == right:
        bar = [(across, along) for along, across in bar]
    return [(left * WIDTH + x, top * HEIGHT + y) for x, y in bar]


def draw(number: str) -> Image.Image:
    picture = Image.new("RGB", (SIZE[0] * FINER, SIZE[1] * FINER), CASE)
    pen = ImageDraw.Draw(picture)
    for margin, colour in ((14, BEZEL), (28, GLASS)):
        box = (margin, margin, SIZE[0] - margin, SIZE[1] - margin)
        pen.rounded_rectangle([FINER * edge for edge in box], 10 * FINER, colour)

    def fill(left: float, shape: list[Point]) -> None:
        top = (SIZE[1] - HEIGHT) / 2
        corners = [(left + x + SLANT * (HEIGHT - y), top + y) for x, y in shape]
        pen.polygon([(FINER * x, FINER * y) for x, y in corners], INK)

    digits = re.findall(r"(\d)(\.?)", number)
    for place, (digit, point) in enumerate(digits):
        left = SIZE[0] / 2 + (place - len(digits) / 2) * PITCH + 14
        for segment in LIT[int(digit)]:
            fill(left, outline(segment))
        if point:
            square = ((0, 0), (1, 0), (1, 1), (0, 1))
            fill(left + WIDTH + 13, [(12 * x, HEIGHT - 6 + 12 * y) for x, y in square])
    return picture.filter(ImageFilter.GaussianBlur(FINER / 2)).reduce(FINER)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("number", help="up to six digits, with or without a decimal point")
    parser.add_argument("picture", help="the file to write")
    given = parser.parse_args()
    if not re.fullmatch(r"\d+\.?\d*", given.number) or len(given.number.replace(".", "")) > 6:
        parser.error(f"{given.number!r} is not a number of up to six digits")
    draw(given.number).save(given.picture)


if __name__ == "__main__":
    main()

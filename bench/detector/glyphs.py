"""Draws the glyphs of fonts into the file that make_detector reads.

The file is gzipped. Each font has a byte for its style, and then a square for each of CHARACTERS.
"""

import argparse
import gzip
import re
import string
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

CHARACTERS = string.digits + string.ascii_uppercase + string.ascii_lowercase + "$%#&*+=/():?€£°@"
SIDE, BASELINE, DIGIT_HEIGHT = 64, 49, 36
PRINTED, HANDWRITTEN, SEGMENTED = range(3)
FONTS_A_PACKAGE = 10

HANDWRITING = re.compile(
    "comic|breip|dkg|bwht|humor|rufscript|kristi|dancing|ecolier|sjfonts|tomson"
    "|purisa|chilanka|kaushan|havana|leckerli|domestic|yusei|seto|klee|kiloji|nanumpen|nanumbrush",
    re.IGNORECASE,
)
# Symbols, initials and outlines, whose digits are not plain digits.
UNFIT = re.compile(
    "D050000L|StandardSymbols|Math|weather|DSEG14|SEGG|_[IK]\\.|Keyboard|Arrows|Icons|OCRB[EFSX]|Hair"
    "|flatline|progenisis|Swift|Wargames|Winks|El_Abogado|Balker|MarkedFool|Junkyard|It_wasn",
    re.IGNORECASE,
)


def font_files(folder: Path) -> Iterator[Path]:
    """An even choice from each package, so that large families do not crowd out the others."""
    for package in sorted(folder.iterdir()):
        files = sorted(
            path
            for path in package.rglob("*.[ot]tf")
            if not path.is_symlink() and not UNFIT.search(path.name)
        )
        share = 1 if "nanum" in package.name or "urw" in package.name else FONTS_A_PACKAGE
        yield from files[:: -(-len(files) // share) if share > 1 and files else 1]


def draw(font: ImageFont.FreeTypeFont, character: str) -> np.ndarray:
    left, _, right, _ = font.getbbox(character, anchor="ls")
    square = Image.new("L", (SIDE, SIDE))
    origin = ((SIDE - left - right) / 2, BASELINE)
    ImageDraw.Draw(square).text(origin, character, fill=255, font=font, anchor="ls")
    return np.asarray(square) > 96


def height_of(font: ImageFont.FreeTypeFont, character: str) -> float:
    _, top, _, bottom = font.getbbox(character, anchor="ls")
    return bottom - top


def draw_font(path: Path) -> bytes:
    """Nothing for a font without digits, or with old-style ones, whose 0 is an o."""
    style = HANDWRITTEN if HANDWRITING.search(str(path)) else PRINTED
    style = SEGMENTED if "DSEG" in path.name else style
    heights = [height_of(ImageFont.truetype(path, 100), digit) for digit in "012689"]
    if min(heights) <= (0.6 if style == HANDWRITTEN else 0.85) * max(heights):
        return b""
    font = ImageFont.truetype(path, round(100 * DIGIT_HEIGHT / max(heights)))
    missing = draw(font, "\U0010fffd")
    squares = np.stack([draw(font, character) for character in CHARACTERS])
    squares[(squares == missing).all(axis=(1, 2))] = False
    if not squares[:10].any(axis=(1, 2)).all():
        return b""
    return bytes([style]) + bytes(squares * np.uint8(255))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fonts", type=Path, help="a folder with a subfolder for each package")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    with gzip.open(arguments.output, "wb", compresslevel=6) as output:
        for path in font_files(arguments.fonts):
            output.write(draw_font(path))


if __name__ == "__main__":
    main()

"""Frames of 100 characters in the installed fonts, each drawn with its own slant, turn and size."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

# No two differ only in size, as o and O do.
CHARACTERS = (
    "23456789ABCDEFGHIJKLMNOPQRSTUVWXYZabdefghijkmnqrty#$%&*+=?@£¥§<>{}"
    "ΔΘΛΞΠΣΦΨΩαβγδζλμξπσБДЖЗИЙЛЦЧШЫЭЮЯб"
)
SIDE, BOX, CANVAS = 28, 20, 96


def draw(font: ImageFont.FreeTypeFont, character: str) -> Image.Image:
    picture = Image.new("L", (CANVAS, CANVAS))
    ImageDraw.Draw(picture).text((CANVAS / 2, CANVAS / 2), character, 255, font, anchor="mm")
    return picture


def complete_fonts(folder: Path) -> list[list[Image.Image]]:
    """The glyphs of each font that has them all."""
    found = []
    for path in sorted(folder.rglob("*.ttf")):
        font = ImageFont.truetype(path, CANVAS // 2)
        glyphs, missing = [draw(font, each) for each in CHARACTERS], draw(font, "\U0010fffd")
        if all(glyph.getbbox() and glyph != missing for glyph in glyphs):
            found.append(glyphs)
    if not found:
        raise SystemExit(f"{folder} has no font with Greek and Cyrillic: install fonts-dejavu")
    return found


def distort(glyph: Image.Image, chance: np.random.Generator) -> NDArray[np.uint8]:
    linear = np.eye(2) + chance.normal(0, 0.13, (2, 2))
    shift = (np.eye(2) - linear) @ (CANVAS / 2, CANVAS / 2)
    terms = np.column_stack([linear, shift]).ravel().tolist()
    glyph = glyph.transform(glyph.size, Image.Transform.AFFINE, terms, Image.Resampling.BILINEAR)
    glyph = glyph.crop(glyph.getbbox())
    scale = BOX * chance.uniform(0.85, 1.1) / max(glyph.size)
    width, height = (max(round(side * scale), 1) for side in glyph.size)
    frame = Image.new("L", (SIDE, SIDE))
    frame.paste(glyph.resize((width, height)), ((SIDE - width) // 2, (SIDE - height) // 2))
    return np.asarray(frame)


def glyph_frames(
    folder: Path, count: int, seed: int
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    fonts, chance = complete_fonts(folder), np.random.default_rng(seed)
    labels = chance.integers(0, len(CHARACTERS), count)
    drawn = [distort(fonts[chance.integers(len(fonts))][label], chance) for label in labels]
    return np.stack(drawn), labels

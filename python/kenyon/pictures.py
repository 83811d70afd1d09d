"""Finds the digits in a picture, with the search that the command uses."""

import ctypes
import importlib
import os
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kenyon import _abi
from kenyon._handle import Handle
from kenyon._library import FilePath, assign, call, copied, encode, filled, library, whole_number
from kenyon.answers import Answers
from kenyon.errors import ArgumentError
from kenyon.frames import Bytes, Shape, array_settings, convert, numbers

Picture = FilePath | bytes | ArrayLike

_BOX: np.dtype[Any] = np.dtype(_abi.kn_box)
_HINT: np.dtype[Any] = np.dtype(_abi.kn_hint)
_LARGEST_FILE = 2 << 30


@dataclass(frozen=True, eq=False)
class Digits:
    """What was found in a picture, in reading order."""

    frames: Bytes
    boxes: NDArray[Any]  # records of x, y, width, height, and the row of writing

    def __len__(self) -> int:
        return len(self.frames)


@dataclass(frozen=True)
class Number:
    """A sequence of digits, with its sign and decimal point."""

    text: str
    value: float | None  # None if the text is no number
    confidence: float  # that every digit is right
    box: tuple[int, int, int, int]  # x, y, width, height
    row: int
    digits: range  # its places among the reading's frames, boxes and answers


@dataclass(frozen=True, eq=False, repr=False)
class Reading(Digits):
    answers: Answers
    numbers: tuple[Number, ...] = ()

    @property
    def text(self) -> str:
        """A line for each row of writing, with a space between its numbers."""
        rows = groupby(self.numbers, attrgetter("row"))
        return "\n".join(" ".join(number.text for number in row) for _, row in rows)

    def __repr__(self) -> str:
        return f"Reading({self.text!r})"


def _numbers(digits: "ctypes.Array[Any]", pattern: str | None) -> Iterator[Number]:
    found = _abi.kn_reading()
    arguments = digits, len(digits), None if pattern is None else encode(pattern)
    try:
        while call("kn_next_reading", *arguments, ctypes.byref(found)) == _abi.KN_OK:
            box, value = found.box, float(found.value) if found.value else None
            yield Number(
                found.text.decode(errors="replace"),
                value,
                found.confidence,
                (box.x, box.y, box.width, box.height),
                box.row,
                range(found.first, found.end),
            )
    finally:
        library().kn_reading_clear(ctypes.byref(found))


def reading_of(
    digits: Digits, hints: NDArray[Any], answers: Answers, pattern: str | None
) -> Reading:
    answered = (_abi.kn_answered_digit * len(digits))()
    for place, digit in enumerate(answered):
        digit.name = str(answers.names[place]).encode()
        digit.hint = _abi.kn_hint(*hints[place].item())
        digit.box = _abi.kn_box(*digits.boxes[place].item())
        digit.confidence = answers.confidence[place]
    return Reading(digits.frames, digits.boxes, answers, tuple(_numbers(answered, pattern)))


def _file_bytes(path: FilePath) -> bytes:
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > _LARGEST_FILE:
            raise ArgumentError(f"{path} is over 2 GiB, which is too much for one picture")
        return file.read()


def _pixels(picture: Any) -> NDArray[Any]:
    if hasattr(picture, "getexif"):
        picture = importlib.import_module("PIL.ImageOps").exif_transpose(picture)
    # As an array, a Pillow image with a palette would give its indexes.
    if getattr(picture, "mode", None) in ("P", "PA", "CMYK", "YCbCr", "HSV"):
        picture = picture.convert("RGBA")
    return numbers(picture, "a picture that is neither a path nor bytes")


def _make_grey(picture: Picture, settings: _abi.kn_array_settings, grey: _abi.kn_picture) -> None:
    if isinstance(picture, str | os.PathLike):
        data = _file_bytes(picture)
        call("kn_picture_decode", ctypes.byref(grey), data, len(data), os.fsencode(picture))
    elif isinstance(picture, bytes | bytearray):
        call("kn_picture_decode", ctypes.byref(grey), bytes(picture), len(picture), b"the picture")
    else:
        convert("kn_array_to_picture", _pixels(picture), settings, ctypes.byref(grey))


class Search:
    """One picture, and the library's working memory for it."""

    def __init__(
        self, picture: Picture, shape: Shape, bgr: bool, value_range: tuple[float, float] | None
    ) -> None:
        height, width = (
            whole_number("a frame's side", side, 1, _abi.KN_MAX_SIDE) for side in shape
        )
        settings = array_settings(value_range=value_range)
        settings.bgr = bool(bgr)
        decoded = _abi.kn_picture()
        weakref.finalize(self, library().kn_picture_clear, ctypes.byref(decoded))
        _make_grey(picture, settings, decoded)
        self._grey = _abi.kn_grey(decoded.pixels, decoded.width, decoded.height, decoded.width)
        self._shape = height, width
        self._handle = Handle("kn_search_open", "kn_search_close", width, height, forks=True)
        self._settings = filled(_abi.kn_search_settings, "kn_search_defaults")

    def use(self, detector: Handle | None, classes: int, pattern: str | None) -> None:
        self._detector = detector
        self._settings.detector = detector.address if detector else None
        assign(self._settings, {"pattern": pattern, "knows_symbols": classes > 10})

    def _call(self, name: str, *arguments: object) -> None:
        call(name, self._handle, ctypes.byref(self._grey), ctypes.byref(self._settings), *arguments)

    def _framed(self, framing: int) -> _abi.kn_search_result:
        result = _abi.kn_search_result()
        self._settings.framing = framing
        self._call("kn_search_picture", ctypes.byref(result))
        return result

    def _as_one_digit(self) -> _abi.kn_search_result:
        if (self._grey.height, self._grey.width) == self._shape:  # it may be a frame already
            result = self._framed(_abi.KN_FRAMING_LABELLED)
            if result.is_one_digit:
                return result
        return self._framed(_abi.KN_FRAMING_SINGLE)

    def find(self, single: bool) -> tuple[Digits, NDArray[Any]]:
        """The digits, and their hints."""
        result = self._as_one_digit() if single else self._framed(_abi.KN_FRAMING_AUTO)
        frames = copied(result.found.frames, result.found.count, np.dtype((np.uint8, self._shape)))
        count = 0 if single and len(frames) and frames.max() == frames.min() else len(frames)
        boxes = copied(result.found.boxes, count, _BOX)
        return Digits(frames[:count], boxes), copied(result.hints, count, _HINT)

    def teach(self, pipeline: Handle, text: str) -> None:
        hints = self.find(single=False)[1]
        self._settings.turn = int(hints["turn"][0]) if len(hints) else 0
        alignment = _abi.kn_alignment()
        self._call("kn_search_align", encode(text), None, ctypes.byref(alignment))
        call("kn_pipeline_teach_detector", pipeline, alignment.lessons, alignment.lesson_count)


def find_digits(
    picture: Picture,
    *,
    shape: Shape = (28, 28),
    single: bool = False,
    bgr: bool = False,
    value_range: tuple[float, float] | None = None,
) -> Digits:
    """Makes a frame of each digit in a photo, a scan or a drawing, with dark ink or light.

    It needs no model, so it finds only well separated digits: a model's read() does better. The
    picture is a PNG, JPEG, BMP or PNM file, its bytes, an array, or a Pillow image. `single` says
    that it is one cropped digit, and `bgr` that an array's colours are in OpenCV's order.
    `value_range` gives an array's values of black and white, if they are unusual.
    """
    return Search(picture, shape, bgr, value_range).find(single)[0]

"""Finds the digits in a picture, with the finder that the command uses."""

import ctypes
import importlib
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kenyon import _abi
from kenyon._handle import Handle
from kenyon._library import FilePath, call, copied, library, whole_number
from kenyon.answers import Answers
from kenyon.errors import ArgumentError
from kenyon.frames import Bytes, Shape, array_settings, convert, numbers

Picture = FilePath | bytes | ArrayLike

_BOX: np.dtype[Any] = np.dtype(_abi.kn_box)
_BLACK = 32
_LARGEST_FILE = 2 << 30


@dataclass(frozen=True, eq=False)
class Digits:
    """What was found in a picture, in reading order."""

    frames: Bytes
    boxes: NDArray[Any]  # records of x, y, width, height, and the row of writing

    def __len__(self) -> int:
        return len(self.frames)


@dataclass(frozen=True, eq=False, repr=False)
class Reading(Digits):
    answers: Answers

    @property
    def text(self) -> str:
        """A line for each row of writing."""
        rows = self.boxes["row"]
        return "\n".join("".join(self.answers.names[rows == row]) for row in np.unique(rows))

    def __repr__(self) -> str:
        return f"Reading({self.text!r})"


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


def _as_it_is(grey: _abi.kn_grey, shape: Shape) -> Bytes | None:
    """A picture that is a frame already: light on a black ground, as MNIST's are."""
    if (grey.height, grey.width) != shape:
        return None
    frames = copied(grey.pixels, 1, np.dtype((np.uint8, shape)))
    edge = np.concatenate([frames[0, [0, -1]].ravel(), frames[0, :, [0, -1]].ravel()])
    return frames if 3 * np.sum(edge <= _BLACK) >= len(edge) else None


def _search(grey: _abi.kn_grey, shape: Shape, single: bool) -> Digits:
    finder = Handle("kn_finder_open", "kn_finder_close", shape[1], shape[0], forks=True)
    is_cropped = (
        max(grey.width, grey.height) <= _abi.KN_MAX_SIDE and 4 * grey.width <= 5 * grey.height
    )
    frames = _as_it_is(grey, shape)
    if frames is None and (single or is_cropped):
        frames = np.empty((1, *shape), np.uint8)
        call("kn_finder_normalise", finder, ctypes.byref(grey), frames.ctypes)
    if frames is not None:
        count = int(frames.max() > frames.min())
        return Digits(frames[:count], np.array([(0, 0, grey.width, grey.height, 0)] * count, _BOX))
    found = _abi.kn_found()
    call("kn_finder_find", finder, ctypes.byref(grey), ctypes.byref(found))
    frames = copied(found.frames, found.count, np.dtype((np.uint8, shape)))
    return Digits(frames, copied(found.boxes, found.count, _BOX))


def find_digits(
    picture: Picture,
    *,
    shape: Shape = (28, 28),
    single: bool = False,
    bgr: bool = False,
    value_range: tuple[float, float] | None = None,
) -> Digits:
    """Makes a frame of each digit in a photo, a scan or a drawing, with dark ink or light.

    The picture is a PNG, JPEG, BMP or PNM file, its bytes, an array, or a Pillow image. `single`
    says that it is one cropped digit, and `bgr` that an array's colours are in OpenCV's order.
    `value_range` gives an array's values of black and white, if they are unusual.
    """
    height, width = (whole_number("a frame's side", side, 1, _abi.KN_MAX_SIDE) for side in shape)
    settings = array_settings(value_range=value_range)
    settings.bgr = bool(bgr)
    grey = _abi.kn_picture()
    try:
        _make_grey(picture, settings, grey)
        whole = _abi.kn_grey(grey.pixels, grey.width, grey.height, grey.width)
        return _search(whole, (height, width), single)
    finally:
        library().kn_picture_clear(ctypes.byref(grey))

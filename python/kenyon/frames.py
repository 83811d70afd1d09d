"""Converts arrays to frames by the rules of docs/reference/sources.md."""

import ctypes
import math
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kenyon import _abi
from kenyon._device import DeviceArray, on_host
from kenyon._handle import Handle
from kenyon._library import call, choose, filled, warn
from kenyon.errors import ArgumentError

Bytes = NDArray[np.uint8]
Shape = tuple[int, int]
Ink = Literal["auto", "light", "dark"]

# For frames that the library has made, which need no more converting and no more warnings.
AS_THEY_ARE: dict[str, Any] = {"ink": "light", "value_range": (0, 255), "warns": False}

_PIECE_BYTES = 16 << 20  # what is converted at once
_CACHED_VALUES = 1 << 17  # what is scaled at once, so that each step finds it in the cache
_INKS = {"auto": _abi.KN_INK_AUTO, "light": _abi.KN_INK_LIGHT, "dark": _abi.KN_INK_DARK}
_TRANSPOSES = {
    None: _abi.KN_TRANSPOSE_WARN,
    True: _abi.KN_TRANSPOSE_YES,
    False: _abi.KN_TRANSPOSE_NO,
}


class Target(NamedTuple):
    """The properties of the receiving model that the conversion needs."""

    shape: Shape
    threshold: int
    ink: int

    @classmethod
    def of(cls, network: _abi.kn_network, ink: int) -> "Target":
        return cls((network.height, network.width), network.threshold, ink)


def numbers(given: ArrayLike, what: str) -> NDArray[Any]:
    array = np.asarray(on_host(given))
    if array.dtype.kind not in "buif":
        found = f"an array of {array.dtype}" if array.ndim else type(given).__name__
        raise TypeError(f"{what} must be an array of numbers, not {found}")
    return array if array.itemsize <= 8 else array.astype(np.float64)


def guess_shape(array: NDArray[Any]) -> Shape:
    """The height and width of many frames."""
    sides = [side for side in array.shape[1:] if side != 1]
    if len(sides) == 2:
        return sides[0], sides[1]
    if len(sides) == 1 and math.isqrt(sides[0]) ** 2 == sides[0]:
        return math.isqrt(sides[0]), math.isqrt(sides[0])
    raise ArgumentError(
        f"an array of shape {array.shape} does not determine a frame's size: "
        "give it the shape (count, height, width)"
    )


def to_bytes(pixels: ArrayLike, *, paper: ArrayLike, ink: ArrayLike) -> Bytes:
    """Maps the value `paper` to 0 and `ink` to 255, and clips what lies beyond.

    Either may hold a value for each pixel of a frame. Dark ink on white is paper=255, ink=0.
    """
    array, span = numbers(pixels, "pixels"), np.subtract(ink, paper, dtype=float)
    if not np.all(np.isfinite(span) & (span != 0)):
        raise ArgumentError("paper and ink must be finite, and must differ")
    if array.size and not math.isfinite(float(array.min()) + float(array.max())):
        raise ArgumentError("the pixels hold NaN or infinity")
    many = array if array.ndim > span.ndim else array[None]
    precision: np.dtype[Any] = np.result_type(array.dtype, np.float32)
    zero = np.asarray(paper, precision)
    gain = 255 / (np.asarray(ink, precision) - zero)
    result = np.empty(many.shape, np.uint8)
    step = max(1, _CACHED_VALUES // max(1, math.prod(many.shape[1:])))
    for first in range(0, len(many), step):
        values = np.multiply(many[first : first + step] - zero, gain, dtype=precision)
        result[first : first + step] = (values + 0.5).clip(0, 255)
    return result.reshape(array.shape)


def declare(
    settings: _abi.kn_array_settings | _abi.kn_source_settings,
    *,
    ink: Ink = "auto",
    transpose: bool | None = None,
    value_range: tuple[float, float] | None = None,
) -> None:
    """Applies the caller's description of the pixels to the settings."""
    settings.ink = choose("ink", ink, _INKS)
    settings.transpose = choose("transpose", transpose, _TRANSPOSES)
    if value_range is not None:
        if np.shape(value_range) != (2,) or not value_range[0] < value_range[1]:
            raise ArgumentError(
                f"value_range must be two numbers, the lower first, not {value_range!r}"
            )
        settings.value_low, settings.value_high = map(float, value_range)


def array_settings(**declared: Any) -> _abi.kn_array_settings:
    settings = filled(_abi.kn_array_settings, "kn_array_defaults")
    settings.spelling = _abi.KN_SPELL_KEYWORD
    declare(settings, **declared)
    return settings


def convert(
    name: str, array: NDArray[Any] | DeviceArray, settings: _abi.kn_array_settings, *rest: Any
) -> None:
    """Calls a function such as kn_array_to_frames on the array, without copying it."""
    rank = len(array.shape)
    sides = (ctypes.c_size_t * rank)(*array.shape)
    strides = (ctypes.c_ssize_t * rank)(*array.strides)
    described = _abi.kn_ndarray(
        array.address if isinstance(array, DeviceArray) else array.ctypes.data,
        array.dtype.str.encode(),
        rank,
        ctypes.addressof(sides),
        ctypes.addressof(strides),
    )
    call(name, ctypes.byref(described), ctypes.byref(settings), *rest)


class Frames:
    """A caller's array, checked whole and converted piece by piece.

    With `_workers` it is for a pipeline, and frames on a GPU that need no change stay `on_device`.
    """

    def __init__(
        self,
        given: ArrayLike,
        target: Target,
        _workers: Handle | None = None,
        *,
        warns: bool = True,
        **declared: Any,
    ) -> None:
        self._shape, self._workers = target.shape, _workers
        settings = self._settings = array_settings(**declared)
        settings.height, settings.width = target.shape
        settings.threshold, settings.model_ink = target.threshold, target.ink
        settings.workers = _workers.address if _workers else None
        found = DeviceArray.of(given) if _workers else None
        report = self._check_on_device(found) if found and 0 not in found.shape else None
        self.on_device = found if report and report.frames else None
        if not report or not self.on_device:
            report = self._check_on_host(numbers(found.download() if found else given, "frames"))
        self._count: int = report.count
        self.warning = report.warning.decode() if report.warning else None
        if warns and self.warning:
            warn(self.warning)

    def __len__(self) -> int:
        return self._count

    def _check_on_device(self, array: DeviceArray) -> _abi.kn_array_report:
        report = _abi.kn_array_report()
        outputs = array.stream, ctypes.byref(report), ctypes.sizeof(report)
        convert("kn_device_check_frames", array, self._settings, *outputs)
        return report

    def _check_on_host(self, array: NDArray[Any]) -> _abi.kn_array_report:
        if array.shape == (0,):
            array = array.reshape(0, math.prod(self._shape))
        report = self._convert(array, None)
        self._is_ready = bool(report.frames)
        self._array = array[None] if report.count != len(array) else array
        return report

    def _convert(self, array: NDArray[Any], room: int | None) -> _abi.kn_array_report:
        report = _abi.kn_array_report()
        outputs = room, ctypes.byref(report), ctypes.sizeof(report)
        convert("kn_array_to_frames", array, self._settings, *outputs)
        return report

    def _frames(self, part: NDArray[Any]) -> Bytes:
        if not self._is_ready:
            room = np.empty((len(part), *self._shape), np.uint8)
            if self._convert(part, room.ctypes.data).frames == room.ctypes.data:
                return room
        # Without a copy, since the library has found that the bytes lie as frames do.
        flat = np.lib.stride_tricks.as_strided(part, (part.size,), (1,), writeable=False)
        return flat.reshape(-1, *self._shape)

    def pieces(self, most: int | None = None) -> Iterator[tuple[int, Bytes]]:
        """Yields (index of the first frame, frames) for each piece."""
        step = most or (len(self) if self._is_ready else _PIECE_BYTES // math.prod(self._shape))
        for first in range(0, len(self), max(1, step)):
            yield first, self._frames(self._array[first : first + step])

"""Finds the C library, and calls it. ctypes releases the GIL for every call."""

import ctypes
import errno
import functools
import inspect
import operator
import os
import threading
import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from itertools import count, takewhile
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from kenyon import _abi, errors

SONAME = "libkenyon.so.0"
PACKAGE = Path(__file__).resolve().parent

# No call waits longer, since Python runs its signal handlers only between calls.
SLICE_MS = 100

FilePath = str | os.PathLike[str]
Result = TypeVar("Result")
Struct = TypeVar("Struct", bound=ctypes.Structure)

_ERRORS: dict[int, type[errors.Error]] = {
    _abi.KN_ERR_ARGUMENT: errors.ArgumentError,
    _abi.KN_ERR_LIMIT: errors.ArgumentError,
    _abi.KN_ERR_MEMORY: errors.OutOfMemoryError,
    _abi.KN_ERR_SYSTEM: errors.FileError,
    _abi.KN_ERR_FORMAT: errors.FormatError,
    _abi.KN_ERR_UNAVAILABLE: errors.UnavailableError,
    _abi.KN_ERR_DEVICE: errors.UnavailableError,
    _abi.KN_ERR_DEADLINE: errors.DeadlineError,
    _abi.KN_ERR_CONFLICT: errors.FileError,
}


def _locate() -> str:
    if named := os.environ.get("KENYON_LIBRARY"):
        return os.path.abspath(named)
    inside = PACKAGE / "lib" / SONAME
    return str(inside) if inside.exists() else SONAME


@functools.cache
def library() -> ctypes.CDLL:
    """Loads it at the first use, so that importing the package cannot fail."""
    path = _locate()
    try:
        loaded = ctypes.CDLL(path)
        for name, (result, *parameters) in _abi.FUNCTIONS.items():
            function = getattr(loaded, name)
            function.restype, function.argtypes = result, parameters
    except OSError as cause:
        raise errors.UnavailableError(
            f"cannot load Kenyon's library: {cause}. Install it, or set KENYON_LIBRARY to its path"
        ) from None
    except AttributeError as cause:
        raise errors.UnavailableError(
            f"{path} is older than this package, or is not Kenyon's library: {cause}"
        ) from None
    return loaded


def call(name: str, *arguments: object) -> int:
    """Calls a function that ends in a kn_error. Gives KN_OK, KN_AGAIN or KN_ENDED, or raises."""
    error = _abi.kn_error()
    status: int = getattr(library(), name)(*arguments, ctypes.byref(error))
    if status <= _abi.KN_ENDED:
        return status
    message = error.message.decode(errors="replace")
    if status == _abi.KN_ERR_SYSTEM and message.endswith(os.strerror(errno.ENOENT)):
        raise errors.MissingFileError(message)
    raise _ERRORS.get(status, errors.Error)(message)


def filled(kind: type[Struct], name: str, *owner: object) -> Struct:
    """A struct, as a function such as kn_source_defaults or kn_source_describe fills it."""
    struct = kind()
    getattr(library(), name)(*owner, ctypes.byref(struct), ctypes.sizeof(struct))
    return struct


def names(name_at: Callable[[Any, int], bytes | None], owner: object) -> tuple[str, ...]:
    """All that a function such as kn_model_class_name lists."""
    found = (name_at(owner, index) for index in count())
    return tuple(name.decode(errors="replace") for name in takewhile(bool, found) if name)


def copied(address: int | None, count: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Copies an array whose memory the library will reuse."""
    array = np.empty(count, dtype)
    if address and count:
        ctypes.memmove(array.ctypes.data, address, array.nbytes)
    return array


def in_background(
    work: Callable[[], Result], promised: Future[Result] | None = None
) -> Future[Result]:
    """Runs a blocking call on another thread, so that Ctrl-C still reaches the caller."""
    future: Future[Result] = promised or Future()

    def run() -> None:
        try:
            if future.set_running_or_notify_cancel():
                future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="kenyon", daemon=True).start()
    return future


def warn(message: str) -> None:
    """Issues a warning that is attributed to the caller's line outside the package."""
    frame, level = inspect.currentframe(), 1
    while frame and (
        frame.f_globals.get("__package__") == __package__
        or frame.f_globals.get("__name__") == "contextlib"
    ):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, errors.KenyonWarning, stacklevel=level)


def encode(text: FilePath) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise errors.ArgumentError(f"{text!r} holds a zero byte")
    return encoded


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= number <= most:
        raise errors.ArgumentError(f"{name} must be from {least} to {most}, not {number}")
    return number


def assign(struct: ctypes.Structure, values: Mapping[str, Any]) -> None:
    """Sets the fields whose values are not None. ctypes alone would wrap a number around."""
    kinds = {field[0]: field[1] for field in struct._fields_}
    for name, value in values.items():
        if value is None:
            continue
        if kinds[name] is ctypes.c_double:
            setattr(struct, name, value)
        elif kinds[name] is not ctypes.c_char_p:
            most = 256 ** ctypes.sizeof(kinds[name]) - 1
            setattr(struct, name, whole_number(name, value, 0, most))
        elif isinstance(value, str | os.PathLike):
            setattr(struct, name, encode(value))
        else:
            raise TypeError(f"{name} must be text, not {value!r}")


def choose(name: str, value: Any, choices: Mapping[Any, int]) -> int:
    if value not in choices:
        listed = ", ".join(map(repr, choices))
        raise errors.ArgumentError(f"{name} must be one of {listed}, not {value!r}")
    return choices[value]

"""From labels of any type to the names of classes."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kenyon import _abi
from kenyon._device import on_host
from kenyon._library import warn
from kenyon.errors import ArgumentError

_FEWEST_SORTED = 100


def name_of(label: object) -> str | None:
    """7, 7.0 and "7" are one class. None, NaN and pandas' NA are no label."""
    value = label.item() if isinstance(label, np.generic) else label
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    is_pandas_na = type(value).__name__ == "NAType"
    if value is None or is_pandas_na or (isinstance(value, float) and np.isnan(value)):
        return None
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, str | int):
        return str(value)
    raise ArgumentError(f"a label is a name or a whole number, not {value!r}")


def encode_name(name: str) -> bytes:
    """Checked here, so that a bad name is rejected before any other has become a class."""
    is_plain = not any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name)
    if not is_plain or not 0 < len(name.encode()) <= _abi.KN_MAX_NAME:
        raise ArgumentError(
            f"a class's name is 1 to {_abi.KN_MAX_NAME} bytes of UTF-8 without control "
            f"characters, not {name[:80]!r}"
        )
    return name.encode()


def _order(name: str) -> tuple[bool, int, str]:
    """The sort order of the library's sources: numbers first, ascending."""
    is_number = re.fullmatch(r"-?[0-9]{1,18}", name) is not None
    return not is_number, int(name) if is_number else 0, name


def one_each(given: Any, count: int, what: str) -> NDArray[Any]:
    # In a list of names, NumPy would turn a NaN into the name "nan".
    array = np.asarray(on_host(given), object if isinstance(given, list | tuple) else None)
    if array.shape in ((count,), (count, 1)) or (array.ndim == 0 and count == 1):
        return array.reshape(count)
    raise ArgumentError(f"{count} frames need {count} {what}, not an array of shape {array.shape}")


def _column_names(given: Any, count: int) -> NDArray[Any]:
    """A DataFrame's column names without a get_dummies prefix, or else the column indexes."""
    names: list[Any] = list(getattr(given, "columns", range(count)))
    prefix = str(names[0]).rpartition("_")[0] + "_"
    if all(str(name).startswith(prefix) for name in names):
        names = [name.removeprefix(prefix) for name in names]
    return np.array(names)


def _from_one_hot(given: Any, count: int) -> Any:
    """The labels that one-hot rows stand for. Other labels come back as they are."""
    if hasattr(given, "toarray"):  # a sparse matrix, as OneHotEncoder gives
        given = given.toarray()
    shape = np.shape(given) if hasattr(given, "shape") else np.asarray(given, object).shape
    if len(shape) != 2 or shape[0] != count or shape[1] < 2:
        return given
    rows = np.asarray(given)
    ones = rows == 1
    is_sound = (ones.sum(axis=1) == 1) & np.all(ones | (rows == 0), axis=1)
    if not is_sound.all():
        raise ArgumentError(
            f"labels of shape {shape} must be one-hot, but row {is_sound.argmin()} is not one 1 "
            "among zeros; for scores, take argmax(axis=1)"
        )
    return _column_names(given, shape[1])[ones.argmax(axis=1)]


@dataclass(frozen=True)
class Labels:
    names: tuple[str, ...]
    places: NDArray[np.int32]  # among the names, or KN_NO_LABEL

    @classmethod
    def of(cls, given: ArrayLike, count: int) -> "Labels":
        array = one_each(_from_one_hot(on_host(given), count), count, "labels")
        values, places = (
            (array, np.arange(count))
            if array.dtype == object
            else np.unique(array, return_inverse=True)
        )
        found = [name_of(value) for value in values]
        names = tuple(sorted({name for name in found if name is not None}, key=_order))
        place_of: dict[str | None, int] = {name: place for place, name in enumerate(names)}
        table = np.array([place_of.get(name, _abi.KN_NO_LABEL) for name in found], np.int32)
        return cls(names, table[places])

    def warn_if_sorted(self) -> None:
        """Labels are sorted if they change less than a quarter as often as they would by chance."""
        places = self.places[self.places >= 0]
        if len(places) < _FEWEST_SORTED:
            return
        counts = np.bincount(places)
        by_chance = np.sum(counts * (1 - counts / len(places)))
        if 4 * np.count_nonzero(np.diff(places)) < by_chance:
            warn("the frames are sorted by label, which teaches little: shuffle them")

    def encoded(self, known: tuple[str, ...] = ()) -> list[bytes]:
        """The names for C, if a model with the `known` classes has room for them."""
        total = len({*known, *self.names})
        if total > _abi.KN_MAX_CLASSES:
            raise ArgumentError(f"a model has at most {_abi.KN_MAX_CLASSES} classes, not {total}")
        return [encode_name(name) for name in self.names]

    def among(self, classes: tuple[str, ...]) -> NDArray[np.int32]:
        """Each label's index among the classes, or KN_NO_LABEL."""
        place_of = {name: place for place, name in enumerate(classes)}
        table = [place_of.get(name, _abi.KN_NO_LABEL) for name in self.names]
        return np.array([*table, _abi.KN_NO_LABEL], np.int32)[self.places]

"""The network's answers, and the outcomes of rewards."""

import enum
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kenyon import _abi
from kenyon._labels import Labels
from kenyon.frames import Bytes

ANSWER: np.dtype[Any] = np.dtype(_abi.kn_answer)


class Outcome(enum.IntEnum):
    """Whether a reward was learned and, if not, why."""

    LEARNED = _abi.KN_LEARNED
    DUPLICATE = _abi.KN_DUPLICATE
    EXPIRED = _abi.KN_EXPIRED
    UNKNOWN = _abi.KN_UNKNOWN


@dataclass(frozen=True, eq=False, repr=False)
class Answers:
    """One answer for each frame. Indexing with an integer, a slice or a mask gives Answers."""

    records: NDArray[Any]
    classes: tuple[str, ...]
    run: int  # with its sequence, this names a frame in a reward
    frames: Bytes | None = None  # only for a judge that asked for them

    @cached_property
    def names(self) -> NDArray[np.str_]:
        return np.array(self.classes, np.str_)[self.class_index]

    @property
    def class_index(self) -> NDArray[np.uint32]:
        return self.records["class_index"]

    @property
    def confidence(self) -> NDArray[np.float32]:
        """The estimated chance of being right, calibrated for the bundled model. 0 for a tie."""
        return self.records["confidence"]

    @property
    def sequence(self) -> NDArray[np.uint64]:
        return self.records["sequence"]

    @property
    def tags(self) -> NDArray[np.uint64]:
        """The sender's own numbers: by default, each frame's index in its call."""
        return self.records["tag"]

    def match(self, labels: ArrayLike) -> NDArray[np.bool_]:
        """Which answers are right. Unlike `names == labels`, this treats 7 and "7" as equal."""
        truth = Labels.of(labels, len(self)).among(self.classes)
        return np.asarray(self.class_index == truth)

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, picked: int | slice | ArrayLike) -> "Answers":
        index: Any = [picked] if isinstance(picked, int | np.integer) else picked
        frames = None if self.frames is None else self.frames[index]
        return replace(self, records=self.records[index], frames=frames)

    def __repr__(self) -> str:
        return f"Answers({np.array2string(self.names, threshold=20)})"

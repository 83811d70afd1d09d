"""All that follows from being able to answer frames, here or on a server."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kenyon._handle import Closable
from kenyon.answers import Answers
from kenyon.errors import ArgumentError
from kenyon.frames import AS_THEY_ARE, Shape, Target
from kenyon.pictures import Picture, Reading, find_digits
from kenyon.source import Batch, Paths, Source

# As in the command: from here on, `pen` draws digits that no model has learned from.
_UNSEEN_SEQUENCE = 1 << 62


class Reader(Closable, ABC):
    @abstractmethod
    def _target(self) -> Target: ...

    @property
    def shape(self) -> Shape:
        """A frame's height and width."""
        return self._target().shape

    @abstractmethod
    def answer(self, frames: ArrayLike, **declared: Any) -> Answers:
        """Answers frames of the shape (count, height, width) or (count, pixels), or one frame.

        Wherever frames are taken, `ink`, `transpose` and `value_range` may say what they are like.
        """

    def predict(self, frames: ArrayLike, **declared: Any) -> NDArray[np.str_]:
        """The name of each frame's class. Names are strings, those of digits too."""
        return self.answer(frames, **declared).names

    def score(self, frames: ArrayLike, labels: ArrayLike, **declared: Any) -> float:
        """The share of the answers that are right."""
        answers = self.answer(frames, **declared)
        if not len(answers):
            raise ArgumentError("a score needs at least one frame")
        return float(answers.match(labels).mean())

    def read(
        self,
        picture: Picture,
        *,
        single: bool = False,
        bgr: bool = False,
        value_range: tuple[float, float] | None = None,
    ) -> Reading:
        """Finds the digits in a picture, as find_digits does, and answers them."""
        digits = find_digits(
            picture, shape=self.shape, single=single, bgr=bgr, value_range=value_range
        )
        return Reading(digits.frames, digits.boxes, self.answer(digits.frames, **AS_THEY_ARE))

    def stream(
        self, source: Source | Paths, labels: Paths | None = None, **settings: Any
    ) -> Iterator[tuple[Batch, Answers]]:
        """Each batch of a source with its answers. The arguments are a Source, or those for one."""
        if not isinstance(source, Source):
            target = self._target()
            settings = {"shape": target.shape, "sequence": _UNSEEN_SEQUENCE, **settings}
            source, is_fitted = Source(source, labels, _target=target, **settings), True
        elif labels is not None or settings:
            raise ArgumentError("labels and settings go to the Source, as it is opened")
        else:
            is_fitted = source._declares_ink
        # A source that was opened without the model leaves the ink to it.
        declared = AS_THEY_ARE if is_fitted else AS_THEY_ARE | {"ink": "auto"}
        return ((batch, self.answer(batch.frames, **declared)) for batch in source)

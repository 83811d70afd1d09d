"""The inference methods that a local model and a server's client share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kenyon._handle import Closable, Handle
from kenyon.answers import Answers
from kenyon.errors import ArgumentError
from kenyon.frames import AS_THEY_ARE, Bytes, Shape, Target
from kenyon.pictures import Picture, Reading, Search, reading_of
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
        """Classifies frames of shape (count, height, width) or (count, pixels), or one frame.

        Every method that takes frames also takes `ink`, `transpose` and `value_range`, which
        describe their pixels.
        """

    def _detector(self) -> tuple[Handle | None, int]:
        """The detector, or None to search with the finder, and the number of classes."""
        return None, 0

    def _answer_hinted(self, frames: Bytes, hints: NDArray[Any]) -> Answers:
        return self.answer(frames, **AS_THEY_ARE)

    def predict(self, frames: ArrayLike, **declared: Any) -> NDArray[np.str_]:
        """The name of each frame's class. Names are always strings, even for digits."""
        return self.answer(frames, **declared).names

    def score(self, frames: ArrayLike, labels: ArrayLike, **declared: Any) -> float:
        """The accuracy: the fraction of answers that match the labels."""
        answers = self.answer(frames, **declared)
        if not len(answers):
            raise ArgumentError("a score needs at least one frame")
        return float(answers.match(labels).mean())

    def read(
        self,
        picture: Picture,
        *,
        pattern: str | None = None,
        single: bool = False,
        bgr: bool = False,
        value_range: tuple[float, float] | None = None,
    ) -> Reading:
        """Reads the numbers in a picture or, with a pattern such as "###.##", its best match.

        The other arguments are those of find_digits.
        """
        search = Search(picture, self.shape, bgr, value_range)
        search.use(*self._detector(), pattern)
        digits, hints = search.find(single)
        return reading_of(digits, hints, self._answer_hinted(digits.frames, hints), pattern)

    def stream(
        self, source: Source | Paths, labels: Paths | None = None, **settings: Any
    ) -> Iterator[tuple[Batch, Answers]]:
        """Yields each batch of a source with its answers. Takes a Source, or its arguments."""
        if not isinstance(source, Source):
            target = self._target()
            settings = {"shape": target.shape, "sequence": _UNSEEN_SEQUENCE, **settings}
            source = Source(source, labels, _target=target, _search=self._detector(), **settings)
            return (
                (batch, self._answer_hinted(batch.frames, batch.origins["reserved"]))
                for batch in source
            )
        if labels is not None or settings:
            raise ArgumentError("give labels and settings to the Source when you open it")
        # A source that was opened without the model leaves the ink to it.
        declared = AS_THEY_ARE if source._declares_ink else AS_THEY_ARE | {"ink": "auto"}
        return ((batch, self.answer(batch.frames, **declared)) for batch in source)

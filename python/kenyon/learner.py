"""Live mode in this process."""

import ctypes
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kenyon import _abi
from kenyon._handle import Handle
from kenyon._library import call, encode, library
from kenyon._pipeline import Pipeline
from kenyon._reader import Reader
from kenyon._rewards import rewards_for
from kenyon.answers import Answers, Outcome
from kenyon.errors import ArgumentError, BlockedError, ClosedError
from kenyon.frames import AS_THEY_ARE, Bytes, Target

if TYPE_CHECKING:
    from kenyon.model import Model

_FIRST_JUDGE_BIT = 16


def _judge_info(pipeline: Pipeline, number: int) -> _abi.kn_judge_info:
    """Past the last judge it has no name."""
    info = _abi.kn_judge_info()
    room = ctypes.byref(info), ctypes.sizeof(info)
    library().kn_pipeline_judge_info(pipeline.handle, number, *room)
    return info


def _judges_of(pipeline: Pipeline) -> Iterator[_abi.kn_judge_info]:
    for number in count():
        if (info := _judge_info(pipeline, number)).name is None:
            return
        yield info


class Learner(Reader):
    """Live mode, from Model.live(): rewards may come late, out of order, or never."""

    def __init__(self, model: "Model", run: int) -> None:
        self.model, self._run = model, run
        self._graders: dict[str | None, _abi.kn_grader] = defaultdict(_abi.kn_grader)

    @contextmanager
    def _pipeline(self) -> Iterator[Pipeline]:
        with self.model._turn():
            pipeline = self.model._live
            if not pipeline or pipeline.run != self._run:
                raise ClosedError("the learner is closed, or was opened before a fork")
            call("kn_pipeline_give_defaults", pipeline.handle)
            yield pipeline
            pipeline.tell_warning()

    def _target(self) -> Target:
        return self.model._target()

    def answer(self, frames: ArrayLike, **declared: Any) -> Answers:
        checked = self.model._check(frames, declared)
        with self._pipeline() as pipeline:
            return pipeline.answer(checked)

    def _answer_hinted(self, frames: Bytes, hints: NDArray[Any]) -> Answers:
        checked = self.model._check(frames, AS_THEY_ARE)
        with self._pipeline() as pipeline:
            return pipeline.answer(checked, hints=hints)

    def _detector(self) -> tuple[Handle, int]:
        with self._pipeline() as pipeline:
            return pipeline.detector(), len(pipeline.classes)

    def reward(
        self,
        answers: Answers,
        right: ArrayLike | None = None,
        *,
        labels: ArrayLike | None = None,
        judge: str | None = None,
        **terms: Any,
    ) -> Bytes:
        """Rewards each answer as right or wrong, or with its true label. Returns the Outcomes.

        True or a number over 0 is right, and None or NaN is no opinion. A new label becomes a
        class, whatever the outcome. What is learned applies to every later answer. The options are:

        group=N       `right` has one verdict for each N answers in a row
        threshold=X   a number is right if it is over X
        costs=True    or if it is under X
        amend=True    it replaces the same judge's earlier verdict
        """
        rewards, named = rewards_for(answers, right, labels, self._graders[judge], **terms)
        number = ctypes.c_uint32()
        with self._pipeline() as pipeline:
            if answers.run != pipeline.run:
                return np.full(len(answers), Outcome.UNKNOWN, np.uint8)
            if judge is not None:
                call("kn_pipeline_judge", pipeline.handle, encode(judge), ctypes.byref(number))
            rewards["verdict"] |= np.uint32(number.value << _FIRST_JUDGE_BIT)
            if _judge_info(pipeline, number.value).is_blocked:
                raise BlockedError(f"the guard has blocked the judge {judge!r}: see trust()")
            if named:
                rewards["class_index"] = np.maximum(pipeline.add_classes(named), 0)
            return pipeline.offer(rewards)

    @property
    def judges(self) -> dict[str, dict[str, int]]:
        """Each judge's counts, and whether the guard has blocked it."""
        with self._pipeline() as pipeline:
            return {
                info.name.decode(): {
                    **dict(zip(("none", "right", "wrong", "labels"), info.verdicts, strict=True)),
                    "amended": info.amended,
                    "doubted": info.doubted,
                    "blocked": bool(info.is_blocked),
                }
                for info in _judges_of(pipeline)
            }

    def trust(self, judge: str) -> None:
        """Unblocks a judge that the guard has blocked."""
        known = list(self.judges)
        if judge not in known:
            raise ArgumentError(f"no judge is named {judge!r}")
        with self._pipeline() as pipeline:
            call("kn_pipeline_trust", pipeline.handle, known.index(judge))

    def restore(self, earlier: "Model") -> None:
        """Rolls back to a copy() of the model, or to a checkpoint of it."""
        with earlier._current() as handle:
            if earlier is self.model:
                return
            with self._pipeline() as pipeline:
                pipeline.restore(handle)

    def close(self) -> None:
        """Ends live mode. The model keeps all that was learned."""
        try:
            with self._pipeline() as pipeline:
                try:
                    pipeline.sync()
                finally:
                    self.model._live = None
        except ClosedError:
            pass

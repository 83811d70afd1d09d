"""A model in this process: inference, training, saving and pickling."""

import ctypes
import os
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kenyon import _abi, _network
from kenyon._handle import Handle, Turns, fork_lock, open_workers
from kenyon._labels import Labels, encode_name, name_of
from kenyon._library import FilePath, call, choose, encode, filled, library, names, whole_number
from kenyon._pipeline import OPTIONS, Pipeline, beside, pipeline_settings
from kenyon._reader import Reader
from kenyon._scores import Output, inspect
from kenyon.answers import Answers
from kenyon.errors import ArgumentError, ClosedError, Error
from kenyon.frames import AS_THEY_ARE, Bytes, Frames, Target
from kenyon.learner import Learner
from kenyon.pictures import Picture, Search

# A pipeline is tuned to the call that opened it, and serves later ones up to so many times as big.
_GROWTH = 16
_LONGEST_WAIT = 1000000

_DEFAULT_VERDICTS = {"none": _abi.KN_NONE, "right": _abi.KN_RIGHT, "wrong": _abi.KN_WRONG}
_GUARDS = {"warn": _abi.KN_GUARD_WARNS, "act": _abi.KN_GUARD_ACTS, "off": _abi.KN_GUARD_OFF}

__all__ = ["Learner", "Model", "checkpoints", "load"]


def _to_bytes(handle: Handle) -> bytes:
    room, size = np.empty(library().kn_model_max_bytes(handle), np.uint8), ctypes.c_size_t()
    call("kn_model_save_bytes", handle, room.ctypes, len(room), ctypes.byref(size))
    return room[: size.value].tobytes()


def _from_bytes(data: bytes) -> Handle:
    return Handle("kn_model_load_bytes", "kn_model_free", data, len(data), forks=True)


def _unpickle(data: bytes, options: dict[str, Any]) -> "Model":
    return Model.from_bytes(data, **options)


class Model(Reader):
    """A model, from load(), Model.create() or Model.from_bytes(). Threads may share it.

    Those functions take the pipeline's options. backend, schedule, kernels, output, threads, batch,
    depth and device affect only speed. lag, no_early, stored_frames, explore and reward_noise also
    change results.
    """

    def __init__(self, handle: Handle, options: dict[str, Any]) -> None:
        if unknown := [name for name in options if name not in OPTIONS]:
            raise TypeError(f"{unknown[0]!r} is not one of the options: {', '.join(OPTIONS)}")
        pipeline_settings(options)
        self._handle: Handle | None = handle
        self._options = options
        self._network = filled(_abi.kn_network, "kn_model_network", handle)
        ink = ctypes.c_uint32()
        call("kn_model_ink", handle, ctypes.byref(ink))
        self._ink = ink.value  # once, so that it does not change between calls that learn
        self._turns = Turns()
        self._pool: Handle | None = None
        self._idle: Pipeline | None = None  # kept from the last call, as opening one takes time
        self._live: Pipeline | None = None  # a Learner's
        self._learner: Callable[[], Learner | None] = lambda: None

    @classmethod
    def create(
        cls,
        frames: ArrayLike | None = None,
        classes: Iterable[object] | None = None,
        *,
        net: Literal["local", "paper", "edge"] = "local",
        **settings: Any,
    ) -> "Model":
        """Creates an untrained model, with cells fitted to `frames` or to synthetic digits.

        The classes are "0" to "9" unless they are given. The settings are the network's, such as
        cells and seed, the pipeline's options, and the frames' ink, transpose and value_range.
        """
        options = {name: settings.pop(name) for name in OPTIONS if name in settings}
        return cls(_network.create(frames, classes, net, settings), options)

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview, **options: Any) -> "Model":
        return cls(_from_bytes(memoryview(data).tobytes()), options)

    # --- What it holds ---

    def _target(self) -> Target:
        return Target.of(self._network, self._ink)

    @property
    def network(self) -> dict[str, int | float | str]:
        """The settings that were fixed when it was created."""
        return _network.described(self._network)

    @property
    def classes(self) -> tuple[str, ...]:
        with self._current() as handle:
            return names(library().kn_model_class_name, handle)

    @property
    def sequence(self) -> int:
        """How many frames it has learned from."""
        with self._current() as handle:
            return int(library().kn_model_sequence(handle))

    @property
    def hash(self) -> str:
        """The command's model_hash: a hash of the settings, cells, classes and weights."""
        with self._current() as handle:
            return f"{library().kn_model_hash(handle):016x}"

    @property
    def stored_frames(self) -> int:
        """The number of frames in its replay buffer, which is saved with the model."""
        with self._current() as handle:
            return int(library().kn_model_stored_frames(handle))

    def save(self, path: FilePath, *, keep_checkpoints: int = 0) -> None:
        """Replaces the file atomically: after a failure the old one is intact.

        If another writer holds the file, or has changed it since this model came from it, the model
        is saved beside it, and a FileError says where. Up to `keep_checkpoints` earlier versions of
        the file are kept, for checkpoints() and load(at=).
        """
        most = whole_number("keep_checkpoints", keep_checkpoints, 0, _abi.KN_MAX_CHECKPOINTS)
        with self._current() as handle:
            call("kn_checkpoint_keep", encode(path), most)
            call("kn_model_save", handle, encode(path))

    def to_bytes(self) -> bytes:
        """The model in its file format, for from_bytes()."""
        with self._current() as handle:
            return _to_bytes(handle)

    def copy(self) -> "Model":
        return _unpickle(self.to_bytes(), self._options)

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle, (self.to_bytes(), self._options)

    def __repr__(self) -> str:
        state = "closed" if self._handle is None else f"{self._network.cells} cells"
        return f"<kenyon.Model for {self.shape[1]}x{self.shape[0]} frames, {state}>"

    # --- Editing. With a live learner, earlier answers expire when a class goes or is renamed. ---

    @contextmanager
    def _editing(self) -> Iterator[Handle]:
        with self._current() as handle:
            self._idle = None
            if not self._live:
                with fork_lock:
                    yield handle
                return
            snapshot = self._live.snapshot()
            yield snapshot
            self._live.restore(snapshot)

    def remove_class(self, name: object) -> None:
        with self._editing() as handle:
            call("kn_model_remove_class", handle, encode_name(str(name_of(name))))

    def rename_class(self, name: object, new_name: object) -> None:
        with self._editing() as handle:
            both = (encode_name(str(name_of(each))) for each in (name, new_name))
            call("kn_model_rename_class", handle, *both)

    def strip_frames(self) -> None:
        """Drops the stored frames, so that its file holds no pictures."""
        with self._editing() as handle:
            library().kn_model_strip_frames(handle)

    def relearn(self) -> None:
        """Stops replaying and guarding the old labels. Use it when they have really changed."""
        with self._editing() as handle:
            library().kn_model_relearn(handle)
        if learner := self._live and self._learner():
            for judge in learner.judges:
                learner.trust(judge)

    # --- Scores ---

    def _inspect(self, frames: ArrayLike, declared: dict[str, Any], output: Output) -> NDArray[Any]:
        checked, pool = Frames(frames, self._target(), **declared), self._workers()
        settings = pipeline_settings({**self._options, "workers": pool.address})
        with self._current() as handle:
            classes = len(names(library().kn_model_class_name, handle))
            width = self._network.cells if output == "activity" else classes
            return inspect(handle, settings, checked, output, width)

    def decision_function(self, frames: ArrayLike, **declared: Any) -> NDArray[np.float32]:
        """Each frame's score for each of the classes. The highest is its answer."""
        return self._inspect(frames, declared, "scores")

    def predict_proba(self, frames: ArrayLike, **declared: Any) -> NDArray[np.float32]:
        """Each frame's probability for each of the classes. A row adds up to 1."""
        return self._inspect(frames, declared, "probabilities")

    def transform(self, frames: ArrayLike, **declared: Any) -> Bytes:
        """For each frame and Kenyon cell, 1 if it fires and otherwise 0."""
        return self._inspect(frames, declared, "activity")

    # --- Answering and learning ---

    def answer(self, frames: ArrayLike, **declared: Any) -> Answers:
        return self._answer(self._check(frames, declared), None)

    def _answer_hinted(self, frames: Bytes, hints: NDArray[Any]) -> Answers:
        return self._answer(self._check(frames, AS_THEY_ARE), hints)

    def _answer(self, frames: Frames, hints: NDArray[Any] | None) -> Answers:
        with self._current() as handle:
            if self._live:  # a learning pipeline needs its model to itself
                copy = self._open_for(_from_bytes(_to_bytes(handle)), frames)
                return copy.answer(frames, hints=hints)
            with self._pipeline(handle, frames, learn=False) as pipeline:
                return pipeline.answer(frames, hints=hints)

    def _detector(self) -> tuple[Handle, int]:
        settings = ctypes.byref(pipeline_settings(self._options))
        with self._current() as handle:
            own = Handle("kn_model_detector", "kn_detector_release", handle, settings, forks=True)
            return own, len(names(library().kn_model_class_name, handle))

    def teach(
        self,
        picture: Picture,
        text: str,
        *,
        pattern: str | None = None,
        bgr: bool = False,
        value_range: tuple[float, float] | None = None,
    ) -> None:
        """Learns that a picture shows `text`, such as "-12.5". The model must have a detector.

        A FormatError says why the text does not fit the picture; nothing is learned then.
        """
        search = Search(picture, self.shape, bgr, value_range)
        few = self._check(np.zeros((0, *self.shape), np.uint8), AS_THEY_ARE)
        with self._current() as handle:
            if self._live:
                self._live.teach(search, text, pattern)
                return
            with self._pipeline(handle, few, learn=True) as pipeline:
                pipeline.teach(search, text, pattern)
                pipeline.sync()

    def partial_fit(
        self, frames: ArrayLike, labels: ArrayLike, *, teach: bool = False, **declared: Any
    ) -> Answers:
        """Trains online: answers each frame, and learns from whether that matched its label.

        With `teach` it learns from the label itself. A new label becomes a class, and None teaches
        nothing. Returns the answers. After an error or Ctrl-C the model is as it was before the
        call.
        """
        checked = self._check(frames, declared)
        named = Labels.of(labels, len(checked))
        if not self._options.get("stored_frames"):
            named.warn_if_sorted()
        with self._current() as handle:
            self._refuse_second_learner()
            with self._pipeline(handle, checked, learn=True) as pipeline:
                answers = pipeline.answer(checked, named, teach)
                pipeline.sync()
        return answers

    def live(
        self,
        *,
        keep: int | None = None,
        default_reward: Literal["none", "right", "wrong"] | None = None,
        reward_wait: float = 10,
        guard: Literal["warn", "act", "off"] = "warn",
    ) -> Learner:
        """Starts live mode, where any of the newest `keep` answers (131,072) can be rewarded.

        An answer without a reward gets `default_reward` after `reward_wait` seconds. When a judge
        makes the model forget, the `guard` warns, or blocks it and rolls the model back.
        """
        mode: dict[str, object] = {"keep": keep, "guard": choose("guard", guard, _GUARDS)}
        if default_reward is not None:
            if not 0 <= reward_wait <= _LONGEST_WAIT:
                raise ArgumentError(f"reward_wait must be from 0 to {_LONGEST_WAIT} seconds")
            mode["default_verdict"] = choose("default_reward", default_reward, _DEFAULT_VERDICTS)
            mode["reward_wait_ms"] = max(round(reward_wait * 1000), 1)
        with self._current() as handle:
            self._refuse_second_learner()
            self._idle = None
            self._live = self._open(handle, self._options, learn=True, live=True, **mode)
            learner = Learner(self, self._live.run)
            self._learner = weakref.ref(learner)
            return learner

    def close(self) -> None:
        """Frees its memory and its threads now. A call that is running still finishes."""
        self._handle = self._idle = self._live = self._pool = None

    # --- Pipelines ---

    @contextmanager
    def _turn(self) -> Iterator[Handle]:
        with self._turns.take():
            handle = self._handle
            if handle is None:
                raise ClosedError("the model is closed")
            if (idle := self._idle) and idle.handle.is_inherited:
                self._idle = None
            if (live := self._live) and live.handle.is_inherited:
                self._live = None
            del idle, live
            yield handle

    @contextmanager
    def _current(self) -> Iterator[Handle]:
        """The model, with all that a Learner has been taught so far."""
        with self._turn() as handle:
            if live := self._live:
                live.sync()
                if not self._learner():
                    self._live = None
            del live
            yield handle

    def _refuse_second_learner(self) -> None:
        if self._live:
            raise Error("the model has a live learner: reward through it, or close it first")

    def _workers(self) -> Handle:
        pool = self._pool
        if not pool or pool.is_inherited:
            pool = open_workers(self._options.get("threads"))
            self._pool = pool if self._handle else None
        return pool

    def _check(self, frames: ArrayLike, declared: dict[str, Any]) -> Frames:
        return Frames(frames, self._target(), self._workers(), **declared)

    def _open(self, handle: Handle, options: dict[str, Any], **mode: object) -> Pipeline:
        pool = self._workers()
        return Pipeline(handle, {**options, "workers": pool.address, **mode})

    def _open_for(self, handle: Handle, frames: Frames, *, learn: bool = False) -> Pipeline:
        options = beside(frames, self._options)
        return self._open(handle, options, expected_frames=max(len(frames), 1), learn=learn)

    def _suits(self, settings: _abi.kn_pipeline_settings, frames: Frames, learn: bool) -> bool:
        device = beside(frames, self._options).get("device")
        return bool(
            settings.learn == learn
            and len(frames) <= _GROWTH * settings.expected_frames
            and device in (None, settings.device - 1)
        )

    @contextmanager
    def _pipeline(self, handle: Handle, frames: Frames, *, learn: bool) -> Iterator[Pipeline]:
        pipeline, self._idle = self._idle, None
        if not pipeline or not self._suits(pipeline.settings, frames, learn):
            pipeline = None
            pipeline = self._open_for(handle, frames, learn=learn)
        try:
            yield pipeline
        except BaseException:
            pipeline.handle.free()  # with what it has half learned; the traceback would keep it
            raise
        self._idle = pipeline if self._handle else None


def checkpoints(path: FilePath) -> list[datetime]:
    """The times of a model file's checkpoints, oldest first, and then that of the file itself."""
    times, count = (ctypes.c_double * (_abi.KN_MAX_CHECKPOINTS + 1))(), ctypes.c_size_t()
    call("kn_checkpoint_list", encode(path), times, ctypes.byref(count))
    return [datetime.fromtimestamp(round(time, 3), timezone.utc) for time in times[: count.value]]


def load(path: FilePath | None = None, *, at: datetime | None = None, **options: Any) -> Model:
    """Loads a model file or, without a path, a new copy of the bundled model.

    The names "bundled" and "bundled-0.1" load the built-in models, unless a file has that name.
    With `at`, it loads the file's newest checkpoint that is not later than that time.
    """
    if at is not None:
        if path is None:
            raise ArgumentError("at= needs the path of a model's file")
        place = encode(path), ctypes.byref(ctypes.c_double(at.timestamp()))
        return Model(Handle("kn_checkpoint_load", "kn_model_free", *place, forks=True), options)
    if path in ("bundled", "bundled-0.1") and not os.path.lexists(str(path)):
        name = str(path).encode()
        return Model(Handle("kn_model_load_builtin", "kn_model_free", name, forks=True), options)
    if path is None:
        return Model(Handle("kn_model_load_bundled", "kn_model_free", forks=True), options)
    return Model(Handle("kn_model_load", "kn_model_free", encode(path), forks=True), options)

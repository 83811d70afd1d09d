"""Frames from anything that the command reads: files, folders, video, cameras, pipes and `pen`."""

import ctypes
import logging
import os
import weakref
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from kenyon import _abi
from kenyon._handle import Closable, Handle, Turns, open_workers
from kenyon._library import (
    FilePath,
    assign,
    call,
    choose,
    encode,
    filled,
    in_background,
    library,
    names,
    warn,
    whole_number,
)
from kenyon.errors import ArgumentError, ClosedError
from kenyon.frames import Bytes, Ink, Shape, Target, declare

Paths = FilePath | Sequence[FilePath]

_ORIGIN: np.dtype[Any] = np.dtype(_abi.kn_origin)
_SHUFFLES = {
    False: _abi.KN_SHUFFLE_NEVER,
    True: _abi.KN_SHUFFLE_ALWAYS,
    "sorted": _abi.KN_SHUFFLE_SORTED,
}
_COLUMNS = {"auto": _abi.KN_COLUMN_AUTO, "first": _abi.KN_COLUMN_FIRST, "last": _abi.KN_COLUMN_LAST}
_TLS_CHECKS = {
    None: _abi.KN_TLS_WARN,
    True: _abi.KN_TLS_VERIFY,
    False: _abi.KN_TLS_NO_VERIFY,
}
_log = logging.getLogger("kenyon")


@dataclass(frozen=True, eq=False)
class Batch:
    frames: Bytes
    # Records of part, index and, for a digit in a picture: picture, x, y, width, height, row.
    origins: NDArray[Any]
    label_names: tuple[str, ...]

    @property
    def labels(self) -> NDArray[Any]:
        """Strings; or objects, with None for a frame that has no label."""
        places = self.origins["label"]
        known = self.label_names if np.all(places >= 0) else (*self.label_names, None)
        labels: NDArray[Any] = np.array(known)[places]
        return labels

    def __len__(self) -> int:
        return len(self.frames)


def _listed(paths: Paths) -> list[bytes]:
    if isinstance(paths, np.ndarray) and paths.dtype.kind in "buif":
        raise TypeError("a source is a path; give an array to predict() or partial_fit()")
    return [encode(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _parts(sources: Paths, labels: Paths | None) -> "ctypes.Array[_abi.kn_source_part]":
    label_files = deque(_listed(() if labels is None else labels))
    parts = [
        _abi.kn_source_part(name, label_files.popleft() if label_files and name != b"pen" else None)
        for name in _listed(sources)
    ]
    if not parts or label_files:
        raise ArgumentError("name at least one source, and one for each file of labels")
    return (_abi.kn_source_part * len(parts))(*parts)


def _open(
    parts: "ctypes.Array[Any]", settings: _abi.kn_source_settings, threads: int | None
) -> Handle:
    workers = open_workers(threads)  # which the source keeps
    settings.workers = workers.address
    arguments = parts, len(parts), ctypes.byref(settings)
    return Handle("kn_source_open", "kn_source_close", *arguments, needs=settings)


def _read(handle: Handle, shape: Shape, room: int, label_names: tuple[str, ...]) -> Batch | None:
    frames, origins = np.empty((room, *shape), np.uint8), np.empty(room, _ORIGIN)
    count = ctypes.c_size_t()
    status = call(
        "kn_source_read", handle, frames.ctypes, origins.ctypes, room, ctypes.byref(count)
    )
    if status == _abi.KN_ENDED:
        return None
    if count.value < room:  # a view would keep the whole buffer
        frames, origins = frames[: count.value].copy(), origins[: count.value].copy()
    return Batch(frames, origins, label_names)


def _interrupt(handle: Handle) -> None:
    if not handle.is_inherited:
        library().kn_source_interrupt(handle)


class Source(Closable):
    """An iterator over batches of frames. A pipe or a camera gives what has come so far.

    With a `shape`, frames of other sizes are fitted to it. The other settings are the command's
    options of the same names; `limit` is --frames, and `training` picks the training split of an
    .npz file or a folder. `tls_check` is True for --tls-verify and False for --no-tls-verify.
    """

    def __init__(
        self,
        sources: Paths,
        labels: Paths | None = None,
        *,
        batch: int = 8192,
        shape: Shape | None = None,
        limit: int | None = None,
        skip: int = 0,
        passes: int = 1,
        shuffle: bool | Literal["sorted"] = False,
        seed: int = 1,
        sequence: int = 0,
        augment: bool = False,
        normalise: bool = False,
        training: bool = False,
        array: str | None = None,
        label_column: Literal["auto", "first", "last"] = "auto",
        raw_shape: Shape | None = None,
        raw_format: str | None = None,
        pace: bool = False,
        ink: Ink = "auto",
        transpose: bool | None = None,
        value_range: tuple[float, float] | None = None,
        camera_width: int | None = None,
        camera_height: int | None = None,
        camera_format: str | None = None,
        camera_rate: float | str | None = None,
        tls_ca: FilePath | None = None,
        tls_check: bool | None = None,
        threads: int | None = None,
        _target: Target | None = None,
        _search: tuple[Handle | None, int] = (None, 0),
    ) -> None:
        self._room = whole_number("batch", batch, 1, 1 << 24)
        settings = filled(_abi.kn_source_settings, "kn_source_defaults")
        fitting = _abi.KN_NORMALISE_OTHER_SIZES if shape else _abi.KN_NORMALISE_NEVER
        assign(settings, {"limit": limit, "skip": skip, "passes": passes, "seed": seed})
        assign(settings, {"sequence": sequence, "augment": augment, "training": training})
        assign(settings, {"array": array, "raw_format": raw_format, "pace": pace})
        assign(settings, dict(zip(("height", "width"), shape or (None, None), strict=True)))
        assign(settings, dict(zip(("raw_height", "raw_width"), raw_shape or (0, 0), strict=True)))
        settings.normalise = _abi.KN_NORMALISE_ALWAYS if normalise else fitting
        settings.shuffle = choose("shuffle", shuffle, _SHUFFLES)
        settings.label_column = choose("label_column", label_column, _COLUMNS)
        assign(settings, {"camera_width": camera_width, "camera_height": camera_height})
        rate = None if camera_rate is None else str(camera_rate)
        assign(settings, {"camera_format": camera_format, "camera_rate": rate, "tls_ca": tls_ca})
        settings.tls_check = choose("tls_check", tls_check, _TLS_CHECKS)
        declare(settings, ink=ink, transpose=transpose, value_range=value_range)
        if _target:
            settings.threshold, settings.model_ink = _target.threshold, _target.ink
        detector, classes = _search
        settings.detector = detector.address if detector else None
        settings.knows_symbols = classes > 10
        self._declares_ink = ink != "auto"
        self._threads = threads
        self._start(_parts(sources, labels), settings)

    def _start(self, parts: "ctypes.Array[Any]", settings: _abi.kn_source_settings) -> None:
        notices: deque[tuple[int, bytes]] = deque()
        settings.on_notice = _abi.kn_notice_hook(lambda _, *notice: notices.append(notice))
        handle = in_background(partial(_open, parts, settings, self._threads)).result()
        self._handle: Handle | None = handle
        self._interrupt = weakref.finalize(self, _interrupt, handle)
        self._notices, self._turns = notices, Turns()
        self._has_begun = False
        self._pending: Future[Batch | None] | None = None
        info = filled(_abi.kn_source_info, "kn_source_describe", handle)
        self.shape: Shape = (info.height, info.width)
        self.count: int | None = info.frames if info.frames < _abi.KN_UNCOUNTED else None
        self.label_names = names(library().kn_source_label_name, handle)
        self._tell_notices()

    def _tell_notices(self) -> None:
        while self._notices:
            kind, message = self._notices.popleft()
            if kind == _abi.KN_NOTICE_CHOICE:
                _log.info("%s", os.fsdecode(message))
            else:
                warn(os.fsdecode(message))

    def _own_handle(self) -> Handle | None:
        handle = self._handle
        if handle and handle.is_inherited:
            raise ClosedError("a source does not survive a fork: open it in the child")
        return handle

    def _open_handle(self) -> Handle:
        if (handle := self._own_handle()) is None:
            raise ClosedError("the source is closed")
        return handle

    @property
    def dropped(self) -> int:
        """Pictures that a live source has dropped, since they came faster than they were read."""
        return int(filled(_abi.kn_source_info, "kn_source_describe", self._open_handle()).dropped)

    def name_of(self, origin: np.void) -> str:
        """The file, or the picture in a folder, that one of a batch's `origins` is from."""
        handle, record = self._open_handle(), np.array(origin, _ORIGIN)
        return os.fsdecode(library().kn_source_origin_name(handle, record.ctypes) or b"")

    def sample(self, count: int = 2048) -> Bytes:
        """The first frames that are not blank, for Model.create. Call it before the first batch."""
        frames = np.empty((whole_number("count", count, 1, 1 << 24), *self.shape), np.uint8)
        taken = ctypes.c_size_t()
        with self._turns.take():
            if self._has_begun:
                raise ArgumentError("a sample must be taken before the first batch")
            arguments = self._open_handle(), frames.ctypes, len(frames), ctypes.byref(taken)
            sampling = in_background(partial(call, "kn_source_sample", *arguments))
            try:
                sampling.result()
            except BaseException:
                self.close()
                raise
            self._tell_notices()
        return frames[: taken.value]

    def __iter__(self) -> "Source":
        self._open_handle()
        return self

    def __next__(self) -> Batch:
        with self._turns.take():
            if (handle := self._own_handle()) is None:
                raise StopIteration
            self._has_begun = True
            # A read that Ctrl-C left running is taken up again, so no frame is lost.
            pending = self._pending
            if not pending or pending.cancel():
                pending = self._pending = Future()
                in_background(
                    partial(_read, handle, self.shape, self._room, self.label_names), pending
                )
            pending.exception()
            self._tell_notices()
            self._pending = None
        batch = pending.result()
        if batch is None:
            raise StopIteration
        return batch

    def close(self) -> None:
        """Closes the source, from any thread. This ends a loop over it, even a blocked one."""
        self._interrupt()
        self._handle = None

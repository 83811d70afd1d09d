"""A pipeline on a model. Its owner ensures that one thread uses it at a time."""

import ctypes
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kenyon import _abi
from kenyon._handle import Handle, fork_lock
from kenyon._labels import Labels
from kenyon._library import SLICE_MS, assign, call, filled, library, names, warn, whole_number
from kenyon.answers import ANSWER, Answers
from kenyon.frames import Bytes, Frames
from kenyon.pictures import Search

OPTIONS = (
    "backend",
    "schedule",
    "kernels",
    "output",
    "threads",
    "batch",
    "depth",
    "lag",
    "no_early",
    "device",
    "stored_frames",
    "explore",
    "reward_noise",
)

_FEW_FRAMES = 4096
_FIRST_PROCESS = os.getpid()


def pipeline_settings(values: Mapping[str, Any]) -> _abi.kn_pipeline_settings:
    settings = filled(_abi.kn_pipeline_settings, "kn_pipeline_defaults")
    assign(settings, {**values, "device": None})
    if (device := values.get("device")) is not None:
        settings.device = 1 + whole_number("device", device, 0, _abi.KN_MAX_CARDS - 1)
    # "auto" would take longer over its measurements than the CPU over so few frames.
    choices = {settings.backend, settings.schedule, settings.kernels, settings.output}
    if 0 < settings.expected_frames <= _FEW_FRAMES and choices == {b"auto"} and device is None:
        settings.backend = b"cpu"
    # Lock-step uses OpenMP on the caller's thread, whose team is gone after a fork: libgomp would
    # wait for it for ever. The results are the same on any schedule.
    if settings.schedule == b"lockstep" and os.getpid() != _FIRST_PROCESS:
        settings.schedule = b"pipelined"
    call("kn_pipeline_check", ctypes.byref(settings))
    return settings


def beside(frames: Frames, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, with the GPU that holds the frames unless they name another place to run."""
    is_open = options.get("device") is None and options.get("backend") in (None, "auto", "cuda")
    if frames.on_device and is_open and options.get("kernels") not in ("avx2", "avx512"):
        return {**options, "device": frames.on_device.device - 1}
    return dict(options)


class Pipeline:
    def __init__(self, model: Handle, values: Mapping[str, Any]) -> None:
        self.settings = pipeline_settings(values)
        self.handle = Handle(
            "kn_pipeline_open", "kn_pipeline_close", model, ctypes.byref(self.settings), needs=model
        )
        first_id = ctypes.create_string_buffer(_abi.KN_ID_SIZE)
        library().kn_pipeline_id(self.handle, 0, first_id)
        self.run = int(first_id.value.partition(b"-")[0], 16)
        self.classes = names(library().kn_pipeline_class_name, self.handle)

    def add_classes(self, labels: Labels) -> NDArray[np.int32]:
        """Gives each label's class."""
        try:
            for name in labels.encoded(self.classes):
                if name.decode() not in self.classes:
                    call("kn_pipeline_class", self.handle, name, ctypes.byref(ctypes.c_uint32()))
        finally:
            self.classes = names(library().kn_pipeline_class_name, self.handle)
        return labels.among(self.classes)

    def answer(
        self,
        frames: Frames,
        labels: Labels | None = None,
        teach: bool = False,
        hints: NDArray[Any] | None = None,
    ) -> Answers:
        records = np.empty(len(frames), ANSWER)
        truth = None if labels is None else self.add_classes(labels)
        if array := frames.on_device:
            run = _abi.kn_frame_run(frames=array.address, on_device=True, stream=array.stream)
            self._run(run, records, truth, teach)
            return Answers(records, self.classes, self.run)
        for first, piece in frames.pieces():
            part = slice(first, first + len(piece))
            run = _abi.kn_frame_run(frames=piece.ctypes.data)
            own_hints = None if hints is None else np.ascontiguousarray(hints[part])
            run.hints = None if own_hints is None else own_hints.ctypes.data
            self._run(run, records[part], None if truth is None else truth[part], teach)
            if first:
                records["tag"][part] += np.uint64(first)
        return Answers(records, self.classes, self.run)

    def _run(
        self,
        run: _abi.kn_frame_run,
        records: NDArray[Any],
        truth: NDArray[np.int32] | None,
        teach: bool,
    ) -> None:
        run.size, run.count, run.teach = ctypes.sizeof(run), len(records), bool(teach)
        run.answers = records.ctypes.data
        run.classes = None if truth is None else truth.ctypes.data
        while call("kn_run_frames", self.handle, ctypes.byref(run), SLICE_MS) == _abi.KN_AGAIN:
            pass

    def detector(self) -> Handle:
        return Handle("kn_pipeline_detector", "kn_detector_release", self.handle, forks=True)

    def teach(self, search: Search, text: str, pattern: str | None) -> None:
        search.use(self.detector(), len(self.classes), pattern)
        search.teach(self.handle, text)

    def offer(self, rewards: NDArray[Any]) -> Bytes:
        outcomes = np.empty(len(rewards), np.uint8)
        call("kn_pipeline_offer", self.handle, rewards.ctypes, len(rewards), outcomes.ctypes)
        return outcomes

    def tell_warning(self) -> None:
        if warning := library().kn_pipeline_warning(self.handle):
            warn(warning.decode())

    def snapshot(self) -> Handle:
        return Handle("kn_pipeline_snapshot", "kn_model_free", self.handle, forks=True)

    def restore(self, model: Handle) -> None:
        call("kn_pipeline_restore", self.handle, model)
        self.classes = names(library().kn_pipeline_class_name, self.handle)

    def sync(self) -> None:
        with fork_lock:
            call("kn_pipeline_sync", self.handle)

"""The CNN's ONNX files in ONNX Runtime and OpenVINO, with all buffers bound beforehand."""

import importlib
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cnn_search import Digits, Variant
from paper_network import PIXELS

REQUESTS_PER_STREAM = 4  # so that no stream waits for Python


def import_quietly(name: str) -> Any:
    """Both runtimes would send telemetry, from the moment that they are imported."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    # OpenVINO's is in its converter, which it does without if that cannot be imported.
    modules: dict[str, Any] = sys.modules
    modules.setdefault("openvino.tools.ovc", None)
    return importlib.import_module(name)


def model_path(folder: Path, form: str, arithmetic: str) -> Path:
    return folder / f"{form}-{'int8' if 'int8' in arithmetic else 'fp32'}.onnx"


@dataclass(frozen=True)
class Job:
    lanes: Sequence[Sequence[Callable[[], object]]]  # for each thread of ours, a call a batch
    finish: Callable[[], NDArray[np.int64]]  # waits for the calls made, and gives their answers


def skip_requantizing(model: Any) -> None:
    """If the input's quantization only gives the pixels back, takes them as they are.

    OpenVINO is better off without this: it would run the first convolution in floats.
    """
    nodes = model.graph.node
    steps = [
        next(node for node in nodes if node.op_type == kind)
        for kind in ("Cast", "Div", "QuantizeLinear")
    ]
    cast, _, quantize = steps
    to_array = importlib.import_module("onnx.numpy_helper").to_array
    constants = {tensor.name: to_array(tensor) for tensor in model.graph.initializer}
    scale, zero = (constants[name] for name in quantize.input[1:])
    if zero == 0 and np.isclose(scale * 255, 1):
        for node in nodes:
            if quantize.output[0] in node.input:
                node.input[0] = cast.input[0]
        for step in steps:
            nodes.remove(step)


class OnnxRuntime:
    def __init__(self, folder: Path, digits: Digits, threads: int) -> None:
        self.library = import_quietly("onnxruntime")
        self.folder, self.digits, self.threads = folder, digits, threads
        self.arithmetics = ["fp32", "int8"]
        self.arrangements = ["one session", "a session a thread"] if threads > 1 else [""]

    def _session(self, variant: Variant, threads: int) -> Any:
        path = model_path(self.folder, variant.form, variant.arithmetic)
        model = importlib.import_module("onnx").load(path)
        if variant.arithmetic == "int8":
            skip_requantizing(model)
        options = self.library.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        options.add_free_dimension_override_by_name("batch", variant.batch)
        providers = ["CPUExecutionProvider"]
        return self.library.InferenceSession(model.SerializeToString(), options, providers)

    def job(self, variant: Variant) -> Job:
        count = self.threads if variant.arrangement == "a session a thread" else 1
        sessions = [self._session(variant, self.threads // count) for _ in range(count)]
        batches = self.digits.batches(variant.batch, count)
        answers = np.full(batches.shape[:2], -1, np.int64)
        wrap = self.library.OrtValue.ortvalue_from_numpy

        def call(session: Any, index: int) -> Callable[[], object]:
            binding, frames = session.io_binding(), wrap(batches[index])
            binding.bind_ortvalue_input("frames", frames)
            binding.bind_ortvalue_output("answers", wrap(answers[index]))
            # A binding holds only the frames' address, so the call has to keep them alive.
            return lambda: (session.run_with_iobinding(binding), frames)

        lanes = [
            [call(session, index) for index in range(lane, len(batches), count)]
            for lane, session in enumerate(sessions)
        ]
        return Job(lanes, lambda: answers)


class OpenVino:
    def __init__(self, folder: Path, digits: Digits, threads: int) -> None:
        self.library = import_quietly("openvino")
        self.folder, self.digits, self.threads = folder, digits, threads
        self.core = self.library.Core()
        self.arithmetics = ["fp32", "int8"]
        if "BF16" in self.core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
            self.arithmetics += ["bf16", "int8+bf16"]
        self.arrangements = ["a stream a thread" if threads > 1 else ""]

    def job(self, variant: Variant) -> Job:
        several = self.threads > 1
        model = self.core.read_model(model_path(self.folder, variant.form, variant.arithmetic))
        model.reshape([variant.batch, PIXELS])
        settings = {
            "PERFORMANCE_HINT": "THROUGHPUT" if several else "LATENCY",
            "NUM_STREAMS": str(self.threads),
            "INFERENCE_NUM_THREADS": self.threads,
            "ENABLE_HYPER_THREADING": True,
            "INFERENCE_PRECISION_HINT": "bf16" if "bf16" in variant.arithmetic else "f32",
        }
        compiled = self.core.compile_model(model, "CPU", settings)
        requests = []
        in_flight = self.threads * REQUESTS_PER_STREAM if several else 1
        for batch in self.digits.batches(variant.batch, in_flight):
            requests.append(compiled.create_infer_request())
            requests[-1].get_input_tensor().data[:] = batch

        def call(request: Any) -> None:
            if several:
                request.wait()
                request.start_async()
            else:
                request.infer(share_outputs=True)

        def finish() -> NDArray[np.int64]:
            for request in requests:
                request.wait()
            return np.stack([request.get_output_tensor().data for request in requests])

        return Job([[partial(call, request) for request in requests]], finish)


RUNTIMES: dict[str, type[OnnxRuntime | OpenVino]] = {
    "onnxruntime": OnnxRuntime,
    "openvino": OpenVino,
}

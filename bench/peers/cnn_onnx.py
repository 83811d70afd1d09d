"""The CNN as ONNX files, in floats and in int8."""

import logging
import warnings
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import torch

from cnn_readers import FORMS
from cnn_runtimes import import_quietly, model_path
from cnn_search import not_run
from paper_network import PIXELS, Frames

CALIBRATION_FRAMES = 2048
# The operators that only move data are listed so that values stay in int8 through them.
QUANTIZED = ["Conv", "Relu", "MaxPool", "Gemm", "Flatten", "Reshape", "Transpose"]


def export(reader: torch.nn.Module, path: Path) -> None:
    example = torch.zeros((2, PIXELS), dtype=torch.uint8)
    names = {"input_names": ["frames"], "output_names": ["answers"]}
    axes = {"frames": {0: "batch"}, "answers": {0: "batch"}}
    # The newer exporter needs another package, and takes seconds.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            reader, (example,), path, dynamo=False, opset_version=17, dynamic_axes=axes, **names
        )


def quantize(source: Path, target: Path, training: Frames) -> None:
    import_quietly("onnxruntime")
    from onnxruntime import quantization

    feeds = iter([{"frames": training[:CALIBRATION_FRAMES]}])
    logging.disable(logging.WARNING)  # It advises a pass that has nothing to fold here.
    try:
        quantization.quantize_static(
            source,
            target,
            SimpleNamespace(get_next=partial(next, feeds, None)),
            op_types_to_quantize=QUANTIZED,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            per_channel=True,
            # Without VNNI, products are summed in 16 bits, which 8-bit weights overflow.
            reduce_range=not torch.cpu._is_vnni_supported(),
        )
    finally:
        logging.disable(logging.NOTSET)


def write_models(network: torch.nn.Sequential, training: Frames, folder: Path) -> None:
    for form, reader in FORMS.items():
        floats = model_path(folder, form, "fp32")
        export(reader(network), floats)
        try:
            quantize(floats, model_path(folder, form, "int8"), training)
        except ImportError as error:
            not_run(f"quantizing, {form}", error)

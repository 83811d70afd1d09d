"""A model's scores and cell activity for frames."""

import ctypes
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from kenyon import _abi
from kenyon._handle import Handle
from kenyon._library import call
from kenyon.frames import Frames

Output = Literal["scores", "probabilities", "activity"]

_OUTPUTS = ("scores", "probabilities", "activity")  # in the order of kn_inspect
_AT_ONCE = 16384  # so that Ctrl-C gets through


def inspect(
    model: Handle, settings: _abi.kn_pipeline_settings, frames: Frames, output: Output, width: int
) -> NDArray[Any]:
    """`width` is the count of classes, or of cells for their activity."""
    is_bits = output == "activity"
    row_size = (width + 7) // 8 if is_bits else width
    rows: NDArray[Any] = np.empty((len(frames), row_size), np.uint8 if is_bits else np.float32)
    opening = "kn_inspector_open", "kn_inspector_close", model, ctypes.byref(settings)
    inspector = Handle(*opening, needs=model)
    for first, piece in frames.pieces(_AT_ONCE):
        places = [rows[first:].ctypes if each == output else None for each in _OUTPUTS]
        call("kn_inspect", inspector, piece.ctypes, len(piece), *places)
    return np.unpackbits(rows, axis=1, count=width, bitorder="little") if is_bits else rows

"""Makes a new model from settings and a sample of frames."""

import ctypes
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kenyon import _abi
from kenyon._handle import Handle
from kenyon._labels import Labels, name_of
from kenyon._library import call, encode, library, warn
from kenyon.errors import ArgumentError
from kenyon.frames import Bytes, Frames, Target, guess_shape, numbers

_NETS = {"local": _abi.KN_NET_LOCAL, "paper": _abi.KN_NET_PAPER, "edge": _abi.KN_NET_EDGE}
_DECLARED = ("ink", "transpose", "value_range")


def described(network: _abi.kn_network) -> dict[str, int | float | str]:
    """The settings, in the form that makes the same network again."""
    settings = {field[0]: getattr(network, field[0]) for field in network._fields_}
    del settings["size"], settings["reserved"]
    return settings | {name: list(_NETS)[settings[name]] for name in ("cell_kind", "rule")}


def _network(net: str, settings: Mapping[str, object]) -> _abi.kn_network:
    if net not in _NETS:
        raise ArgumentError(f"net must be 'local', 'paper' or 'edge', not {net!r}")
    network = _abi.kn_network()
    library().kn_network_defaults(ctypes.byref(network), ctypes.sizeof(network), _NETS[net])
    for name, value in settings.items():
        text = str(int(value) if isinstance(value, bool | np.bool_) else value)
        call("kn_network_set", ctypes.byref(network), encode(name.replace("_", "-")), encode(text))
    call("kn_network_check", ctypes.byref(network))
    return network


def _sample(frames: Frames, wanted: int) -> Bytes:
    """The first frames, as far as it takes to have `wanted` that are not blank."""
    taken: list[Bytes] = []
    for _, piece in frames.pieces(wanted):
        taken.append(piece[piece.max(axis=(1, 2)) > piece.min(axis=(1, 2))])
        if sum(map(len, taken)) >= wanted:
            break
    return np.concatenate(taken) if taken else np.empty(0, np.uint8)


def warn_if_table(frames: Bytes) -> None:
    if frames.ndim == 3 and library().kn_frames_look_like_table(
        frames.ctypes, len(frames), frames.shape[2], frames.shape[1]
    ):
        warn(
            "these frames look like a table of features, not pictures: neighbouring pixels are "
            "unrelated, so the network will learn little"
        )


def _class_names(classes: Iterable[object] | None) -> "ctypes.Array[ctypes.c_char_p]":
    given = [] if classes is None else [name_of(label) for label in classes]
    if classes is not None and (not given or None in given):
        raise ArgumentError("classes must be one or more names")
    names = Labels(tuple(map(str, given)), np.empty(0, np.int32)).encoded()
    return (ctypes.c_char_p * len(names))(*names)


def _without_colours(array: NDArray[Any]) -> NDArray[Any]:
    if array.ndim == 4 and 3 in (array.shape[1], array.shape[3]):
        return array[..., 0] if array.shape[3] == 3 else array[:, 0]
    return array


def create(
    frames: ArrayLike | None, classes: Iterable[object] | None, net: str, settings: dict[str, Any]
) -> Handle:
    array = numbers([] if frames is None else frames, "frames")
    declared = {name: settings.pop(name) for name in _DECLARED if name in settings}
    if frames is not None and not {"height", "width"} <= settings.keys():
        sides = ("width", "height") if declared.get("transpose") else ("height", "width")
        settings = dict(zip(sides, guess_shape(_without_colours(array)), strict=True)) | settings
    network = _network(net, settings)
    checked = Frames(array, Target.of(network, _abi.KN_INK_AUTO), warns=False, **declared)
    sample = _sample(checked, network.sample)
    if network.cell_kind == _abi.KN_NET_LOCAL:
        warn_if_table(sample)
    names = _class_names(classes)
    arguments = ctypes.byref(network), sample.ctypes, len(sample), names, len(names)
    return Handle("kn_model_create", "kn_model_free", *arguments, forks=True)

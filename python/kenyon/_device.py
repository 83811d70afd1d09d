"""Arrays in a GPU's memory, by DLPack or by __cuda_array_interface__."""

import ctypes
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kenyon._library import call

_CUDA_MEMORY = (2, 13)  # DLPack's kDLCUDA and kDLCUDAManaged
_KINDS = {0: "i", 1: "u", 2: "f", 6: "b"}  # by DLPack's type code
_DEFAULT_STREAM = 1  # cudaStreamLegacy


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


def _open_capsule(capsule: object) -> _DLTensor:
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    get_pointer = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    return _DLTensor.from_address(get_pointer(capsule, b"dltensor"))


def _c_strides(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    return tuple(itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@dataclass(frozen=True)
class DeviceArray:
    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    stream: int | None  # whose work must be done before it is read
    owner: object  # keeps the memory

    @classmethod
    def of(cls, given: Any) -> "DeviceArray | None":
        """None for anything that is not on a GPU."""
        if isinstance(given, np.ndarray):
            return None
        if hasattr(given, "__dlpack_device__"):
            return cls._of_dlpack(given) if given.__dlpack_device__()[0] in _CUDA_MEMORY else None
        interface = getattr(given, "__cuda_array_interface__", None)
        return cls._of_interface(interface, given) if interface else None

    @classmethod
    def _of_dlpack(cls, given: Any) -> "DeviceArray":
        # Its owner makes this stream wait for whichever one fills the array.
        capsule = given.__dlpack__(stream=_DEFAULT_STREAM)
        tensor = _open_capsule(capsule)
        if tensor.code not in _KINDS or tensor.lanes != 1 or tensor.bits % 8:
            raise TypeError(f"NumPy has no type like {given.dtype}: convert the array to uint8")
        dtype = np.dtype(f"{_KINDS[tensor.code]}{tensor.bits // 8}")
        shape = tuple(tensor.shape[: tensor.ndim])
        strides = _c_strides(shape, dtype.itemsize)
        if tensor.strides:
            strides = tuple(step * dtype.itemsize for step in tensor.strides[: tensor.ndim])
        address = (tensor.data or 0) + tensor.byte_offset
        return cls(address, dtype, shape, strides, _DEFAULT_STREAM, capsule)

    @classmethod
    def _of_interface(cls, interface: dict[str, Any], owner: object) -> "DeviceArray":
        dtype, shape = np.dtype(interface["typestr"]), tuple(interface["shape"])
        if interface.get("mask") is not None or dtype.kind not in _KINDS.values():
            raise TypeError("an array on a GPU must hold numbers, and have no mask")
        strides = tuple(interface.get("strides") or _c_strides(shape, dtype.itemsize))
        return cls(interface["data"][0], dtype, shape, strides, interface.get("stream"), owner)

    @property
    def device(self) -> int:
        """The GPU, encoded as for kn_pipeline_settings.device."""
        found = ctypes.c_uint64()
        call("kn_device_locate", self.address, ctypes.byref(found))
        return found.value

    def download(self) -> NDArray[Any]:
        """Copies the memory from its lowest element to its highest to the host."""
        if 0 in self.shape:
            return np.empty(self.shape, self.dtype)
        reaches = [(side - 1) * step for side, step in zip(self.shape, self.strides, strict=True)]
        before = -sum(reach for reach in reaches if reach < 0)
        room = np.empty(sum(map(abs, reaches)) + self.dtype.itemsize, np.uint8)
        call("kn_device_download", room.ctypes, self.address - before, room.size, self.stream)
        return np.ndarray(self.shape, self.dtype, room.data, before, self.strides)


def on_host(given: Any) -> Any:
    """Copies a GPU array to host memory, and returns anything else unchanged."""
    array = DeviceArray.of(given)
    return array.download() if array else given

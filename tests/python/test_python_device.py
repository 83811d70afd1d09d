"""Arrays in a GPU's memory get the answers that they get from the host."""

import numpy as np
import pytest

import kenyon
from kenyon._device import DeviceArray
from python_rig import SMALL


class ByInterface:
    """Has no DLPack, as Numba's arrays have none."""

    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


class Pretender:
    """A NumPy array's own DLPack capsule, under a GPU's name."""

    def __init__(self, array):
        self.array, self.dtype = array, array.dtype

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream):
        return self.array.__dlpack__()


@pytest.fixture
def gpu_torch(require_gpu):
    require_gpu()
    return pytest.importorskip("torch")


@pytest.fixture
def digits():
    return next(kenyon.Source("pen", limit=5000, batch=5000)).frames


@pytest.fixture
def downloads(monkeypatch):
    seen, download = [], DeviceArray.download
    monkeypatch.setattr(DeviceArray, "download", lambda self: seen.append(self) or download(self))
    return seen


def assert_same(got, wanted):
    for field in ("class_index", "confidence", "tags"):
        assert np.array_equal(getattr(got, field), getattr(wanted, field))


@pytest.mark.parametrize("dtype", ["uint8", "float32", "int16", "bool"])
def test_a_capsule_is_described_as_numpy_has_it(dtype):
    array = np.zeros((6, 28, 30), dtype)[1::2, :, 2:]
    found = DeviceArray.of(Pretender(array))
    assert (found.address, found.dtype) == (array.ctypes.data, array.dtype)
    assert (found.shape, found.strides) == (array.shape, array.strides)


def test_what_is_no_gpu_array_is_refused_by_name(bundled):
    with pytest.raises(TypeError, match="complex64"):
        bundled.answer(Pretender(np.zeros((1, 28, 28), np.complex64)))
    with pytest.raises(kenyon.Error, match=r"GPU|CUDA"):
        bundled.answer(Pretender(np.zeros((1, 28, 28), np.uint8)))
    with pytest.raises(kenyon.ArgumentError, match="cpu back end has no GPU"):
        kenyon.load(backend="cpu", device=0)


def test_gpu_bytes_are_read_in_place(gpu_torch, bundled, digits, downloads):
    cupy = pytest.importorskip("cupy")
    tensor, wanted = gpu_torch.tensor(digits, device="cuda"), bundled.answer(digits)
    forms = tensor, tensor[:, None], tensor.flatten(1), cupy.asarray(digits)
    for form in (*forms, ByInterface(tensor), ByInterface(forms[-1])):
        assert_same(bundled.answer(form), wanted)
    assert_same(bundled.answer(tensor[7]), bundled.answer(digits[7]))
    assert_same(bundled.answer(tensor[7:90]), bundled.answer(digits[7:90]))
    assert_same(kenyon.load(backend="cpu").answer(tensor), wanted)
    assert not downloads
    assert len(bundled.answer(tensor[:0])) == 0


def test_gpu_arrays_follow_the_rules_of_arrays(gpu_torch, bundled, digits):
    tensor = gpu_torch.tensor(digits, device="cuda")
    one_dark, one_faint = tensor.clone(), tensor.clone()
    one_dark[4321] = 255 - one_dark[4321]
    one_faint[4321] //= 32
    for form in (
        tensor / 255,
        (tensor / 255).half(),
        tensor > 99,
        tensor[::3],
        one_dark,
        one_faint,
    ):
        assert_same(bundled.answer(form), bundled.answer(form.cpu().numpy()))
    assert_same(bundled.answer(tensor.mT, transpose=True), bundled.answer(digits))
    with pytest.warns(kenyon.KenyonWarning, match="transposed"):
        bundled.answer(tensor.mT.contiguous())
    with pytest.raises(kenyon.ArgumentError, match="shape"):
        bundled.answer(tensor[:, 1:].contiguous())
    with pytest.raises(TypeError, match="bfloat16"):
        bundled.answer(tensor.bfloat16())


def test_gpu_work_on_another_stream_comes_first(gpu_torch, bundled, digits):
    source, wanted = gpu_torch.tensor(digits, device="cuda"), bundled.answer(digits)
    tensor = gpu_torch.zeros_like(source)
    bundled.answer(source)
    with gpu_torch.cuda.stream(gpu_torch.cuda.Stream()):
        gpu_torch.cuda._sleep(200_000_000)
        tensor.copy_(source)
        assert_same(bundled.answer(tensor), wanted)


def test_gpu_frames_and_labels_teach_the_same_model(gpu_torch, frames, labels):
    here, there = (kenyon.Model.create(frames, **SMALL) for _ in range(2))
    on_card = [gpu_torch.tensor(array, device="cuda") for array in (frames, labels)]
    assert_same(there.partial_fit(*on_card), here.partial_fit(frames, labels))
    assert there.hash == here.hash
    assert there.score(*on_card) == here.score(frames, labels)

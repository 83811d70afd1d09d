"""The peers compute what they claim to time, and bench/compare.py reports what was measured."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from driver import PROGRAM, shapes, write_set
from needs import import_peer
from paper_network import load_labels

COMPARE = Path(__file__).parents[2] / "bench/compare.py"

# cublasGemmEx for int8 alone: column-major, C = alpha op(A) op(B) + beta C.
MOCK_CUBLAS = """
int cublasCreate_v2(void **handle) { *handle = handle; return 0; }
int cublasGemmEx(void *handle, int op_a, int op_b, int m, int n, int k, const int *alpha,
                 const signed char *a, int a_type, int lda, const signed char *b, int b_type,
                 int ldb, const int *beta, int *c, int c_type, int ldc, int compute, int algo) {
    if (!handle || a_type != 3 || b_type != 3 || c_type != 10 || compute != 72 || algo != -1)
        return 15;
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++) {
            int sum = 0;
            for (int l = 0; l < k; l++)
                sum += a[op_a ? l + i * lda : i + l * lda] * b[op_b ? j + l * ldb : l + j * ldb];
            c[i + j * ldc] = *alpha * sum + *beta * c[i + j * ldc];
        }
    return 0;
}
"""


@pytest.fixture(scope="module")
def digits():
    frames, labels = shapes(600)
    return frames.reshape(-1, 784).astype(np.uint8), labels.astype(np.uint8)


def test_labels_must_match_their_frames():
    frames, labels = shapes(30, classes=11)
    images, _, path = write_set("a", frames, labels % 10)
    assert (load_labels(path, 30) == labels % 10).all()
    for bad, count in ((path, 29), (images, 30), (write_set("b", frames, labels)[2], 30)):
        with pytest.raises(ValueError, match=str(bad)):
            load_labels(bad, count)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")
@pytest.mark.peers
def test_the_cublas_call_gives_the_cells_drives(torch, digits):
    from cublas_paper import ARITHMETICS, Cublas, Products

    Path("mock.c").write_text(MOCK_CUBLAS)
    subprocess.run(["cc", "-shared", "-fPIC", "mock.c", "-o", "mock.so"], check=True)
    products = Products(Cublas(str(Path("mock.so").resolve())), digits[0], 48, "cpu")
    assert products.rate(ARITHMETICS[0], 32, 0) > 0
    with pytest.raises(ValueError, match="status 15"):
        products.rate(ARITHMETICS[1], 32, 0)
    products.exact[3, 5] += 1
    with pytest.raises(ValueError, match="product is wrong"):
        products.rate(ARITHMETICS[0], 32, 0)


@pytest.mark.slow
@pytest.mark.peers
def test_pytorch_reads_and_learns_frame_by_frame(torch, digits):
    from torch_graphs import FrameByFrame

    peer = FrameByFrame(digits[0], 1024, "cpu")
    assert peer.latency(False, 0)["p50_us"] > 0
    assert peer.learning(False, digits[1], 0)["accuracy"] > 0.8
    assert peer.learning(False, np.sort(digits[1])[np.arange(600) * 61 % 600], 0)["accuracy"] < 0.2
    peer.thresholds -= 3
    with pytest.raises(ValueError, match="is read as"):
        peer.latency(False, 0)


@pytest.mark.slow
@pytest.mark.peers
def test_vowpal_wabbits_mistakes_are_its_wrong_answers(digits):
    import_peer("vowpalwabbit")
    from vw_bandit import LOSSES, TUNED, Setting, Stream

    stream = Stream(*digits, Path())
    for setting in (TUNED[0], Setting("block pairs", losses=LOSSES[1])):
        mistakes, _ = stream.learn(setting, "--predictions", "answers")
        assert mistakes == (np.loadtxt("answers") - 1 != digits[1]).sum()


@pytest.mark.slow
def test_compare_judges_the_rows_that_it_ran():
    images, _, labels = write_set("a", *shapes(200))
    options = ["--kenyon", PROGRAM, "--seconds=0.01", "--frames=200", "--json=out.json"]
    command = [sys.executable, COMPARE, images, labels, *options]
    out = subprocess.check_output([*command, "--parts=cores"], text=True)
    report = json.loads(Path("out.json").read_text())
    scalar, tuned = report["rows"][-2:]
    ratio = tuned["frames_per_second"] / scalar["frames_per_second"]
    assert (tuned["backend"], tuned["threads"], scalar["backend"]) == ("cpu", 1, "scalar")
    assert report["lines"][-1]["value"] == pytest.approx(ratio)
    assert ("10 met" if ratio >= 10 else "10 MISSED") in out.splitlines()[-1]
    done = subprocess.run([*command, "--parts=read", "--schedule=soon"], capture_output=True)
    assert done.returncode == 1 and b"read: not measured" in done.stdout

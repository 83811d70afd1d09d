"""The peers compute what they claim to time, and bench/compare.py reports what was measured."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cnn_runtimes import import_quietly
from cnn_search import Digits, Search, Variant, result
from driver import PROGRAM, shapes, write_set
from needs import import_peer, lack
from paper_network import load_labels

COMPARE = Path(__file__).parents[2] / "bench/compare.py"
CNN = COMPARE.parent / "peers/cnn.py"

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


@pytest.fixture
def cnn(torch, digits):
    from cnn_network import train

    return train(*digits, epochs=12)


@pytest.fixture
def runtimes():
    try:
        for name in ("onnx", "onnxruntime", "openvino"):
            import_quietly(name)
    except ImportError as error:
        lack("peers", str(error))


@pytest.fixture(scope="module")
def unseen():
    """Exactly a fifth of the labels are wrong, so answers that are out of place would show."""
    frames, labels = shapes(150, seed=1)
    labels[-30:] = (labels[-30:] + 1) % 10
    return Digits(frames.reshape(-1, 784).astype(np.uint8), labels.astype(np.uint8))


def test_the_cnns_best_is_accurate_and_timed_at_full_length():
    accuracies = {"fp32": 0.9944, "int8": 0.9934, "int4": 0.9933}

    def measure(variant, seconds):
        rate = {"fp32": 1, "int8": 2, "int4": 3}[variant.arithmetic] * variant.batch
        luck = 1 if seconds == 5 else 2
        return {"frames_per_second": rate * luck, "accuracy": accuracies[variant.arithmetic]}

    variants = [Variant("mock", name, "plain", 10) for name in (*accuracies, "broken")]
    rows = Search(measure, 0.9944).run(variants, (5, 20), 1, 5)
    best = result(1, rows)
    assert (best["best"], best["frames_per_second"]) == ("mock int8, plain, batch 20", 40)
    assert [row["why"][:7] for row in rows if not row["counted"]] == ["not cou", "skipped"]
    with pytest.raises(ValueError, match="no variant"):
        result(1, Search(measure, 0.9999).run(variants, (), 1, 5))


def test_the_cnns_runtimes_are_imported_without_telemetry():
    Path("openvino/tools").mkdir(parents=True)
    Path("openvino/tools/ovc.py").write_text("raise SystemExit('sent')")
    optional = "try:\n from openvino.tools.ovc import convert_model\nexcept ImportError:\n pass"
    Path("openvino/__init__.py").write_text(optional)
    Path("onnxruntime.py").write_text(
        "import os; assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    )
    code = "from cnn_runtimes import import_quietly as i; i('onnxruntime'); i('openvino')"
    settings = {"PYTHONPATH": f"{Path.cwd()}:{CNN.parent}", "ORT_DISABLE_TELEMETRY": "0"}
    subprocess.run([sys.executable, "-c", code], env=os.environ | settings, check=True)


@pytest.mark.slow
@pytest.mark.peers
def test_every_form_of_the_cnn_gives_its_scores(torch):
    from cnn_network import pictures, untrained
    from cnn_readers import FORMS

    network = untrained().requires_grad_(False)
    frames = np.random.default_rng(0).integers(0, 256, (5, 784), np.uint8)
    for form in FORMS.values():
        for pool_first in (False, True):
            scores = form(network, pool_first).scores(torch.tensor(frames))
            torch.testing.assert_close(scores, network(pictures(frames)))


@pytest.mark.slow
@pytest.mark.peers
def test_the_cnns_gpu_code_answers_every_digit(torch, cnn, unseen, monkeypatch):
    from cnn_gpu import Graphs

    monkeypatch.setattr(torch, "compile", lambda reader, **_: reader)
    graphs = Graphs(cnn, unseen, "cpu")
    for form, batch in (("plain", 64), ("blocked", 160)):
        assert graphs.measure(Variant("pytorch", "fp16", form, batch), 0)["accuracy"] == 0.8


@pytest.mark.slow
@pytest.mark.peers
def test_the_cnn_answers_every_digit_of_a_file(torch, cnn, unseen, monkeypatch):
    from cnn_file import FileStream, measure

    monkeypatch.setattr(torch, "compile", lambda reader, **_: reader)
    images = write_set("a", unseen.frames.reshape(-1, 28, 28), unseen.labels)[0]
    runpy.run_path(COMPARE)["write_repeated"](Path(images), Path("long"), 400)
    stream = FileStream(cnn, Variant("pytorch", "fp16", "blocked", 7), Path("long"), "cpu")
    assert (stream.count, measure(stream, unseen, 0)["accuracy"]) == (450, 0.8)


@pytest.mark.slow
@pytest.mark.peers
def test_every_cpu_variant_of_the_cnn_answers_every_digit(cnn, runtimes, digits, unseen):
    from cnn_cpu import measure
    from cnn_onnx import write_models
    from cnn_runtimes import RUNTIMES

    write_models(cnn, digits[0], Path())
    assert b"QuantizeLinear" in Path("blocked-int8.onnx").read_bytes()
    for name, kind in RUNTIMES.items():
        runtime = kind(Path(), unseen, 2)
        for arithmetic in runtime.arithmetics:
            for form in ("plain", "blocked"):
                for arrangement in runtime.arrangements:
                    variant = Variant(name, arithmetic, form, 16, arrangement)
                    assert measure(runtime.job(variant), 16, unseen, 0)["accuracy"] == 0.8, variant


@pytest.mark.slow
@pytest.mark.peers
def test_the_cnn_peer_keeps_its_weights_and_skips_a_missing_runtime(torch, cnn, runtimes, unseen):
    from cnn_network import load, save

    save(cnn, Path("cnn.pt"))
    images, _, labels = write_set("a", unseen.frames.reshape(-1, 28, 28), unseen.labels)
    # Training on these would leave nothing of the accuracy.
    frames, truths = shapes(100)
    training = write_set("b", frames, (truths + 5) % 10)[::2]
    Path("onnxruntime.py").write_text("raise ImportError('not here')")
    command = [sys.executable, CNN, images, labels, "--train", *training, "--weights=cnn.pt"]
    command += ["--threads=1", "--seconds=0"]
    out = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(Path.cwd())})
    report = json.loads(out.splitlines()[-1])
    (one,) = report["results"]
    assert (report["accuracy"], one["accuracy"], one["threads"], one["cores"]) == (0.8, 0.8, 1, 1)
    assert one["best"].startswith("openvino") and "not here" in one["tried"][0]["why"]
    with pytest.raises(ValueError, match="does not hold"):
        load(images)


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

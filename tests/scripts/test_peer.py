"""The PyTorch and NumPy peer computes the network that it claims to time."""

import gzip
import json
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from paper_network import INK, Network, NumpyReader, load_frames

SCRIPT = Path(__file__).parents[2] / "bench/peers/torch_paper.py"
FRAMES = np.random.default_rng(2).integers(0, 256, (400, 784), np.uint8)
IDX = struct.pack(">4I", 0x803, len(FRAMES), 28, 28) + FRAMES.tobytes()


@pytest.fixture(scope="module")
def network():
    return Network(FRAMES, 2504)


def test_cells_fire_for_about_one_frame_in_twenty(network):
    inputs = np.hstack([FRAMES > INK, FRAMES <= INK]).astype(np.float32)
    firing = (inputs @ network.connections.astype(np.float32) > network.thresholds).mean(axis=0)
    assert firing.mean() == pytest.approx(0.05, abs=0.002)
    assert firing == pytest.approx(0.05, abs=0.025)


def test_folded_reader_gives_the_exact_answers(network):
    exact = network.exact_scores(FRAMES).argmax(axis=1)
    assert len(set(exact)) > 5
    assert (NumpyReader(network)(FRAMES) == exact).all()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_loads_frames(tmp_path, pack):
    (tmp_path / "images").write_bytes(pack(IDX))
    assert (load_frames(tmp_path / "images") == FRAMES).all()


@pytest.mark.parametrize(
    "data",
    [b"", IDX[:-1], gzip.compress(IDX)[:-20], b"\0\0\x08\x01" + IDX[4:]],
    ids=["empty", "cut off", "gzip cut off", "labels"],
)
def test_bad_file_is_named(tmp_path, data):
    (tmp_path / "bad.idx").write_bytes(data)
    with pytest.raises(ValueError, match=r"bad\.idx"):
        load_frames(tmp_path / "bad.idx")


@pytest.mark.peers
@pytest.mark.usefixtures("torch")
@pytest.mark.slow
def test_a_wrong_variant_gets_no_figure():
    from torch_trials import Trials, Variant

    trials = Trials(FRAMES, 512, "cpu", 1)
    trials.network.folded_thresholds += 1
    with pytest.raises(ValueError, match="is read as"):
        trials.rate(Variant("fp32", "eager", 64), 0)


@pytest.mark.peers
@pytest.mark.usefixtures("torch")
@pytest.mark.slow
def test_command_reports_its_best_variant(tmp_path):
    (tmp_path / "images").write_bytes(IDX)
    options = ["--cells=2504", "--batch=64", "--seconds=0", "--threads=1", "--only=tiled"]
    output = subprocess.check_output([sys.executable, SCRIPT, tmp_path / "images", *options])
    *lines, last = output.decode().splitlines()
    assert all(line.endswith("frames/s") for line in lines)
    assert any(line.startswith(json.loads(last)["best"]) for line in lines)

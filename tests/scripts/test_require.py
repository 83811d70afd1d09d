"""A skip is reported as one, and KENYON_REQUIRE makes it a failure."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from driver import PROGRAM

ROOT = Path(__file__).parents[2]
SKIPPED = 77


def without_gpu_or_data(command, **variables):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("KENYON_")}
    environment = kept | {"CUDA_VISIBLE_DEVICES": "", **variables}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(("program", "need"), [("test_reduce", "gpu"), ("test_source", "data")])
def test_a_c_program_skips_or_fails(program, need):
    def status(required, only=need):
        command = [PROGRAM.parent / "tests" / program]
        return without_gpu_or_data(
            command, KENYON_REQUIRE=required, KENYON_TESTS_ONLY=only
        ).returncode

    assert [status(required) for required in ("", "peers")] == [SKIPPED, SKIPPED]
    assert [status(required) for required in (need, f"peers,{need}", "gpus")] == [1, 1, 1]
    assert status("", only="no such test") == 1


@pytest.mark.parametrize(
    ("test", "need"),
    [("cli/test_timing.py -k two_places[cuda]", "gpu"), ("cli/test_accuracy.py -k three", "data")],
)
def test_a_python_test_skips_or_fails(test, need):
    path, *selection = test.split()
    command = [sys.executable, "-m", "pytest", "-q", ROOT / "tests" / path, *selection]
    skipped = without_gpu_or_data(command, KENYON_REQUIRE="peers")
    assert skipped.returncode == 0 and "1 skipped" in skipped.stdout
    failed = without_gpu_or_data(command, KENYON_REQUIRE=f"peers,{need}")
    assert failed.returncode == 1 and f"KENYON_REQUIRE lists {need}" in failed.stdout


def test_a_mistyped_need_is_refused():
    done = without_gpu_or_data(
        [sys.executable, "-m", "pytest", "--co", __file__], KENYON_REQUIRE="gpus"
    )
    assert done.returncode == pytest.ExitCode.USAGE_ERROR and "not 'gpus'" in done.stderr

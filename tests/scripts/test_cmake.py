"""What the build makes of architectures and versions, with stand-ins for the tools that it asks."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CHOOSE = f"""cmake_minimum_required(VERSION 3.18)
include("{ROOT}/cmake/cuda_architectures.cmake")
set(CMAKE_CUDA_COMPILER nvcc)
kenyon_asked_architectures(asked)
kenyon_choose_architectures(chosen "${{asked}}" "75-virtual;90-real")
kenyon_gencode_flags(flags "${{chosen}}" ${{HOW}})
message("${{flags}}")
"""
USUAL = "compute_75:compute_75 compute_90:sm_90"


def fake(name, body):
    Path(name).write_text(f"#!/bin/sh\n{body}\n")
    Path(name).chmod(0o755)


def cmake(*arguments, **variables):
    """Gives the exit status, and what it said on one line."""
    path = f"{Path.cwd()}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "CUDAARCHS": ""} | variables
    if shutil.which("ninja"):  # scripts/test installs that, and not make
        environment["CMAKE_GENERATOR"] = "Ninja"
    done = subprocess.run(["cmake", *arguments], env=environment, capture_output=True, text=True)
    return done.returncode, " ".join(done.stderr.split())


def choose(*settings, cards=None, before="", **variables):
    fake("nvcc", r"printf 'sm_%s\n' 50 70 75 80 86 89 90 100")
    fake("nvidia-smi", f"echo '{cards}'" if cards else "echo 'NVML 8.6 has failed'; exit 9")
    Path("choose.cmake").write_text(before + CHOOSE)
    status, said = cmake(*settings, "-P", "choose.cmake", **variables)
    return status, said.replace("-gencode=arch=", "").replace(",code=", ":").replace(";", " ")


@pytest.mark.parametrize(
    ("cards", "code"),
    [
        (None, USUAL),
        ("9.0\n9.0", USUAL),
        ("6.1\n12.0", USUAL),
        ("8.9", "compute_75:compute_75 compute_89:sm_89 compute_90:sm_90"),
        ("10.0", f"{USUAL} compute_100:sm_100"),
    ],
)
def test_the_cards_that_are_present_get_machine_code(cards, code):
    assert choose(cards=cards) == (0, code)


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        ("86", "compute_86:sm_86 compute_86:compute_86"),
        ("90a-real;75-virtual", "compute_75:compute_75 compute_90a:sm_90a"),
        ("native", "compute_89:sm_89"),
        (
            "all-major",
            "compute_75:sm_75 compute_80:sm_80 compute_90:sm_90 "
            "compute_100:sm_100 compute_100:compute_100",
        ),
    ],
)
def test_what_is_asked_for_is_built(asked, code):
    setting = f"-DCMAKE_CUDA_ARCHITECTURES={asked}"
    assert choose(setting, cards="8.9", CUDAARCHS="80") == (0, code)
    assert choose(cards="8.9", CUDAARCHS=asked) == (0, code)


def test_all_code_can_come_from_the_oldest_ptx():
    code = "compute_80:sm_80 compute_80:sm_100 compute_80:compute_80"
    assert choose("-DHOW=FROM_OLDEST", CUDAARCHS="100;80-real") == (0, code)


def test_the_default_that_cmake_caches_is_no_request():
    cached = 'set(CMAKE_CUDA_ARCHITECTURES 52 CACHE STRING "CUDA architectures")\n'
    assert choose(before=cached) == (0, USUAL)
    assert choose(before=cached, CUDAARCHS="86-real") == (0, "compute_86:sm_86")


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ("52", "52 is too old: Kenyon needs 75 (Turing) or later"),
        ("70-real;80", "70-real is too old"),
        ("120", "120 is unknown to nvcc"),
        ("8.6", "8.6 is not an architecture"),
        ("native", "nvidia-smi finds no card"),
    ],
)
def test_an_architecture_that_cannot_work_is_refused(asked, words):
    status, said = choose(f"-DCMAKE_CUDA_ARCHITECTURES={asked}")
    assert status == 1
    assert words in said


def test_ffmpeg_4_is_called_too_old():
    versions = {"avformat": "58.76.100", "avcodec": "58.134.100", "avdevice": "58.13.100"}
    for name, version in (versions | {"avutil": "56.70.100", "swscale": "5.9.100"}).items():
        Path(f"lib{name}.pc").write_text(f"Name: {name}\nDescription: old\nVersion: {version}\n")
    Path("CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.18)\nproject(a C)\n"
        f'include("{ROOT}/cmake/dependencies.cmake")\n'
    )
    for wanted, status in (("AUTO", 0), ("ON", 1)):
        got, said = cmake("-B", "build", f"-DKENYON_FFMPEG={wanted}", PKG_CONFIG_PATH=Path.cwd())
        assert got == status
        assert "FFmpeg is too old: it has libavformat 58.76.100" in said

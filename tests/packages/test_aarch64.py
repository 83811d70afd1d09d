"""The small build in build/aarch64, installed and run under qemu-user."""

import shutil
from pathlib import Path

import user
from binaries import check_search_paths
from user import ROOT, run


def test_it_reads_a_photo_and_learns_the_same_model_as_this_machine(prefix, photo):
    run("cmake", "--install", ROOT / "build/aarch64", "--prefix", Path.cwd() / "small", "--strip")
    check_search_paths(ROOT / "build/aarch64", "kenyon")
    check_search_paths("small", "kenyon")
    qemu = shutil.which("qemu-aarch64") or "qemu-aarch64-static"
    kenyon = (qemu, "-cpu", "cortex-a53", "-L", ROOT / "build/sysroot", "small/bin/kenyon")
    native = user.learn_and_read(photo, prefix / "bin/kenyon")
    assert user.learn_and_read(photo, *kenyon) == native

"""The sdist, the wheel that is built from it, and pip's installation from git."""

import re
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

import user
from binaries import check_search_paths
from user import VERSION, run

SETTINGS = {"CMAKE_ARGS": " ".join(user.BUILD_SETTINGS), "SKBUILD_BUILD_DIR": "build"}


@pytest.fixture(scope="module")
def dist(tmp_path_factory, repository):
    folder = tmp_path_factory.mktemp("dist")
    run("git", "clone", repository, folder / "source")
    # Asked for neither, `build` makes the sdist, and then the wheel from that.
    build = (sys.executable, "-m", "build", "--no-isolation", "--outdir", folder)
    run(*build, folder / "source", env=user.environment(**SETTINGS))
    shutil.rmtree(folder / "source")
    return folder


def install_and_use(what, photo):
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    pip = (sys.executable, "-m", "pip", "--python", "venv", "--no-input")
    run(*pip, "install", "--no-compile", what, env=user.environment(**SETTINGS))
    (package,) = Path("venv").glob("lib/*/site-packages/kenyon")
    check_search_paths(package, "kenyon", "libkenyon.so.0", "libkenyon-video.so")
    user.learn_and_read(photo, "venv/bin/kenyon")
    user.read_video(photo, "venv/bin/kenyon")
    shutil.copy(Path(__file__).with_name("consumer") / "main.py", "main.py")
    right, digits = run("venv/bin/python", "main.py", photo).split()
    assert int(right) > 850
    assert digits == user.PHOTO_DIGITS


def test_the_sdist_has_the_model_and_the_licence(dist):
    with tarfile.open(dist / f"kenyon-{VERSION}.tar.gz") as sdist:
        names = {name.split("/", 1)[1] for name in sdist.getnames()}
    assert names >= {"models/bundled.kenyon", "LICENSE", "NOTICE.md"}


def test_the_wheel_holds_one_library_the_command_and_the_model(dist):
    (path,) = dist.glob(f"kenyon-{VERSION}-py3-none-linux_*.whl")
    with zipfile.ZipFile(path) as wheel:
        names = wheel.namelist()
    assert f"kenyon-{VERSION}.dist-info/licenses/NOTICE.md" in names
    assert sorted(name for name in names if not re.search(r"\.dist-info/|\.pyi?$", name)) == [
        "kenyon/bin/kenyon",
        *(f"kenyon/lib/libkenyon-{name}.so" for name in ("heif", "tiff", "video", "webp")),
        "kenyon/lib/libkenyon.so.0",
        "kenyon/py.typed",
        "kenyon/share/kenyon/bundled.kenyon",
    ]


def test_the_wheel_learns_and_reads(dist, photo):
    install_and_use(next(dist.glob("*.whl")), photo)


def test_pip_installs_from_git(repository, photo):
    install_and_use(f"git+{repository.as_uri()}", photo)

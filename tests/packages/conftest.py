"""These tests build Kenyon several times, so only `.ci/run packages aarch64` runs them."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from binaries import check_search_paths
from user import BUILD_SETTINGS, PHOTO_DIGITS, ROOT, run


@pytest.fixture(scope="session", autouse=True)
def plain_environment(tmp_path_factory):
    """Each build lies in its source's build/, so that ccache sees the same relative paths."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("KENYON", "GIT_", "PYTHONPATH", "LD_LIBRARY_PATH")):
                patch.delenv(name)
        patch.setenv("TMPDIR", str(tmp_path_factory.mktemp("temporary")))
        patch.setenv("CCACHE_BASEDIR", str(tmp_path_factory.getbasetemp()))
        patch.setenv("CCACHE_NOHASHDIR", "1")
        patch.setenv("CMAKE_C_COMPILER_LAUNCHER", "ccache")
        if shutil.which("ninja"):
            patch.setenv("CMAKE_GENERATOR", "Ninja")
        if "CMAKE_BUILD_PARALLEL_LEVEL" not in os.environ:
            patch.setenv("CMAKE_BUILD_PARALLEL_LEVEL", run("nproc").strip())
        yield


@pytest.fixture(scope="session")
def repository(tmp_path_factory, plain_environment):
    """A git repository of the project's files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    listing = run("git", "-C", ROOT, "ls-files", "-z", "-c", "-o", "--exclude-standard")
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=")
    run(*git, "init", "--initial-branch", "main")
    run(*git, "add", "--all")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message", "Take a snapshot")
    return folder


@pytest.fixture(scope="session")
def built(tmp_path_factory, repository):
    """A folder with an installation that has been moved, and the .deb. Their source is gone."""
    folder = tmp_path_factory.mktemp("built")
    source, build = folder / "source", folder / "source/build"
    run("git", "clone", repository, source)
    run("cmake", "-S", source, "-B", build, *BUILD_SETTINGS, "-DKENYON_TESTS=OFF")
    run("cmake", "--build", build)
    check_search_paths(build, "kenyon", "libkenyon-video.so")
    run("cmake", "--install", build, "--prefix", folder / "first")
    (folder / "first").rename(folder / "prefix")
    run("cpack", "-B", folder, cwd=build)
    shutil.rmtree(source)
    return folder


@pytest.fixture(scope="session")
def prefix(built):
    return built / "prefix"


@pytest.fixture
def consumer():
    return Path(shutil.copytree(Path(__file__).with_name("consumer"), "project")).resolve()


@pytest.fixture(scope="session")
def photo(tmp_path_factory):
    """A made-up photo: blue print on tilted paper, in uneven light, a little blurred and noisy."""
    paper = (235, 228, 210)
    picture = Image.new("RGB", (640, 480), paper)
    font = ImageFont.load_default(90)
    ImageDraw.Draw(picture).text((90, 180), " ".join(PHOTO_DIGITS), (30, 40, 110), font)
    picture = picture.rotate(3, fillcolor=paper).filter(ImageFilter.GaussianBlur(1))
    light = np.linspace(1, 0.6, picture.width)[:, None]
    pixels = np.random.default_rng(1).normal(np.asarray(picture) * light, 3)
    path = tmp_path_factory.mktemp("photo") / "photo.jpg"
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path)
    return path

"""Fixtures for every folder of tests."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from driver import kenyon
from needs import check_required, import_peer, lack

DATA = Path(os.environ["KENYON_DATA"]).resolve() if os.environ.get("KENYON_DATA") else None


def pytest_configure():
    check_required()


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def data():
    if DATA is None:
        lack("data", "KENYON_DATA is not set")
    return DATA


@pytest.fixture(scope="session")
def gpu():
    """What `kenyon info` says of it: its name, or why there is none."""
    return dict(line.split(maxsplit=1) for line in kenyon("info").out.splitlines()[:4])["gpu"]


@pytest.fixture(scope="session")
def has_gpu(gpu):
    return not gpu.startswith("none")


@pytest.fixture(scope="session")
def require_gpu(gpu, has_gpu):
    return lambda: has_gpu or lack("gpu", f"GPU: {gpu}")


@pytest.fixture
def torch():
    module = import_peer("torch")
    module.set_num_threads(1)
    return module


@pytest.fixture
def rig():
    from rig import Rig  # here, so that the other tests run without pyzmq

    with Rig() as rig:
        yield rig


@pytest.fixture(scope="session")
def has_page():
    if "this build has no live page" in kenyon("view", "--model", "/dev/null/m", status=1).err:
        pytest.skip("this build has no live page")


@pytest.fixture
def view(rig, has_page):
    """Starts `kenyon view` on a free port."""
    from viewer import Viewer

    def start(*arguments, **options):
        summarizes = "--connect" not in arguments
        return Viewer(rig.start("view", "--port", 0, *arguments, summarizes=summarizes, **options))

    return start


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    """A folder of certificates. `ca` has signed `right` and `misnamed`, but not `unsigned`."""
    if not shutil.which("openssl"):
        pytest.skip("no openssl program")
    folder = tmp_path_factory.mktemp("keys")

    def make(name, *more):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem", "-subj", f"/CN={name}"]
        command = ["openssl", "req", "-x509", *key, *files, *more]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    here = ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    make("ca")
    make("right", *signed, *here)
    make("misnamed", *signed, "-addext", "subjectAltName=DNS:camera.invalid")
    make("unsigned", *here)
    return folder

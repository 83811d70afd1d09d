"""scripts/get-mnist against a server on the loopback address."""

import gzip
import hashlib
import os
import random
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/get-mnist"
CONTENTS = {name: random.Random(name).randbytes(5000) for name in ("images", "labels")}
PACKED = {f"{name}.gz": gzip.compress(data) for name, data in CONTENTS.items()}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.removeprefix("/")
        self.server.requests.append(name)
        if name not in self.server.files:
            self.send_error(404)
            return
        body = self.server.files[name]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if name in self.server.cut_off else body)

    def log_message(self, *_):
        pass


class Mirror(HTTPServer):
    def __init__(self, scratch):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.cut_off, self.requests = dict(PACKED), set(), []
        self.folder = scratch / "my data"
        self.checksums = scratch / "sums"
        self.checksums.write_text(
            "".join(f"{hashlib.sha256(data).hexdigest()}  {n}\n" for n, data in CONTENTS.items())
        )

    def fetch(self, *arguments, paths=("/",)):
        command = [SCRIPT]
        for path in paths:
            command += ["--mirror", f"http://127.0.0.1:{self.server_port}{path}"]
        if self.checksums:
            command += ["--checksums", self.checksums]
        return subprocess.run(
            [*command, self.folder, *arguments],
            env={**os.environ, "no_proxy": "*"},
            capture_output=True,
            text=True,
            timeout=60,
        )

    def saved(self):
        return files_in(self.folder)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def mirror(tmp_path):
    with Mirror(tmp_path) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_fetches_every_file(mirror):
    assert mirror.fetch().returncode == 0
    assert mirror.saved() == PACKED


def test_keeps_good_files_however_they_are_packed(mirror):
    mirror.folder.mkdir()
    (mirror.folder / "images").write_bytes(CONTENTS["images"])
    (mirror.folder / "labels.gz").write_bytes(gzip.compress(CONTENTS["labels"], 0))
    before = mirror.saved()
    assert mirror.fetch().returncode == 0
    assert mirror.requests == []
    assert mirror.saved() == before


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (gzip.compress(CONTENTS["images"][:-1]), "does not match its checksum"),
        (PACKED["images.gz"][:-4], "does not match its checksum"),
        (b"<html>Please sign in</html>", "does not match its checksum"),
        (b"", "does not match its checksum"),
        (None, "404"),
    ],
    ids=["other bytes", "no gzip trailer", "a web page", "empty", "missing"],
)
def test_bad_file_is_named_and_not_saved(mirror, body, cause):
    del mirror.files["images.gz"]
    if body is not None:
        mirror.files["images.gz"] = body
    result = mirror.fetch()
    assert result.returncode == 1
    assert cause in result.stderr
    assert "no mirror gave a good images.gz" in result.stderr
    assert mirror.saved() == {"labels.gz": PACKED["labels.gz"]}


def test_cut_off_download_changes_nothing_and_a_second_run_mends_it(mirror):
    mirror.folder.mkdir()
    (mirror.folder / "images.gz").write_bytes(b"damaged")
    mirror.cut_off = {"images.gz"}
    assert mirror.fetch().returncode == 1
    assert mirror.saved() == {**PACKED, "images.gz": b"damaged"}

    mirror.cut_off, mirror.requests = set(), []
    assert mirror.fetch().returncode == 0
    assert mirror.requests == ["images.gz"]
    assert mirror.saved() == PACKED


def test_next_mirror_is_tried(mirror):
    mirror.files["first/images.gz"] = b"damaged"
    assert mirror.fetch(paths=("/first", "")).returncode == 0
    assert mirror.requests == ["first/images.gz", "images.gz", "first/labels.gz", "labels.gz"]
    assert mirror.saved() == PACKED


def test_checksums_saved_on_windows(mirror):
    lines = mirror.checksums.read_text().replace("  ", " *").splitlines()
    mirror.checksums.write_bytes("\r\n\r\n".join(lines).encode())
    assert mirror.fetch().returncode == 0
    assert mirror.saved() == PACKED


@pytest.mark.parametrize("text", ["", "\n", "abc  images\n", "0" * 64 + "  ../images\n"])
def test_bad_checksums_are_refused(mirror, text):
    mirror.checksums.write_text(text)
    result = mirror.fetch()
    assert result.returncode == 1
    assert str(mirror.checksums) in result.stderr
    assert mirror.requests == []


@pytest.mark.parametrize("argument", ["--mirror", "--unknown", "second-folder"])
def test_misuse_fetches_nothing(mirror, argument):
    assert mirror.fetch(argument).returncode == 2
    assert mirror.requests == []


def test_default_checksums_refuse_other_files(mirror):
    mirror.checksums = None
    mirror.files["t10k-labels-idx1-ubyte.gz"] = PACKED["labels.gz"]
    assert "t10k-labels-idx1-ubyte.gz does not match" in mirror.fetch().stderr
    assert mirror.saved() == {}


@pytest.mark.slow
@pytest.mark.usefixtures("data")
def test_default_checksums_accept_mnist(mirror):
    mirror.checksums = None
    mirror.files = files_in(Path(os.environ["KENYON_DATA"], "mnist"))
    result = mirror.fetch()
    assert result.returncode == 0, result.stderr
    assert len(mirror.saved()) == 4
    assert mirror.saved().items() <= mirror.files.items()

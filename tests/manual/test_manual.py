"""Runs the commands that the README and the docs show, page by page, on small stand-in files."""

import gzip
import lzma
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from driver import PATIENCE, PROGRAM, idx, kenyon
from papers import form, paper
from rig import eventually
from sites import free_port

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RUNS_KENYON = re.compile(r"(?:^|\| )(?:build/)?kenyon ")

# No camera, no other host, no fixed port, and nothing bound beyond loopback.
STAND_INS = {
    "build/kenyon": "kenyon",
    "/dev/video0": "clip.webm",
    "examples/display.png": str(ROOT / "examples/display.png"),
    "HOST:5555": "5555",
    "'*:5555'": "5555",
    "~/": "",
    "broker.local": f"127.0.0.1\n  port: {free_port()}",
}

# The last of a repeated option holds, so these shorten what the page asks for.
SHORTER = {
    "bench": "--seconds 0.001 --rounds 2 --frames 100 --check 10 --cells 512",
    "study": "--seconds 0.001 --epochs 1",
    "send": "--frames 200",
}


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [re.sub(r"\s+#.*", "", line) for line in lines]


def with_stand_ins(text):
    for shown, stand_in in STAND_INS.items():
        text = text.replace(shown, stand_in)
    return text


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand-ins")
    pictures = [paper(str(i % 10), shift=i % 7, size=(120, 120)) for i in range(200)]
    frames = np.array([255 - np.asarray(p.resize((28, 28))) for p in pictures])
    labels = np.arange(len(frames)) % 10
    images_file, labels_file = idx(frames), idx(labels)
    (folder / "mnist").mkdir()
    for kind, number, content in (("images", 3, images_file), ("labels", 1, labels_file)):
        short = [f"{start}{kind}.gz" for start in ("", "train-", "test-")]
        long = [f"{start}-{kind}-idx{number}-ubyte.gz" for start in ("train", "t10k")]
        for name in (*short, *long, *(f"mnist/{name}" for name in long)):
            (folder / name).write_bytes(gzip.compress(content))
    (folder / "frames.idx").write_bytes(images_file)
    (folder / "labels.idx").write_bytes(labels_file)
    (folder / "images.idx.xz").write_bytes(lzma.compress(images_file))
    np.savez(folder / "mnist.npz", x_train=frames, y_train=labels, x_test=frames, y_test=labels)
    for i, picture in enumerate(pictures[:20]):
        (folder / f"my-digits/{i % 10}").mkdir(parents=True, exist_ok=True)
        picture.save(folder / f"my-digits/{i % 10}/{i}.png")
    paper("42").save(folder / "photo.jpg")
    (folder / "scans").mkdir()
    form("", "").save(folder / "blank.png")
    form("2035", "47").save(
        folder / "scans/march.tif", save_all=True, append_images=[form("7781", "")]
    )
    for video in ("clip.webm", "digits.webm"):
        line = ["ffmpeg", "-v", "error", "-loop", "1", "-i", "photo.jpg", "-frames", "3", video]
        subprocess.run(line, cwd=folder, check=True, timeout=PATIENCE)
    kenyon("learn", "pen", "--frames", 100, "--cells", 512, "--model", folder / "other.kenyon")
    return folder


class Reader:
    """Types a page's commands. One that waits for others runs until a later one needs it gone."""

    def __init__(self, rig):
        self.rig, self.waiting, self.endpoint = rig, [], None

    def stop_all(self):
        while self.waiting:
            self.waiting.pop().stop()

    def start_server(self, words):
        self.stop_all()
        is_view = words[0] == "view"
        page_port = ("--port", 0) if is_view or "--config" in words else ()
        server = self.rig.start(*words, *page_port, *(() if is_view else ("--listen", 0)))
        self.waiting.append(server)
        if is_view:
            server.said(r"http://127\.0\.0\.1:\d+")
            return
        self.endpoint = server.endpoint
        if "--config" in words:
            log = Path("readings.jsonl")
            eventually(lambda: log.exists() and '"field":"weight","text":"42"' in log.read_text())
        if "--record" in words:
            kenyon("send", "pen", "--frames", 20, "--connect", self.endpoint)

    def type(self, line):
        line = with_stand_ins(line)
        _, *words = shlex.split(line.removesuffix("&"))
        if words[0] in ("serve", "view") or "--listen" in words:
            self.start_server(words)
        elif words[0] == "judge":
            self.waiting.append(self.rig.start(*words, "--connect", self.endpoint))
        elif words[0] == "send":
            self.run(f"{line} {SHORTER['send']} --connect {self.endpoint}")
        elif "--compare" in words:
            self.run(line)
        elif "paths" in words:  # the bundled model has its own cells
            self.run(f"{line} --seconds 0.001")
        else:
            self.stop_all()
            self.run(f"{line} {SHORTER.get(words[0], '')}")

    def run(self, line):
        environment = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=5 * PATIENCE,
        )
        assert done.returncode == 0, f"{line}\n{done.stderr.decode()}"


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(map(RUNS_KENYON.search, commands(page)))], ids=name_of
)
def test_a_pages_commands_run(page, stand_ins, rig):
    shutil.copytree(stand_ins, ".", dirs_exist_ok=True)
    for content, name in re.findall(r"```yaml\n(# (\S+)\n.*?)```", page.read_text(), re.DOTALL):
        Path(name).write_text(with_stand_ins(content))
    reader = Reader(rig)
    for line in filter(RUNS_KENYON.search, commands(page)):
        reader.type(line)
    reader.stop_all()
    if page.name == "read-forms.md":
        assert f"```text\n{Path('results.csv').read_text()}```" in page.read_text()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_what_a_page_points_to_exists(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        other = page.parent / target if target else page
        assert other.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", other.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
    folders = "|".join(
        path.name for path in ROOT.iterdir() if (path.is_dir() and path.name != "build")
    )
    for path in re.findall(
        rf"(?:`|^| )((?:{folders})/[\w./-]*[\w/])(?=[` \n])", text, re.MULTILINE
    ):
        assert (ROOT / path).exists(), path


def test_the_demos_display_reads_as_the_readme_says():
    assert kenyon("read", ROOT / "examples/display.png").out == "1274.58\n"
    assert "1274.58" in (ROOT / "README.md").read_text()
    subprocess.run(
        [sys.executable, ROOT / "examples/draw_display.py", "903.6", "d.png"], check=True
    )
    assert kenyon("read", "d.png").out == "903.6\n"

"""What a user does with a package, with nothing of the checkout in reach."""

import json
import os
import re
import subprocess
from pathlib import Path

from binaries import check_search_paths

ROOT = Path(__file__).parents[2]
VERSION = re.search(r"project\(kenyon VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
PATIENCE = 900  # seconds; only a hang takes this long
PHOTO_DIGITS = "20358"
# With the flags of `.ci/run test`, so that the compiler's cache has the objects already.
BUILD_SETTINGS = ("-DKENYON_CUDA=OFF", "-DKENYON_WERROR=ON")


def run(*command, **options):
    """Gives the output of a command that must succeed."""
    if "input" not in options and "stdin" not in options:
        options["stdin"] = subprocess.DEVNULL
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert done.returncode == 0, f"{words}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


def environment(**changes):
    return os.environ | {name: str(value) for name, value in changes.items()}


def summary(*command):
    return json.loads(run(*command, "--format", "none", "--summary", "-"))


def learn_and_read(photo, *kenyon):
    """Checks that the command learns from a stream and reads a photo. Gives the model's hash."""
    assert run(*kenyon, "--version") == f"kenyon {VERSION}\n"
    Path("new.kenyon").unlink(missing_ok=True)
    learned = summary(*kenyon, "learn", "pen", "--frames", 5000, "--model", "new.kenyon")
    assert learned["frames"] == 5000
    tested = summary(*kenyon, "read", "pen", "--frames", 1000, "--model", "new.kenyon")
    assert tested["accuracy"] > 0.85
    assert run(*kenyon, "read", photo) == PHOTO_DIGITS + "\n"
    return learned["model_hash"]


def read_video(photo, kenyon):
    run("ffmpeg", "-v", "error", "-y", "-i", photo, "-q:v", 2, "clip.avi")
    lines = run(kenyon, "read", "clip.avi", "--format", "jsonl").splitlines()
    assert "".join(json.loads(line)["answer"] for line in lines) == PHOTO_DIGITS


def check_consumer(program, photo, **options):
    right, digits = run(program, photo, **options).split()
    assert int(right) > 850
    assert digits == PHOTO_DIGITS


def check_consumer_project(project, photo, *settings):
    """Builds it in build/, and checks that it sees every public header, the device's too."""
    run("cmake", "-S", project, "-B", "build", *settings)
    run("cmake", "--build", "build")
    check_search_paths("build", "consumer")
    check_consumer("build/consumer", photo)
    folders = Path("build/include_folders").read_text().split(";")
    assert headers(*folders) == headers(ROOT / "include", ROOT / "cuda/include")


def headers(*folders):
    return {path.relative_to(top) for top in folders if top for path in Path(top).rglob("*.*h")}


def dynamic_names(path, kind):
    return re.findall(rf"^\s+{kind}\s+(\S+)$", run("objdump", "-p", path), re.MULTILINE)

"""Each allocation, thread start and write of the command fails in turn. It must end with one error
that names the cause, or else as usual; and the model is the old one, or a whole newer one."""

import gzip
import itertools
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from driver import PATIENCE, PROGRAM, command, idx, kenyon, shapes, summarize, write_set

INJECTOR = PROGRAM.parent / "tests/libfault_injector.so"
STRUCK = "[a fault strikes]\n"
CAUSES = {
    "memory": "memory",
    "thread": "cannot start a thread",
    "disk": "No space left",
    "pipe": "Broken pipe",
}
SPEED = ("--backend", "cpu", "--threads", 1, "--batch", 8, "--depth", 1)
LEARN = ("learn", "set.images", "--labels", "set.labels", "--model", "model", *SPEED)
READ = ("read", "--model", "model", *SPEED)
# A buffer of this size is shared among the workers.
THREADED = ("read", "--model", "model", "--backend", "cpu", "--threads", 3, "--batch", 600)
GZIP_AND_PEN = ("long.gz", "long.gz", "pen", "--frames", 1300, "--augment")
WRITES = ("--record", "recording", "--summary", "summary", "--trace", "trace", "--seen", "seen.png")

pytestmark = pytest.mark.skipif(not INJECTOR.exists(), reason="the C tests are not built")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    frames, labels = shapes(20, side=16)
    frames = frames.astype(np.uint8)
    arguments = write_set(folder / "set", frames, labels)
    kenyon("learn", *arguments, "--cells", 64, "--sample", 16, "--model", folder / "model")
    (folder / "long.gz").write_bytes(gzip.compress(idx(np.tile(frames, (30, 1, 1)))))
    np.savez_compressed(folder / "set.npz", x=frames, y=labels)
    np.savetxt(folder / "set.csv", np.c_[labels, frames.reshape(20, -1)], "%d", ",")
    words = ["é" * (1 + label % 2) for label in labels]
    (folder / "words.txt").write_text("\n".join(words), "utf-16")
    np.save(folder / "words.npy", words)
    page = Image.fromarray(255 - np.pad(np.hstack(frames[:2]), 12))
    (folder / "pictures").mkdir()
    for name in ("page.png", "page.jpg"):
        page.save(folder / "pictures" / name)
    return folder


def faulty_environment(kind, number):
    # The address sanitizer would rather be loaded first.
    asan = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    fault = {"LD_PRELOAD": str(INJECTOR), "KENYON_FAULT": f"{kind} {number}", "ASAN_OPTIONS": asan}
    return os.environ | fault


def attempt(inputs, arguments, kind, number):
    """In a fresh copy of the inputs, with stdout a file if the disk is to fill."""
    shutil.rmtree("work", ignore_errors=True)
    shutil.copytree(inputs, "work")
    with open("stdout", "w") as file:
        done = subprocess.run(
            command(*arguments),
            cwd="work",
            env=faulty_environment(kind, number),
            stdin=subprocess.DEVNULL,
            stdout=file if kind == "disk" else subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
    done.files = {
        str(path): path.read_bytes() for path in Path("work").rglob("*") if path.is_file()
    }
    done.model = done.files.get("work/model")
    done.answers = re.sub(r"[0-9a-f]{16}-", "", done.stdout or Path("stdout").read_text())
    return done


def is_learned_so_far(inputs):
    """A run that is stopped saves what it has learned."""
    saved = summarize("read", "pen", "--frames", 0, "--model", "work/model")
    source = (inputs / "set.images", "--labels", inputs / "set.labels")
    start = ("--from", inputs / "model", "--frames", saved["model_sequence"] - 20)
    Path("unbroken").unlink(missing_ok=True)
    return (
        saved["model_hash"]
        == summarize("learn", *source, *start, "--model", "unbroken")["model_hash"]
    )


def find_flaw(done, usual, inputs, kind):
    if done.returncode not in (0, 1) or re.search("Sanitizer|runtime error", done.stderr):
        return "it crashed or leaked"
    if done.files.keys() - usual.files.keys():
        return "it left a stray file"
    models = ((inputs / "model").read_bytes(), usual.model)
    if done.model not in models and not is_learned_so_far(inputs):
        return "the model is spoilt"
    if done.returncode == 1:
        return None if CAUSES[kind] in done.stderr else "the error does not name the cause"
    if kind == "pipe":
        return None  # a reader may leave
    if kind == "disk" or done.files.keys() != usual.files.keys():
        return "a failed write went unreported"
    return None if (done.answers, done.model) == (usual.answers, usual.model) else "wrong results"


def case(name, kinds, *arguments, marks=()):
    return [
        pytest.param(arguments, kind, id=f"{name}-{kind}", marks=marks) for kind in kinds.split()
    ]


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        *case("learn", "memory thread disk pipe", *LEARN, *WRITES, "--format", "jsonl"),
        *case("tables", "memory", *READ, "set.npz", "set.csv", "--format", "csv"),
        *case("UTF-16", "memory", "info", "words.txt"),
        *case("UCS-4", "memory", "info", "words.npy"),
        *case("pictures", "memory disk", *READ, "pictures", "--annotate", "annotated"),
        *case("gzip-and-pen", "memory thread", *THREADED, *GZIP_AND_PEN),
        *case("searches", "memory thread", *THREADED, "pictures"),
        *case("formatting", "disk pipe", *THREADED, "long.gz", "--format", "jsonl"),
        *case("record", "memory disk", "record", "set.images", "--output", "recording"),
        *case("info", "memory", "info", "model", "set.labels"),
        *case("keygen", "disk", "keygen", "pair"),
    ],
)
def test_every_failure_is_an_error_that_loses_nothing(inputs, arguments, kind):
    usual = attempt(inputs, arguments, "none", 0)
    assert usual.returncode == 0, usual.stderr
    flaws = []
    for number in itertools.count(1):
        done = attempt(inputs, arguments, kind, number)
        if STRUCK not in done.stderr:
            break
        if flaw := find_flaw(done, usual, inputs, kind):
            flaws.append(f"{kind} {number}: {flaw}: {done.returncode} {done.stderr[-200:]!r}")
    print(f"{number - 1} calls failed in turn")
    assert number > 1
    assert not flaws, "\n".join(flaws)

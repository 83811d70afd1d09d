"""Each fault gives exit 1 and a message that names the file and the cause, and changes nothing."""

import bz2
import gzip
import io
import lzma
import os
import pickle
import re
import resource
import struct
import tarfile
import zipfile
from pathlib import Path

import pytest

from driver import SMALL, idx, kenyon, shapes, write_set

FRAMES, LABELS = map(idx, shapes(400))
PACKED = gzip.compress(FRAMES)
CUT = "cut off"


def flip(content, at):
    return content[:at] + bytes([content[at] ^ 0x10]) + content[at + 1 :]


def claiming(content, count):
    return content[:4] + struct.pack(">I", count) + content[8:]


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def refuses(*arguments, naming, cause, status=1, **options):
    before = folder()
    message = kenyon(*arguments, status=status, **options).err.splitlines()[-1]
    assert naming in message
    assert re.search(cause, message.replace(naming, ""), re.IGNORECASE), message
    assert folder() == before


# The frames, the labels, the file at fault and the cause.
BAD_FILES = {
    "cut off": (FRAMES[:-100], LABELS, "x.images", CUT),
    "cut off in the header": (FRAMES[:9], LABELS, "x.images", CUT),
    "cut-off gzip": (PACKED[:-500], LABELS, "x.images", CUT),
    "gzip with a wrong checksum": (flip(PACKED, len(PACKED) - 6), LABELS, "x.images", "damaged"),
    "cut-off labels": (FRAMES, LABELS[:-1], "x.labels", CUT),
    "empty": (b"", LABELS, "x.images", "empty"),
    "empty labels": (FRAMES, b"", "x.labels", "empty"),
    "wrong file": (b"Dear diary, today I read a 7.\n" * 9, LABELS, "x.images", "not an IDX"),
    "gzip twice": (gzip.compress(PACKED), LABELS, "x.images", "gzip twice"),
    "fewer labels": (FRAMES, idx([1] * 399), "x.labels", "399"),
    "more labels": (FRAMES, idx([1] * 401), "x.labels", "401"),
    "swapped": (LABELS, FRAMES, "x.images", "labels"),
    "frames as labels": (FRAMES, FRAMES, "x.labels", "images|frames"),
    "header claims more": (claiming(FRAMES, 2**31 - 1), LABELS, "x.images", CUT),
    "labels claim more": (FRAMES, claiming(LABELS, 2**31 - 1), "x.labels", "2147483647"),
    "frames too large": (idx(shapes(2, side=65)[0]), idx([0, 1]), "x.images", "64"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_bad_files(case, model):
    frames, labels, naming, cause = BAD_FILES[case]
    Path("x.images").write_bytes(frames)
    Path("x.labels").write_bytes(labels)
    source = ("x.images", "--labels", "x.labels", "--summary", "summary.json")
    refuses("learn", *source, "--model", model, naming=naming, cause=cause)
    refuses("learn", *source, *SMALL, "--model", "new", naming=naming, cause=cause)
    refuses("read", *source, "--model", model, naming=naming, cause=cause)


def tar(form):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=form) as packed:
        packed.addfile(tarfile.TarInfo("a-long-name-for-the-digits/images"))
    return out.getvalue()


def torch_file():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as packed:
        packed.writestr("training/data.pkl", pickle.dumps([7]))
    return out.getvalue()


FOREIGN = {
    "web page": [b"<!DOCTYPE HTML>\n<p>No", b"\xef\xbb\xbf" + b"\r\n" * 20 + b"<html lang=en>"],
    "XML": [b'<?xml version="1.0"?><Error><Code>AccessDenied</Code></Error>'],
    "download": [b"404: Not Found"],
    "Git LFS": [b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n"],
    "LIBSVM": [b"5 153:3 154:18 155:18\n0 128:51 129:159\n", b"+1 1:-1 2:0.25e-1\n"],
    "JSON": [b"[7, 2, 1]", b'{\n "a.png": 7}', b"[[0, 0], [0, 1]]"],
    "Parquet": [b"PAR1\x15\x04\x15\x10"],
    "MATLAB": [b"MATLAB 5.0 MAT-file, Platform: posix".ljust(124) + b"\0\1IM"],
    "HDF5": [b"\x89HDF\r\n\x1a\n" + bytes(20)],
    "pickle": [pickle.dumps(([7], [2]), protocol) for protocol in range(6)],
    "PyTorch": [torch_file(), pickle.dumps(0x1950A86A20F9469CFC6C, 2)],
    "tar archive": [tar(tarfile.GNU_FORMAT), tar(tarfile.USTAR_FORMAT)],
    "bzip2": [bz2.compress(LABELS, 1)],
    "xz": [lzma.compress(LABELS)],
    "zstd": [b"\x28\xb5\x2f\xfd\x24\x02"],
}


@pytest.mark.parametrize("kind", FOREIGN)
def test_foreign_files_are_named(kind, model):
    Path("images").write_bytes(FRAMES)
    for content in FOREIGN[kind]:
        for form in (content, gzip.compress(content)):
            Path("x.gz").write_bytes(form)
            refuses("read", "x.gz", "--model", model, naming="x.gz", cause=kind)
            piped = ("read", "images", "--labels", "-", "--model", model)
            refuses(*piped, input=form, naming="standard input", cause=kind)


def test_a_pipe_that_is_cut_off(model):
    Path("labels").write_bytes(LABELS)
    learn = ("learn", "-", "--labels", "labels", "--model", model)
    refuses(*learn, input=FRAMES[:-1000], naming="standard input", cause=CUT)


def test_missing_files_and_folders(model):
    Path("folder").mkdir()
    refuses("read", "absent", "--model", model, naming="absent", cause="no such file")
    refuses("read", "pen", "--model", "absent", naming="absent", cause="no such file")
    refuses("read", "folder", "--model", model, naming="folder", cause="folder|directory")
    refuses("learn", "pen", "--from", "absent", "--model", "m", naming="absent", cause="no such")


BAD_MODELS = {
    "flipped bit": (lambda whole: flip(whole, len(whole) // 2), "damaged"),
    "cut off": (lambda whole: whole[:-9], "damaged|" + CUT),
    "empty": (lambda whole: b"", "empty|not a"),
    "wrong file": (lambda whole: FRAMES, "not a"),
}


@pytest.mark.parametrize("case", BAD_MODELS)
def test_bad_models(case, model, train):
    spoil, cause = BAD_MODELS[case]
    model.write_bytes(spoil(model.read_bytes()))
    for name in ("learn", "read"):
        refuses(name, *train, "--model", model, naming=model.name, cause=cause)


def test_another_frame_size(model, train):
    small = write_set("small", *shapes(20, side=16))
    cause = "16x16.*28x28; --normalise"
    refuses("learn", *small, "--model", model, naming=model.name, cause=cause)
    assert "16x16 are normalised to 28x28" in kenyon("read", *small, "--model", model).err
    new = ("--model", "new", *SMALL)
    refuses("learn", *small, *new, "--width", 28, "--height", 28, naming="small", cause=cause)
    refuses("learn", *train, *new, "--condition", small[0], naming="small", cause=cause)


def test_unwritable_paths_are_found_before_an_endless_run(model):
    Path("folder").mkdir()
    refuses("learn", "pen", "--model", "absent/m", naming="absent/m", cause="no such")
    learn = ("learn", "pen", "--model", model, "--summary")
    refuses(*learn, "absent/s", naming="absent/s", cause="no such")
    refuses(*learn, "folder", naming="folder", cause="directory")


@pytest.mark.parametrize("path", ["./new", "link", "a.images", "a.labels", "hard", "model.kenyon"])
def test_the_summary_overwrites_no_model_or_input(path, model):
    source = write_set("a", *shapes(20))
    os.symlink("new", "link")
    os.link("a.images", "hard")
    learn = ("learn", *source, *SMALL, "--model", "new", "--summary", path)
    refuses(*learn, naming=path, cause="overwrite", status=2)
    assert Path("link").is_symlink()


def test_a_save_that_fails_leaves_the_old_model(model, train):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    learn = ("learn", *train, "--model", model)
    refuses(*learn, preexec_fn=small_disk, naming=model.name, cause="too large")


def test_from_replaces_no_other_model(model, trained, train):
    learn = ("learn", *train, "--from", trained, "--model", model)
    refuses(*learn, naming=model.name, cause="exists", status=2)


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [("--cells", 256, "cells 512"), ("--seed", 99, "seed"), ("--net", "paper", "local")],
)
def test_a_setting_that_disagrees_with_the_model(option, value, cause, model, train):
    learn = ("learn", *train, "--model", model, option, value)
    refuses(*learn, naming=model.name, cause=cause, status=2)

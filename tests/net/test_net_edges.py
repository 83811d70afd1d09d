"""A server whose model has edge planes, with clients of today and of release 0.1."""

import ctypes
import json
from pathlib import Path

import lz4.frame
import numpy as np
import pytest

from driver import PROGRAM, kenyon, write_set
from rig import ANSWER, PACKED, header, is_sanitized, pixel_parts

COUNT = 60


@pytest.fixture
def frames():
    kenyon("record", "pen", "--frames", COUNT, "--output", "drawn")
    entries = np.frombuffer(lz4.frame.decompress(Path("drawn").read_bytes())[64:], np.uint8)
    return entries.reshape(COUNT, -1)[:, 9:].reshape(COUNT, 28, 28).copy()


def packed_by_the_library(frames):
    """With a struct as short as release 0.1's."""
    if is_sanitized():
        pytest.skip("a sanitized library cannot be loaded here")
    library = ctypes.CDLL(str(PROGRAM.with_name("libkenyon.so.0")))
    model, packer, network = ctypes.c_void_p(), ctypes.c_void_p(), (ctypes.c_uint64 * 64)()
    assert library.kn_model_load_bundled(ctypes.byref(model), None) == 0
    library.kn_model_network(model, network, ctypes.c_size_t(136))
    assert library.kn_packer_open(network, ctypes.byref(packer), None) == 0
    packed = np.empty((len(frames), library.kn_packed_bytes(network)), np.uint8)
    library.kn_pack(packer, frames.ctypes, ctypes.c_size_t(len(frames)), packed.ctypes)
    library.kn_packer_close(packer)
    library.kn_model_free(model)
    return packed


def packed_as_grey_levels(frames, network):
    levels, threshold = int(network["levels"]), int(network["threshold"])
    cuts = (threshold + 1) * 2 * np.arange(1, levels + 1) // (levels + 1) - 1
    planes = np.pad(frames[:, None] > cuts[:, None, None], ((0, 0),) * 3 + ((0, 64 - 28),))
    return np.packbits(planes, axis=-1, bitorder="little")


def answers_to(client, parts):
    return np.frombuffer(client.exchange(parts)[1], ANSWER, COUNT)


def packed_parts(hello, packed):
    tags = np.arange(COUNT, dtype="<u8").tobytes()
    return [header(PACKED, COUNT, int(hello["run"], 16)), tags + packed.tobytes()]


def test_a_program_with_the_short_struct_packs_the_same_bits(rig, frames):
    server = rig.serve("--read-only", "--model", "bundled", "--record", "run")
    client = rig.client(server)
    parts = packed_parts(client.ask("hello"), packed_by_the_library(frames))
    packed, plain = answers_to(client, parts), answers_to(client, pixel_parts(frames))
    assert (packed[["class", "confidence"]] == plain[["class", "confidence"]]).all()
    server.stop()
    lines = kenyon("read", "run", "--format", "jsonl").out.splitlines()[:COUNT]
    redrawn = [int(json.loads(line)["answer"]) for line in lines]
    assert np.mean(redrawn == plain["class"]) > 0.9


def test_an_old_client_that_packs_grey_levels_is_understood(rig, frames):
    client = rig.client(rig.serve("--from", "bundled", "--model", "m"))
    hello = client.ask("hello")
    assert hello["network"]["cell-kind"] == "local" and int(hello["network"]["levels"]) <= 8
    old = answers_to(client, packed_parts(hello, packed_as_grey_levels(frames, hello["network"])))
    assert list(old["tag"]) == list(range(COUNT))
    assert np.mean(old["class"] == answers_to(client, pixel_parts(frames))["class"]) > 0.97


def test_send_gets_the_answers_of_read(rig, frames):
    images = write_set("digits", frames, [0] * COUNT)[0]
    server = rig.serve("--read-only", "--model", "bundled")
    assert kenyon("send", images, "--connect", server.endpoint).out == kenyon("read", images).out

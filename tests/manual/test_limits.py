"""Exceeds each limit in docs/reference/limits.md, under a cap on CPU time and memory."""

import gzip
import io
import json
import re
import resource
import struct
import zlib
from pathlib import Path

import lz4.frame
import numpy as np
import pytest
import zmq
from PIL import Image

import rig as wire
from driver import SMALL, idx, kenyon, shapes
from rig import frame_parts, header

pytestmark = pytest.mark.slow  # a sanitizer cannot start under the cap on memory

PAGE = (Path(__file__).parents[2] / "docs/reference/limits.md").read_text()
FRAME = shapes(1)[0][0].astype(np.uint8)
SENDER = {"source": "sender"}
ROW = ",".join(["0"] * 784)
LEARN = ("learn", "pen", "--frames", 1, "--sample", 1, "--threads", 2, "--model", "m")
SERVE = ("serve", "--listen", 0, "--model", "m")


def cap(seconds=1):
    resource.setrlimit(resource.RLIMIT_DATA, (512 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)


def sealed(content):
    return content + struct.pack("<I", zlib.crc32(content))


def npy(shape, kind="|u1", padding=0):
    text = repr({"descr": kind, "fortran_order": False, "shape": shape}) + " " * padding + "\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode()


def npz(count):
    file = io.BytesIO()
    np.savez(file, *[FRAME] * count)
    return file.getvalue()


def jpeg_of_many_scans():
    """Its first scan, of the blocks' means, again and again."""
    file = io.BytesIO()
    Image.fromarray(FRAME).save(file, "JPEG", progressive=True)
    content = file.getvalue()
    start = content.index(b"\xff\xda")
    end = content.index(b"\xff\xc4", start)
    return content[:start] + content[start:end] * 257 + content[end:]


def page_of_ones():
    one = np.full((28, 16), 255, np.uint8)
    one[5:23, 7:10] = 0
    page = np.tile(one, (50, 90))
    return b"P5 %d %d 255\n" % page.shape[::-1] + page.tobytes()


def recording(side=28, in_flight=1):
    fields = (b"KENYONRC", 1, 1, side, side, 1, 0, 0, in_flight, 0, 0, 0, 0)
    return lz4.frame.compress(struct.pack("<8s8I2Q2I", *fields))


def deep_folder():
    deepest = Path(*"d" * 35)
    deepest.mkdir(parents=True)
    Image.fromarray(FRAME).save(deepest / "digit.png")
    return "d"


def file_of(content):
    """Stands for a file's name. The content is made only when the case runs."""

    def write():
        made = content()
        Path("input").write_bytes(made.encode() if isinstance(made, str) else made)
        return "input"

    return write


def reading(content, words):
    return ("info", file_of(content)), words


def serving(config, words):
    return (*SERVE, "--port", 0, "--config", file_of(lambda: json.dumps(config))), words


def tiff_of_many_pages():
    """Each page is the file's first byte."""
    tags = ((256, 1), (257, 1), (258, 8), (262, 1), (273, 1), (279, 1))
    page = struct.pack("<H", 6) + b"".join(
        struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags
    )
    starts = [8 + number * (len(page) + 4) for number in range(65536)]
    return b"II*\0" + page.join(struct.pack("<I", start) for start in [*starts, 0])


def over(command, option, most):
    return (*command, option, most + 1), str(most)


def network_ranges():
    pattern = r"^  (--[\w-]+) (?:(?!\n  --).)*?\b[\d.]+\s+to\s+([\d.]+)\b"
    settings = kenyon("help", "learn").out.split("--seed")[-1].split("\n\n")[0]
    ranges = dict(re.findall(pattern, settings, re.MULTILINE | re.DOTALL))
    assert {"--width", "--guard"} <= ranges.keys()
    return [((*LEARN, name, int(float(most)) + 1), most) for name, most in ranges.items()]


LARGE = ("--width", 64, "--height", 64)
COMMANDS = {
    "A frame's side": [over(LEARN, "--width", 64), ((*LEARN, "--height", 7), "8 to 64")],
    "Inputs": [((*LEARN, *LARGE, "--levels", 3), "8192")],
    "Rows of edge and grey planes": [((*LEARN, *LARGE, "--net", "edge", "--levels", 9), "512")],
    "Cells": [over(LEARN, "--cells", 524288)],
    "Links of `paper` cells": [((*LEARN, *LARGE, "--net", "paper", "--cells", 262145), "262144")],
    "The other network settings": network_ranges,
    "Classes": [((*LEARN, "--classes", ",".join(map(str, range(257)))), "256")],
    "A class name": [((*LEARN, "--classes", "x" * 64), "63")],
    "A model's body": [
        reading(
            lambda: sealed(struct.pack("<8s4I", b"KENYONMB", 1, 0, 1500000001, 0)), "1500000000"
        )
    ],
    "`--batch`": [over(LEARN, "--batch", 65536)],
    "`--depth`": [over(LEARN, "--depth", 64)],
    "`--threads`": [over(LEARN, "--threads", 256)],
    "`--device`": [over(LEARN, "--device", 1023)],
    "`--lag`": [over(LEARN, "--lag", 1048576)],
    "`--keep`": [over(SERVE, "--keep", 16777216)],
    "`--stored-frames`": [
        over(SERVE, "--stored-frames", 4096),
        ((*LEARN, "--net", "edge", "--stored-frames", 1171), "1170"),
        ((*LEARN, "--clip", 768, "--stored-frames", 1), "767"),
    ],
    "`--keep-checkpoints`": [over(SERVE, "--keep-checkpoints", 1000)],
    "All buffers": [((*LEARN, *LARGE, "--batch", 65536, "--depth", 64), "8 GiB")],
    "The frames that live mode keeps": [((*LEARN, *LARGE, "--live", "--keep", 16777216), "8 GiB")],
    "The frames that `prune` holds": [
        (("prune", "pen", "--model", "bundled", "--output", "m", "--frames", 10**7), "1 GiB")
    ],
    "`--passes`": [over(LEARN, "--passes", 10**6)],
    "`--frames` and `--skip`": [over(LEARN, name, 10**18) for name in ("--frames", "--skip")],
    "Options in seconds": [
        over(LEARN, name, 10**6) for name in ("--reconnect", "--checkpoint", "--reward-deadline")
    ],
    "`--latency`": [over(SERVE, "--latency", 10**6)],
    "`--clients`": [over(SERVE, "--clients", 16384)],
    "`--subscribe`": [((*SERVE, *("--subscribe", "ipc://camera") * 257), "256")],
    "An `ipc` path": [((*SERVE, "--listen", "ipc://" + "x" * 108), "107")],
    "Fields in a picture": [
        (("read", "x", *(f"--field=f{i}=0,0,9,9" for i in range(257))), "256"),
        (("read", "x", "--field=f=0,0,9,7"), "8 pixels"),
    ],
    "A field's or a camera's name": [
        (("read", "x", f"--field={'f' * 64}=0,0,9,9"), "63"),
        serving({"cameras": {"c" * 64: SENDER}}, "63"),
    ],
    "The file of `--config`": [
        serving({"log": "x" * (1 << 20)}, "1048576"),
        serving({"cameras": dict.fromkeys(range(257), SENDER)}, "256"),
        serving({"cameras": {"a": SENDER}, "review": 1001}, "1000"),
    ],
    "A study's sizes": [
        (("study", "reduce", "--size", ",".join("1" * 17)), "16"),
        (("study", "cortex", "--size", 8), "from 16"),
        *(
            (("study", name, "--size", 2**31), "would fit")
            for name in ("cortex", "reduce", "feedforward", "mlp", "hunters", "dendrite")
        ),
    ],
    "Dimensions of an IDX file": [reading(lambda: idx(FRAME[None, None, None]), "5 dimensions")],
    "A frame's side in an IDX file or a recording": [
        reading(lambda: idx(np.zeros((1, 65, 65))), "8 to 64"),
        reading(lambda: recording(side=65), "8 to 64"),
    ],
    "A frame's side in an array or a table": [
        reading(lambda: npy((2, 257, 257)) + bytes(2 * 257 * 257), "256")
    ],
    "An array's claim": [reading(lambda: gzip.compress(npy((5500000, 28, 28))), "4294967296")],
    "A NumPy header": [
        reading(lambda: npy((28, 28), padding=4096) + bytes(784), "4096"),
        reading(lambda: npy((1,) * 7 + (28, 28)) + bytes(784), "8 axes"),
        reading(lambda: npy((1,), "|S4097") + bytes(4097), "4096"),
    ],
    "Arrays in an `.npz`": [reading(lambda: npz(257), "256")],
    "A line of a table": [reading(lambda: "0" * ((4 << 20) + 1), "4194304")],
    "Cells in a line": [reading(lambda: "0," * 65600 + "0\n", "65600")],
    "Lines above the first row": [
        (("read", file_of(lambda: "a title\n" * 1001 + ROW), "--threads", 2), "1000 lines")
    ],
    "A label": [
        reading(lambda: f"{'x' * 64},{ROW}\n" * 2, "63"),
        ((*reading(lambda: f"16777216,{ROW}\n" * 2, "")[0], "--label-column", "first"), "16777216"),
    ],
    "Distinct labels": [reading(lambda: "".join(f"c{i},{ROW}\n" for i in range(257)), "256")],
    "A picture": [
        reading(lambda: b"P5 16385 16384 255\n", "268435456"),
        reading(lambda: b"P5 65536 8 255\n", "65535"),
    ],
    "Pages in a TIFF file": [reading(tiff_of_many_pages, "65535")],
    "Scans in a progressive JPEG": [reading(jpeg_of_many_scans, "256")],
    "Digits in a picture": [reading(page_of_ones, "4096")],
    "Depth of folders": [(("info", deep_folder), "32")],
    "A recording's frames in flight": [
        reading(lambda: recording(in_flight=4194305), "4194304"),
    ],
}


def operation(**keys):
    return [json.dumps(keys).encode()]


def last_of_many(count, parts):
    """The reply that the last of so many clients gets."""

    def ask(rig, server):
        for _ in range(count):
            (reply,) = rig.client(server, zmq.DEALER).exchange(parts())
        return json.loads(reply)["error"]

    return ask


def one(parts):
    return last_of_many(1, parts)


def many_names(rig, server):
    client = rig.client(server)
    return [client.ask("hello", name=str(number)) for number in range(255)][-1]["error"]


MESSAGES = {
    "A payload": (one(lambda: [b"{}", bytes((64 << 20) + 1)]), "67108864"),
    "Frames or rewards in a message": (one(lambda: [header(wire.REWARDS, 65537), b""]), "65536"),
    "A JSON header": (one(lambda: [b" " * (1 << 20) + b"{}"]), "1048576"),
    "A tag": (one(lambda: frame_parts(FRAME, tag="x" * 255)), "256"),
    "A picture in a message": (one(lambda: [b"{}", b"P5 4097 4096 255\n"]), "16777216"),
    "Clients at once": (last_of_many(257, lambda: operation(op="ping")), "256"),
    "Judges": (last_of_many(65, lambda: operation(op="judge")), "64"),
    "Judges' names": (many_names, "256"),
    "A judge's name": (one(lambda: operation(op="hello", name="x" * 64)), "63"),
    "A judge's credit": (one(lambda: operation(op="judge", credit=2**24 + 1)), "16777216"),
}
CALLS = {
    "A picture from the page, or a reference": ("picture", 64 << 20),
    "Any other call": ("reward", 16384),
}


def test_the_page_lists_just_these():
    listed = re.findall(r"^\| (.*?) \|", PAGE.split("## Found only")[0], re.MULTILINE)
    assert [name for name in listed if name != "What"] == [*COMMANDS, *MESSAGES, *CALLS]


@pytest.mark.parametrize("name", COMMANDS)
def test_the_command_refuses(name):
    cases = COMMANDS[name]
    for arguments, words in cases() if callable(cases) else cases:
        line = [each() if callable(each) else each for each in arguments]
        done = kenyon(*line, status=(1, 2), preexec_fn=cap)
        assert words in re.sub(r"(?<=\d),(?=\d)", "", done.err), line[:12]
        assert not Path("m").exists()


@pytest.mark.parametrize("name", MESSAGES)
def test_the_server_refuses_and_goes_on(name, rig):
    ask, words = MESSAGES[name]
    server = rig.start(*SERVE, *SMALL, "--threads", 2, preexec_fn=cap)
    first = rig.client(server)
    first.ask("ping")
    assert words in ask(rig, server)
    assert len(first.show(FRAME)) == 1


@pytest.mark.parametrize("name", CALLS)
def test_the_page_refuses_before_it_reads(name, view):
    call, most = CALLS[name]
    kenyon(*LEARN, *SMALL)
    viewer = view("--model", "m", "--threads", 2, preexec_fn=cap)
    reply = viewer.request("POST", f"/api/{call}", Origin=viewer.url, Content_Length=most + 1)
    assert reply.status == 413 and str(most).encode() in reply.body

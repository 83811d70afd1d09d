"""Exceeds each limit in docs/reference/limits.md, under a cap on CPU time and memory.

Where that is cheap, it also checks that an input just at the limit is accepted.
"""

import gzip
import io
import json
import re
import resource
import shutil
import struct
import zlib
from pathlib import Path

import lz4.block
import lz4.frame
import numpy as np
import pytest
import zmq
from PIL import Image

import rig as wire
from driver import SMALL, idx, kenyon, shapes
from rig import frame_parts, header

pytestmark = pytest.mark.slow  # a sanitizer cannot start under the cap on memory

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/reference/limits.md").read_text()
FRAME = shapes(1)[0][0].astype(np.uint8)
SENDER = {"source": "sender"}
ROW = ",".join(["0"] * 784)
LEARN = ("learn", "pen", "--frames", 1, "--sample", 1, "--threads", 2, "--model", "m")
BOX = {"box": [0, 0, 9, 9]}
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


def tiff_of_pages(count):
    """Each page is the file's first byte."""
    tags = ((256, 1), (257, 1), (258, 8), (262, 1), (273, 1), (279, 1))
    page = struct.pack("<H", 6) + b"".join(
        struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags
    )
    starts = [8 + number * (len(page) + 4) for number in range(count)]
    return b"II*\0" + page.join(struct.pack("<I", start) for start in [*starts, 0])


def blank():
    Image.new("L", (80, 80), 255).save("blank.png")
    return "blank.png"


READ = ("read", blank, "--threads", 2)


def form_of(text):
    return (*READ, "--config", file_of(lambda: text))


def site_of(camera=None, field=None, **top):
    """A site's file as `read` takes it, which checks it all and opens no camera or broker."""
    first = {**SENDER, "fields": {"f": {**BOX, **(field or {})}}, **(camera or {})}
    cameras = {"a": first, **dict.fromkeys(range(top.pop("cameras", 1) - 1), SENDER)}
    return (*form_of(json.dumps({"cameras": cameras, **top})), "--camera", "a")


def fields_of(count):
    return (*READ, *(f"--field=f{i}=0,0,9,9" for i in range(count)))


def anchors(count):
    """Four to a field."""
    marks = [f"&a{i} " for i in range(count)] + [""] * 3
    lines = (
        "  f{}: {{box: [{}0, {}0, {}9, {}9]}}\n".format(at, *marks[at : at + 4])
        for at in range(0, count, 4)
    )
    return form_of("fields:\n" + "".join(lines))


def taught(text):
    table = file_of(lambda: f"file,text\nblank.png,{text}\n")
    return (*READ, "--labels", table)


def model_beside(folder, names):
    def write():
        shutil.copy(ROOT / "tests/promises/0.2/edge.kenyon", "old")
        Path(f"old.{folder}").mkdir(exist_ok=True)
        for name in names:
            Path(f"old.{folder}", name).touch()
        return "old"

    return write


def checkpoints(count):
    names = (f"{2000 + i}-01-01T00-00-00.000Z.kenyon" for i in range(count))
    return ("checkpoints", "--model", model_beside("checkpoints", list(names)))


def journal(last):
    model = model_beside("journal", ["1.lz4", f"{last}.lz4"])
    return ("learn", "pen", "--frames", 1, "--threads", 2, "--model", model)


def model_with_detector(cells):
    """A new `edge` model, and after it just the settings of a detector's first network."""
    kenyon(*LEARN[:-1], "small", "--net", "edge", "--cells", 16, "--sample", 100)
    file = Path("small").read_bytes()
    body = lz4.block.decompress(file[24:-4], *struct.unpack_from("<I", file, 16))
    body += struct.pack("<6I", cells, 1, 1, 1, 25, 8)
    packed = lz4.block.compress(body, store_size=False)
    return sealed(struct.pack("<8s4I", b"KENYONMB", 2, 0, len(body), len(packed)) + packed)


def numbers(count):
    return ",".join(map(str, range(1, count + 1)))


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
    "Cells in each of a detector's networks": [
        reading(lambda: model_with_detector(131073), "131072")
    ],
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
    "Files in `MODEL.checkpoints`": [(checkpoints(1001), "1000")],
    "File numbers in `MODEL.journal`": [(journal(1000001), "1000000")],
    "`--reward-noise`": [((*LEARN, "--reward-noise", 0.51), "0.5")],
    "`--top`": [over(READ, "--top", 256)],
    "All buffers": [((*LEARN, *LARGE, "--batch", 65536, "--depth", 64), "8 GiB")],
    "The frames that live mode keeps": [((*LEARN, *LARGE, "--live", "--keep", 16777216), "8 GiB")],
    "The frames that `prune` holds": [
        (("prune", "pen", "--model", "bundled", "--output", "m", "--frames", 10**7), "1 GiB")
    ],
    "`--passes`": [over(LEARN, "--passes", 10**6)],
    "`--frames` and `--skip`": [over(LEARN, name, 10**18) for name in ("--frames", "--skip")],
    "Options in seconds": [
        *(
            over(LEARN, name, 10**6)
            for name in ("--reconnect", "--checkpoint", "--reward-deadline")
        ),
        *(over(READ, name, 10**6) for name in ("--settle", "--recover")),
        over(SERVE, "--reward-wait", 10**6),
    ],
    "`--camera-size` and `--raw-size`": [
        ((*READ, name, "65536x8"), "65535") for name in ("--camera-size", "--raw-size")
    ],
    "`--queue-memory`": [over(SERVE, "--queue-memory", 1048576)],
    "`--latency`": [over(SERVE, "--latency", 10**6)],
    "`--clients`": [over(SERVE, "--clients", 16384)],
    "`--subscribe`": [((*SERVE, *("--subscribe", "ipc://camera") * 257), "256")],
    "An `ipc` path": [((*SERVE, "--listen", "ipc://" + "x" * 108), "107")],
    "A list for `bench`": [
        (("bench", "--batch", numbers(65)), "64"),
        (("bench", "--batch", "1" * 200), "199"),
    ],
    "Rows of a `bench` run": [
        (("bench", *(f"--{name}={numbers(22)}" for name in ("batch", "depth", "threads"))), "10000")
    ],
    "`bench --frames` and `--check`": [
        over(("bench",), name, 10**6) for name in ("--frames", "--check")
    ],
    "`bench --rounds`": [over(("bench",), "--rounds", 1000)],
    "A report for `bench --compare`": [
        (("bench", "--compare", file_of(lambda: " " * (2**25 + 1)), "input"), "32 MiB"),
        (
            ("bench", "--compare", file_of(lambda: json.dumps({"rows": [{}] * 10_001})), "input"),
            "10000 rows",
        ),
    ],
    "`--seconds`": [over(line, "--seconds", 3600) for line in (("bench",), ("study", "reduce"))],
    "`study --epochs`": [over(("study", "mlp"), "--epochs", 1000)],
    "A study's sizes": [
        (("study", "reduce", "--size", ",".join("1" * 17)), "16"),
        (("study", "cortex", "--size", 8), "from 16"),
        *(
            (("study", name, "--size", 2**31), "would fit")
            for name in ("cortex", "reduce", "feedforward", "mlp", "hunters", "dendrite")
        ),
    ],
    "A pattern": [
        ((*READ, "--pattern", "#" + "x" * 63), "63"),
        ((*READ, "--pattern", "#" * 33), "32"),
    ],
    "A true reading": [(taught("1 " * 127 + "11"), "255"), (taught("1" * 33), "32")],
    "Fields in a picture": [
        (fields_of(257), "256"),
        (form_of(json.dumps({"fields": dict.fromkeys(range(257), BOX)})), "256"),
    ],
    "A field's box": [
        ((*READ, "--field=f=0,0,9,7"), "8 pixels"),
        ((*READ, "--field=f=0,0,65536,9"), "65535"),
    ],
    "A field's or a camera's name": [
        ((*READ, f"--field={'f' * 64}=0,0,9,9"), "63"),
        serving({"cameras": {"c" * 64: SENDER}}, "63"),
    ],
    "`--max-rate` and `max_rate`": [
        ((*READ, "--max-rate", 1.001e18), str(10**18)),
        (site_of(field={"max_rate": 1.001e18}), str(10**18)),
    ],
    "The file of `--config`": [serving({"log": "x" * (1 << 20)}, "1048576")],
    "Its YAML": [
        (form_of("[" * 33), "32"),
        (form_of("[" * (1 << 20)), "32"),
        (form_of("- " * (1 << 19)), "32"),
        (anchors(1001), "1000"),
        (form_of("[" + "".join(f"&a{i} 1," for i in range(100000)) + "]"), "1000"),
        (form_of(json.dumps(dict.fromkeys(range(1001)))), "1000"),
    ],
    "Cameras": [(site_of(cameras=257), "256")],
    "The review queue": [(site_of(review=1001), "1000")],
    "Keys in seconds": [
        *((site_of(camera={key: 10**6 + 1}), "1000000") for key in ("interval", "timeout")),
        *((site_of(field={key: 10**6 + 1}), "1000000") for key in ("settle", "recover")),
    ],
    "An MQTT topic prefix": [(site_of(mqtt={"host": "127.0.0.1", "topic": "t" * 201}), "200")],
    "Dimensions of an IDX file": [reading(lambda: idx(FRAME[None, None, None]), "5 dimensions")],
    "A frame's side in an IDX file or a recording": [
        reading(lambda: idx(np.zeros((1, 65, 65))), "8 to 64"),
        reading(lambda: recording(side=65), "8 to 64"),
    ],
    "A frame's side in an array or a table": [
        reading(lambda: npy((2, 257, 257)) + bytes(2 * 257 * 257), "256")
    ],
    "An array's declared size": [
        reading(lambda: gzip.compress(npy((5500000, 28, 28))), "4294967296")
    ],
    "A NumPy header": [
        reading(lambda: npy((28, 28), padding=4096) + bytes(784), "4096"),
        reading(lambda: npy((1,) * 7 + (28, 28)) + bytes(784), "8 axes"),
        reading(lambda: npy((1,), "|S4097") + bytes(4097), "4096"),
    ],
    "Arrays in an `.npz`": [reading(lambda: npz(257), "256")],
    "A line of a table": [reading(lambda: "0" * ((4 << 20) + 1), "4194304")],
    "Values in a line": [reading(lambda: "0," * 65600 + "0\n", "65600")],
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
    "Pages in a TIFF file": [reading(lambda: tiff_of_pages(65536), "65535")],
    "Scans in a progressive JPEG": [reading(jpeg_of_many_scans, "256")],
    "Digits in a picture": [reading(page_of_ones, "4096")],
    "Depth of folders": [(("info", deep_folder), "32")],
    "A recording's frames in flight": [
        reading(lambda: recording(in_flight=4194305), "4194304"),
    ],
}


AT_THE_LIMIT = {
    "Files in `MODEL.checkpoints`": [checkpoints(1000)],
    "`--stored-frames`": [(*LEARN, "--net", "edge", "--cells", 16, "--stored-frames", 1170)],
    "`--reward-noise`": [(*LEARN, *SMALL, "--reward-noise", 0.5)],
    "`--top`": [(*READ, "--top", 256)],
    "Options in seconds": [(*READ, "--settle", 10**6, "--recover", 10**6)],
    "A pattern": [(*READ, "--pattern", "#" * 32 + "x" * 31)],
    "A true reading": [taught(("1" * 32 + " ") * 7 + "1" * 24)],
    "Fields in a picture": [fields_of(256)],
    "A field's box": [(*READ, "--field=f=0,0,8,8")],
    "A field's or a camera's name": [(*READ, f"--field={'f' * 63}=0,0,9,9")],
    "`--max-rate` and `max_rate`": [(*site_of(field={"max_rate": 1e18}), "--max-rate", 1e18)],
    "The file of `--config`": [form_of(json.dumps({"fields": {"f": BOX}}).ljust(1 << 20))],
    "Its YAML": [anchors(1000)],
    "Cameras": [site_of(cameras=256)],
    "The review queue": [site_of(review=1000)],
    "Keys in seconds": [
        site_of({"interval": 10**6, "timeout": 10**6}, {"settle": 10**6, "recover": 10**6})
    ],
    "An MQTT topic prefix": [site_of(mqtt={"host": "127.0.0.1", "topic": "t" * 200})],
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
    "The `ids` of a reward": (one(lambda: operation(op="reward", ids=["0"] * 65537)), "65536"),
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
    "A picture from the page": ("picture", 64 << 20),
    "An edit, with its reference picture": ("edit", 64 << 20),
    "Any other call": ("reward", 16384),
}


def test_the_page_lists_just_these():
    listed = re.findall(r"^\| (.*?) \|", PAGE.split("## Limits found")[0], re.MULTILINE)
    assert [name for name in listed if name != "What"] == [*COMMANDS, *MESSAGES, *CALLS]


def prepared(arguments):
    return [each() if callable(each) else each for each in arguments]


@pytest.mark.parametrize("name", AT_THE_LIMIT)
def test_the_limit_itself_is_accepted(name):
    assert name in COMMANDS
    for arguments in AT_THE_LIMIT[name]:
        kenyon(*prepared(arguments))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_command_refuses(name):
    cases = COMMANDS[name]
    for arguments, words in cases() if callable(cases) else cases:
        line = prepared(arguments)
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

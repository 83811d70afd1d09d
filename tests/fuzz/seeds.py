"""Writes each fuzz target's seeds: python seeds.py FOLDER SEED_RUNS_PROGRAM.

A seed is some content and a last byte of options, whose meaning is the target's own.
"""

import base64
import gzip
import io
import json
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import lz4.block
import lz4.frame
import numpy as np
from PIL import Image

FRAMES = (np.random.default_rng(1).random((12, 8, 8)) < 0.3).astype(np.uint8) * 255
LABELS = np.arange(12, dtype=np.uint8) % 3
AS_FRAMES, AS_LABELS = (0, 1, 2, 19, 32), (4, 5, 6, 32)
MESSAGE_END, PART_END, STATE_END = b"\xfe\xfd", b"\xfe\xfc", b"\xfe\xfb"
RUN = 7
PAGE = np.full((40, 48), 255, np.uint8)
PAGE[8:32, 10:13] = PAGE[8:32, 36:39] = PAGE[8:11, 28:39] = 0


def idx_file(array, code=8):
    head = struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape)
    return head + array.astype(array.dtype.newbyteorder(">")).tobytes()


def idx(_):
    for array in FRAMES[:3], FRAMES[:2].reshape(2, 64), FRAMES[:2, :, :, None], FRAMES[0]:
        yield idx_file(array), AS_FRAMES
    for code, dtype in (8, "u1"), (9, "i1"), (11, "i2"), (12, "i4"), (13, "f4"):
        yield idx_file(LABELS.astype(dtype), code), AS_LABELS
    yield bytes([200]) * 2 * 784, (2,)
    whole = idx_file(FRAMES[:2])
    yield gzip.compress(whole[:50], mtime=0) + gzip.compress(whole[50:], mtime=0), AS_FRAMES


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def zipped(arrays, method):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), npy(array), method)
    return file.getvalue()


def numpy(_):
    few = FRAMES[:2]
    rows = np.column_stack([LABELS[:4], FRAMES[:4].reshape(4, 64)])
    colour = np.stack([few] * 3, axis=-1)
    for array in (
        *(few, 255 - few, few > 0, few[0], few.astype(">u2") * 257, few.astype("i8"), rows),
        *((few / 255).astype(dtype) for dtype in ("f2", ">f4", "f8")),
        *(np.asfortranarray(few), colour, colour.transpose(0, 3, 1, 2), np.tile(few[:1], 9)),
    ):
        yield npy(array), (0, 3, 32)
    for array in LABELS, LABELS.astype("f4"), np.eye(3)[LABELS], *map(LABELS.astype, ("S2", "U2")):
        yield npy(array), (4, 7)
    keras = {"x_train": few, "y_train": LABELS[:2], "x_test": few[:1], "y_test": LABELS[:1]}
    for arrays in keras, {"x": few, "a": LABELS[:2], "b": LABELS[:2]}, {"labels": LABELS}:
        members = (name.encode() + b".npy\n" + npy(array) for name, array in arrays.items())
        yield MESSAGE_END.join(members), (0, 4, 11, 192)
        yield zipped(arrays, zipfile.ZIP_DEFLATED), (0, 4)
        zipfile.ZIP64_LIMIT, usual = 8, zipfile.ZIP64_LIMIT
        yield zipped(arrays, zipfile.ZIP_STORED), (0,)
        zipfile.ZIP64_LIMIT = usual


def text(_):
    def table(rows, separator=",", end="\n"):
        return "".join(separator.join(map(str, row)) + end for row in rows)

    pixels = (FRAMES.reshape(12, 64) // 32).tolist()
    names = [f"p{i}" for i in range(64)]
    labelled = [[i % 3, *row] for i, row in enumerate(pixels)]
    for content in (
        table(pixels[:1]),
        table(labelled[:4], " ", "\r"),
        table([[i, *row] for i, row in enumerate(labelled)], "|"),
        "\ufeff# note\ntitle\n" + table([["label", *names], *labelled[:2]] * 2, ";", "\r\n"),
        table([["id", *sorted(names), "kind"], *([7, *row, '"a ""b"""'] for row in pixels[:2])]),
        table([range(65), *labelled[:2]], "\t"),
        table([["0,5", "\u22121e-1", "\uff11", "1.E+0", *pixels[0][4:]]], ";"),
        table(FRAMES[0].tolist()),
    ):
        yield content.encode(), (0, 3, 32, 64, 128)
    yield table(labelled[:2]).encode("utf-16"), (0, 2)
    for content in "1\n2\n3\n", "id,label\n1,cat\n2,dog\n", "1 2 3.0", "n\n1\n2\n", "a\t\U0001f600":
        yield content.encode(), AS_LABELS
        yield ("\ufeff" + content).encode("utf-16-be"), (4,)
    for content in "is_a,is_b,is_c\n1,0,0\n0,0,1\n", "2,b.png,7\n1,a.png,3\n", '{"a": 1}', "%PDF":
        yield content.encode(), (0, 4)


def model(made):
    for path in sorted(made.glob("*.kenyon")):
        file = path.read_bytes()
        (size,) = struct.unpack_from("<I", file, 16)
        of_format = 128 if file[8] == 2 else 0
        yield lz4.block.decompress(file[24:-4], size), (of_format, of_format + 9, of_format + 16)
        yield file[:-4], (2,)
    edges = (Path(__file__).parents[1] / "promises/0.2/edge.kenyon").read_bytes()
    yield lz4.block.decompress(edges[24:-4], *struct.unpack_from("<I", edges, 16)), (128, 137, 144)


def recording(made):
    for path in sorted(made.glob("*.lz4")):
        content = lz4.frame.decompress(path.read_bytes())
        if path.stem == "detecting":
            yield content, (4, 64)
            continue
        yield content, (0, 4, 8, 21, 44)
        yield content[:64] + b"\2" + bytes(range(72)) + b"\3" + bytes(8), (0, 4)
        yield lz4.frame.compress(content), (0, 4)
        journal = content[:8] + b"\2" + content[9:64]
        yield (
            journal + b"\10\1\0\xff\xff" + bytes(64) + b"\11\xff\xff\0\0" + bytes(range(64)),
            (0, 4),
        )
        edges = journal[:24] + struct.pack("<I", 8) + journal[28:60] + struct.pack("<I", 3)
        yield edges + b"\2" + bytes(8) + 2 * bytes(range(256)), (0, 4)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def plain_png(file):
    """The same with its one IDAT chunk unpacked."""
    at = file.index(b"IDAT")
    (size,) = struct.unpack_from(">I", file, at - 4)
    rows = zlib.decompress(file[at + 4 : at + 4 + size])
    return file[: at - 4] + struct.pack(">I", len(rows)) + b"IDAT" + rows + file[at + 4 + size :]


def bmp(info, data):
    return b"BM" + struct.pack("<III", 14 + len(info) + len(data), 0, 14 + len(info)) + info + data


def page_file():
    return saved(Image.fromarray(PAGE).convert("1"), "PPM")


def pages(image, **options):
    return saved(image, "TIFF", save_all=True, append_images=[image], **options)


def pictures(_):
    grey = Image.fromarray(FRAMES[0])
    exif = Image.Exif()
    exif[0x112] = 6
    yield exif.tobytes()[6:], (0,)
    for mode in "1", "L", "P", "RGB", "RGBA":
        yield saved(grey.convert(mode), "BMP") * 2, (0,)
    for mode in "1", "L", "LA", "P", "RGBA", "I;16":
        yield plain_png(saved(grey.convert(mode), "PNG", exif=exif)), (2,)
    for mode in "1", "L", "RGB", "I;16":
        yield saved(grey.convert(mode), "PPM") * 2, (1,)
    for mode in "L", "RGB", "CMYK":
        yield saved(grey.convert(mode), "JPEG", exif=exif, progressive=mode == "RGB") * 2, (0,)
    yield saved(grey, "PNG") * 2, (1,)
    yield saved(grey, "MPO", save_all=True, append_images=[grey]), (0,)
    for plain in b"P1 2 2 0110", b"P2\n# note\n2 1\n9\n0 9\n", b"P3 1 1 999 1 2 3":
        yield plain, (0,)
    for bits, packing in (8, 1), (4, 2), (16, 3), (32, 6):
        info = struct.pack("<IiiHHI20x4I", 40, 4, -2, 1, bits, packing, 0xF00, 0xF0, 0xF, 0xF000)
        yield bmp(info, bytes([2, 1, 0, 0, 0, 2, 1, 0, 0, 3, 1, 2, 3, 0, 0, 1] * 2)), (0,)
    yield bmp(struct.pack("<IHHHH", 12, 2, 1, 1, 24), bytes(range(8))), (0,)
    for mode, packing in ("1", "group4"), ("L", "tiff_lzw"), ("RGBA", "packbits"), ("I;16", "raw"):
        yield saved(grey.convert(mode), "TIFF", compression=packing), (0,)
    yield pages(grey), (0, 1)
    yield saved(Image.fromarray(PAGE.repeat(2, 1) > 0), "TIFF", dpi=(200, 100)), (0,)
    yield saved(grey.convert("RGBA"), "WEBP", lossless=True, exif=exif), (0, 1)
    yield saved(grey, "WEBP"), (0,)
    yield saved(grey, "AVIF", max_threads=1), (0,)
    jpeg = saved(grey, "JPEG", optimize=True)
    part = b"--a\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
    yield (part + jpeg + b"\r\n") * 3, (0, 1, 4)
    yield jpeg + jpeg[:-30] + jpeg, (0, 4)
    for kind in "gray", "bgra", "yuv420p", "nv12", "uyvy422", "gray12be":
        yield kind.encode() + b"\n" + FRAMES.tobytes(), (9, 88, 89)


def files(contents):
    return MESSAGE_END.join(name.encode() + b"\n" + each for name, each in contents.items())


def folders(made):
    digit = saved(Image.fromarray(FRAMES[0]), "PPM")
    digits = {"p/a1.pgm": digit, "p/b/a2.pgm": digit}
    for splits in ("", ""), ("set/train/", "set/Test/"), ("train/1/", "val/2/"):
        yield files({f"p/{each}{i}/a.pgm": digit for i, each in enumerate(splits)}), (0, 4)
    for table in (
        "file,label\na1.pgm,1\nb\\a2.pgm,x\n",
        "id,y\n2,3\n1,4\n",
        "a2 1\na1 2\n",
        "0\n1\n2",
    ):
        yield files({"labels": table.encode(), **digits}), (0,)
    rows = "".join(f"{i}{',0' * 63},9\n" for i in (5, 3))
    header = "id," + ",".join(f"p{i}" for i in range(64)) + "\n"
    shuffled = "id,label\n" + "".join(f"{i * 5 % 12},{i % 3}\n" for i in range(12))
    yield files({"labels": shuffled.encode(), "p": idx_file(FRAMES)}), (0,)
    for content in (header + rows).encode(), idx_file(FRAMES[:2]):
        yield files({"labels": b"id,label\n3,a\n5,b\n", "p": content}), (0,)
    readings = b"file,text\na.pbm,1 7\nb.pbm,-1.5\n"
    yield files({"labels": readings, "p/a.pbm": page_file()}), (8, 12)
    form = b"source;page;a;b\np/a.tif;1;'-1;7\np/a.tif;2;;?\n"
    scans = pages(Image.fromarray(PAGE > 0), compression="group4")
    yield files({"labels": form, "p/a.tif": scans}), (24, 28)
    yield files({"labels": form.replace(b"/a.tif", b""), "p": scans}), (24,)
    for path in sorted(made.glob("*-0.lz4")):
        whole = path.read_bytes()
        yield files({"m.journal/1.lz4": whole, "m.journal/3.lz4": whole[:-9]}), (1,)
    yield files({"m.checkpoints/2026-03-01T14-30-00.250Z.kenyon": b"", "m": b""}), (1,)
    groups = {
        "proc/self/cgroup": b"1:cpu,memory:/a\n0::/a\n",
        "proc/self/mountinfo": b"1 2 0:3 / /g rw - cgroup2 none rw\n"
        b"1 2 0:3 /a /h\\040 rw - cgroup none cpu,memory\n",
        "g/a/cpu.max": b"150 100\n",
        "h /memory.stat": b"hierarchical_memory_limit 9\n",
    }
    yield files(groups), (2,)


SITE = """\ufeff# \u00e4
settle: 0.5
mqtt: {host: h, username: u, password: p, tls: yes, topic: a/b}
cameras:
  a:  # first
    source: rtsp://u:p@h/x
    tls_verify: no
    fields:
      f:
        box:
          - 1
          - 2
          - 30
          - 40
        pattern: "##.#"
        range: [0, 1e3]
        unit: >
          kg
      g: &shared {box: [0, 0, 9, 0, 9, 9, 0, 9], never_falls: true}
  b: {source: sender, fields: {f: {box: [1, 1, 9, 9]}, h/+: {box: [2, 2, 9, 9]}}}
  c:
    source: tcp://h:1
  d: {source: x, fields: {f: *shared}}
"""


def site(_):
    yield b"reference: r.png\nfields:\n  f: {box: [1, 1, 20, 20]}\n", (0,)
    yield SITE.encode("utf-16-le"), (0,)
    for option in b"a=1,2,30,40:#.#", b"b=0,0,9,0,9,9,0,9":
        yield option, (1,)
    for camera in "abcd":
        for edit in (
            {"field": "f", "box": [1, 2, 30, 40.5], "pattern": "#*"},
            {"field": "n \u00e9", "box": [1, 2, 30, 40]},
            {"field": "f", "remove": True},
        ):
            yield SITE.encode() + MESSAGE_END + message({"camera": camera, **edit}), (0,)
    yield SITE.replace("\n", "\r\n").encode() + MESSAGE_END + b'{"camera": "c"}picture', (0,)


def page(_):
    field = {"name": 'f"', "value": 1.5, "readings": 2, "latest": {"confidence": 1, "time": 2}}
    stats = {
        "frames": 1,
        "refused_connections": 0,
        "rewards": {"received": 1, "learned": 1},
        "cameras": [{"name": "a", "state": "dead", "unmatched": True, "fields": [field]}],
    }
    host = "HTTP/1.1\r\nHost: localhost:1\r\n"
    for path in "/", "/metrics", "/health":
        yield f"GET {path} {host}\r\n".encode() + MESSAGE_END + message(stats), (0, 1)
    for call in "picture", "about", "stats", "reward", "history", "edit":
        head = f"POST /api/{call} {host}Origin: http://localhost:1\r\nContent-Length: 13\r\n\r\n"
        yield head.encode() + b'{"op":"undo"}' + MESSAGE_END + message(stats), (0, 2)


def message(header, *parts):
    return PART_END.join([json.dumps(header).encode(), *parts])


def binary(kind, count, payload, flags=0):
    return struct.pack("<4s4BIIQ", b"KNY1", kind, flags, 8, 8, count, 5, RUN) + PART_END + payload


def messages(_):
    def array(values, **keys):
        return message(
            {"dtype": str(values.dtype), "shape": values.shape, **keys}, values.tobytes()
        )

    def reward(sequence, **keys):
        return message({"op": "reward", "id": f"{RUN:016x}-{sequence}", **keys})

    tagged, rewards = bytes(16) + FRAMES[:2].tobytes(), struct.pack("<QIIQII", 0, 3, 0, 1, 2, 0)
    judge = {"op": "judge", "credit": 9, "open": True, "pictures": True}
    for talk in (
        [message({"op": op, "ref": 1}) for op in ("hello", "stats", "ping", "save", "leave")],
        [array(FRAMES[0], tag={"a": "\u00e9"}), reward(0, reward=1), reward(0, label="new")],
        [array(FRAMES[:2], tags=[1, 2]), reward(1, reward=None), reward(0, label=4)],
        [message(judge), array(FRAMES, msg="17"), reward(0, reward=False), array(FRAMES)],
        [array(FRAMES[0].astype(dtype)) for dtype in ("bool", "int16", "float32")],
        [PART_END + array(np.stack([FRAMES[0]] * 3, -1), channels="rgb", single=True)],
        [message({}, page_file()), message(judge)],
        [
            message({"op": "hello", "name": "a"}),
            array(FRAMES),
            message({"op": "reward", "ids": [f"{RUN:016x}-{i}" for i in (0, 1)], "cost": 0.5}),
            reward(0, label="new", amend=True, undoable=True, rehearse=True),
            message({"op": "undo"}),
            reward(1, reward=2, threshold=1, judge="b"),
        ],
        [
            message({**judge, "unsure_below": 0.5}),
            array(FRAMES),
            message({"op": "rename_class", "class": "two", "to": "2"}),
            array(FRAMES),
            message({"op": "remove_class", "class": "0"}),
            *(message({"op": op}) for op in ("watch", "relearn", "checkpoints")),
            message({"op": "trust", "judge": "(unnamed)"}),
            message({"op": "rollback", "to": "2026-03-01T14:30:00.5+01:00"}),
        ],
        [binary(1, 2, tagged), binary(3, 2, rewards + b"cat\0"), binary(2, 2, tagged)],
        [message({**judge, "binary": True}), binary(2, 2, tagged, 1), binary(3, 2, rewards, 1)],
    ):
        yield MESSAGE_END.join(talk), (4, 5, 6, 14, 53)
    dark = array(255 - FRAMES[:2], ink="dark", transpose=True, value_range=[0, 255])
    yield MESSAGE_END.join([dark, binary(1, 2, bytes(16 + 128), 128)]), (6,)
    for keys in {}, {"pattern": "#-#", "upright": True}:
        for verdict in {"label": "17"}, {"reward": 0}:
            talk = message(keys, page_file()), reward("0r", **verdict), message({"op": "watch"})
            yield MESSAGE_END.join(talk), (65, 66)
    grey_levels = struct.pack("<4s4BIIQ", b"KNY1", 2, 0, 28, 28, 1, 5, RUN) + PART_END
    yield grey_levels + bytes(8) + b"\xff\0\0\0\0\0\0\0" * 8 * 28, (66,)
    cells = message({"op": "cells", "frame": base64.b64encode(FRAMES[0]).decode()})
    odd_tags = array(FRAMES[:2], tags=["\0", 10**30])
    yield MESSAGE_END.join([cells, odd_tags, array(PAGE[:9, :12].astype("f4"))]), (6,)
    yield from camera_messages()


def camera_messages():
    crop = base64.b64encode(saved(Image.fromarray(PAGE[:, 24:]), "PNG")).decode()
    old, new = f"{1:016x}-s1", f"{RUN:016x}-s0"
    waiting = {"id": old, "camera": "c", "field": "b", "text": "7", "pattern": "#", "crop": crop}
    values = {"c": {"a": {"value": 9, "time": 1e9}}}
    state = files({f"{old}.json": message(waiting), "values.json": message(values)}) + STATE_END
    shown = [message({"camera": "c"}, page_file())] * 2
    looks = [
        message({"op": op, "camera": "c", "field": "a"})
        for op in ("review", "history", "snapshot", "stats")
    ]
    for talk in (
        [message({"op": "reward", "id": old, "reward": 1}), *looks],
        [*shown, message({"op": "reward", "id": new, "label": "01"}), *looks],
    ):
        yield state + MESSAGE_END.join(talk), (130,)


def replies(_):
    network = {"width": "8", "height": "8", "margin": "0.5", "rule": "paper", "levels": "2"}
    hello = {"protocol": 1, "run": "07", "mode": "live", "classes": ["a"], "network": network}
    answer = struct.pack("<QQIf", 0, 0, 1, 0.5)
    for talk in (
        [binary(4, 1, answer + b"a\0b\0").replace(b"\x08\x08", b"\0\0"), binary(5, 2, b"\0\3")],
        [binary(6, 1, answer + FRAMES[0].tobytes() + b"a\0b\0", flags) for flags in (0, 1)],
        [message({"error": "no", "stopping": False}), message({"answers": [], "ended": True})],
    ):
        yield MESSAGE_END.join([message(hello), *talk]), (1,)
    hello |= {"warnings": True, "ink": "light"}
    warned = binary(5, 1, b"\0") + PART_END + b"a\nwarning"
    yield MESSAGE_END.join([message(hello), warned]), (1,)


def names(_):
    key = "0123456789" * 4
    yield f'curve\n  public-key = "{key}"\n  secret-key = "{key}"\n'.encode(), (0,)
    for name in "tcp://[::1]:5555", "ipc://a", "*:0", "rtsp://a:b@localhost/c?password=d":
        yield name.encode(), (0, 1)
    for value in b"paper", b"12", b"0.5", b"~??#.# \\#", b"*,# kg", b"-1.5 20":
        yield value, (0, 2, 6, 32)
    for time in b"2026-03-01 14:30", b"2026-03-01T14:30:00.25+01:00":
        yield time, (0,)


def report(_):
    row = {"net": "local", "batch": 1, "schedule": "queue", "threads": 2, "tuning": "<script>\x1b"}
    row |= {"frames": 300, "samples": 10, "frames_per_second": 1e4, "interval": 0.02}
    other = row | {"threads": 4, "frames_per_second": 2e4, "contention": 0.5, "check": "bad"}
    first = message({"version": "0.1.0", "rows": [row, row | {"batch": 2, "interval": None}]})
    yield first, (0,)
    yield first + PART_END + message({"date": "2026", "rows": [other, row | {"batch": 2}]}), (0,)


def main():
    folder = Path(sys.argv[1])
    made = folder / "made"
    made.mkdir(parents=True)
    subprocess.run([Path(sys.argv[2]).resolve()], cwd=made, check=True)
    of_files = idx, numpy, text, model, recording, pictures, folders, site
    for target in *of_files, messages, replies, page, names, report:
        (folder / target.__name__).mkdir()
        for number, (content, options) in enumerate(target(made)):
            for option in options:
                seed = folder / target.__name__ / f"seed-{number}-{option}"
                seed.write_bytes(content + bytes([option]))


if __name__ == "__main__":
    main()

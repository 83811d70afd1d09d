"""Writes the folder of this build's release: python tests/promises/release.py [--again].

The folder must already hold the files that are written by hand (BY_HAND). Copy those from the last
release, and extend them with what is new. --again replaces the other files. Use it only before the
release is published, since later builds are checked against them."""

import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import lz4.block
import numpy as np
import zmq

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS / name) for name in ("cli", "net", "site", "support", "view", "../python")]

import promised  # noqa: E402
import promised_site  # noqa: E402
import rig as wire  # noqa: E402
from driver import kenyon, shapes, summarize, write_set  # noqa: E402
from papers import form, printed_line  # noqa: E402
from promised import ANY, ROOT  # noqa: E402
from rig import Rig, frame_parts, header  # noqa: E402
from sites import Broker  # noqa: E402

BY_HAND = ("program.*", "*.yaml", "corrected.csv")
SIDE = 16
FRAMES, LABELS = shapes(160, classes=4, side=SIDE)
FRAMES = FRAMES.astype(np.uint8)
EDGE = ("--net", "edge", "--levels", 9, "--frames", 25)
MODELS = {
    "local": ("--cells", 120, "--window", 8, "--lag", 24),
    "paper": ("--net", "paper", "--cells", 200),
    "edge": (*EDGE, "--lag", 0, "--cells", 600, "--early-cells", 512, "--early-lead", 0.7),
    "stored": (*EDGE, "--cells", 100, "--live", "--batch", 1, "--stored-frames", 4),
}
CHANGING = ("version", "backend", "seconds", "clients", "checkpoints", "checkpoint")
CHANGING += ("stages", "worker_stages", "unsaved")
C_ARGUMENTS = ("number.png", "digits.images", "edge.kenyon", "live.kenyon", "dated.kenyon")


def one_header(name="kenyon/kenyon.h", seen=None):
    """The public headers as one file, without comments."""
    seen = set() if seen is None else seen
    if name in seen:
        return ""
    seen.add(name)
    text = re.sub(r" */\*.*?\*/", "", (ROOT / "include" / name).read_text(), flags=re.DOTALL)
    text = re.sub(r'#include "(.*)"', lambda found: one_header(found[1], seen), text)
    return re.sub(r"\n+", "\n", text)


# Models


def body_of(model):
    packing, size = struct.unpack_from("<II", model, 12)
    if packing == 0:
        return lz4.block.decompress(model[24:-4], uncompressed_size=size)
    planes, body = zlib.decompress(model[24:-4]), bytearray(size)
    for first in range(4):
        count = len(body[first::4])
        body[first::4], planes = planes[:count], planes[count:]
    return bytes(body)


def shipped(model, body):
    """The model's file with that body, in the packing for shipping."""
    packed = zlib.compress(b"".join(body[first::4] for first in range(4)))
    whole = model[:12] + struct.pack("<III", 1, len(body), len(packed)) + packed
    return whole + struct.pack("<I", zlib.crc32(whole))


def small_detector(kept=64):
    """The first cells of each network of the bundled detector, which is too large for a sample."""
    body, info = body_of((ROOT / "models/bundled.kenyon").read_bytes()), kenyon("info", "bundled")
    cells, on, off = (
        int(re.search(rf"  {key} +(\d+)", info.out)[1]) for key in ("cells", "on", "off")
    )
    at, small = 29 * 8 + 4 + 10 * 64 + 20 + cells * (2 * (on + off) + 10 * (2 + 4)), b""
    for _ in ("proposer", "aligner", "classifier"):
        cells, on, off = struct.unpack_from("<3I", body, at)
        small += struct.pack("<I", kept) + body[at + 4 : at + 88]
        at += 88
        for bytes_per_cell in (2 * (on + off), 32, 1):
            small += body[at : at + kept * bytes_per_cell]
            at += cells * bytes_per_cell
    assert at == len(body)
    return small


def write_models(folder):
    taught = write_set("taught", FRAMES[:100], LABELS[:100])
    write_set(folder / "digits", FRAMES[100:], LABELS[100:])
    for name, options in MODELS.items():
        kenyon("learn", *taught, *options, "--model", folder / f"{name}.kenyon")
    local = (folder / "local.kenyon").read_bytes()
    (folder / "shipped.kenyon").write_bytes(shipped(local, body_of(local)))
    kenyon(
        "learn",
        "pen",
        "--net",
        "edge",
        "--cells",
        64,
        "--lag",
        0,
        "--frames",
        500,
        "--model",
        "pen.kenyon",
    )
    pen = Path("pen.kenyon").read_bytes()
    (folder / "detector.kenyon").write_bytes(shipped(pen, body_of(pen) + small_detector()))
    names = sorted(path.name for path in folder.glob("*.kenyon"))
    facts = {name: promised.model_facts(folder, name) for name in names}
    assert facts["edge.kenyon"]["answered_early"] and facts["stored.kenyon"]["stored frames"]
    assert facts["detector.kenyon"]["detector"] == "yes"
    return facts


def write_checkpoints(folder):
    lesson = (folder / "digits.images", "--labels", folder / "digits.labels", "--model", "dated")
    shutil.copy(folder / "local.kenyon", "dated")
    hashes = [summarize("read", lesson[0], "--model", "dated")["model_hash"]]
    hashes += [summarize("learn", *lesson, "--keep-checkpoints", 2)["model_hash"] for _ in "12"]
    shutil.copy("dated", folder / "dated.kenyon")
    shutil.copytree("dated.checkpoints", folder / "dated.kenyon.checkpoints")
    listed = promised.checkpoint_hashes(folder, "dated.kenyon")
    assert list(listed.values()) == hashes[:2]
    return {"dated.kenyon": listed}


# The protocol


def text(**keys):
    return [json.dumps(keys).encode()]


def conversation(run):
    """Every operation and binary kind, and errors. A request of no parts only listens."""

    def reward(number, **keys):
        return text(op="reward", id=f"{run:016x}-{100 + number}", **keys)

    tagged = struct.pack("<Q", 77) + FRAMES[105].tobytes()
    picture = b"P5 16 16 255\n" + (255 - FRAMES[104]).tobytes()
    rewards = struct.pack("<QIIQII", 106, wire.LABEL, 0, 999, wire.RIGHT, 0) + b"other\0"
    yield text(op="hello")
    yield text(op="ping", ref=1)
    yield frame_parts(FRAMES[100], tag={"any": "value"})
    yield frame_parts(FRAMES[101:103], tags=[5, 6], frames=True)
    yield frame_parts((FRAMES[103] / 255).astype(np.float32), msg="camera")
    yield [b'{"single": true}', picture]
    yield from (reward(0, reward=1), reward(0, reward=1), reward(1, reward=False))
    yield from (reward(1, label="2"), reward(2, reward=None), reward(99, reward=1))
    yield reward(3, label="new", rehearse=True)
    yield [header(wire.PIXELS, 1, side=SIDE, ref=2), tagged]
    squeezed = lz4.block.compress(tagged, store_size=False)
    yield [header(wire.PIXELS, 1, flags=wire.LZ4, side=SIDE), squeezed]
    yield [header(wire.PACKED, 1, run, side=SIDE), struct.pack("<17Q", 78, *[0x0FF0] * SIDE)]
    yield [header(wire.REWARDS, 2, run, side=SIDE), rewards]
    yield text(op="cells", frame="A" * 340 + "AA==")
    yield from (text(op="save"), text(op="stats"), text(op="unheard-of"), [b"{", b""])
    yield text(op="judge", open=True, credit=2)
    yield []
    yield text(op="leave")
    yield from judged_conversation(run, first=108)


def judged_conversation(run, first):
    """Groups, scores, amendments, named judges, and going back."""
    ids = [f"{run:016x}-{first + number}" for number in range(8)]
    declared = {"ink": "dark", "transpose": True, "value_range": [0, 255]}
    joined = (first + 6, wire.WRONG, 0, first + 7, wire.WRONG + 256, 0)
    yield text(op="hello", name="person")
    yield frame_parts(FRAMES[110:118])
    yield frame_parts(np.ascontiguousarray(255 - FRAMES[110].T), **declared)
    yield [header(wire.PIXELS, 1, flags=128, side=SIDE), bytes(8) + FRAMES[111].tobytes()]
    yield text(op="reward", ids=ids[:2], reward=0, judge="check digit")
    yield text(op="reward", id=ids[2], reward=0.9, threshold=0.5)
    yield text(op="reward", id=ids[3], cost=1, threshold=0.5)
    yield text(op="reward", id=ids[2], label="3", amend=True)
    yield text(op="reward", id=ids[4], label="03")
    yield [header(wire.REWARDS, 2, run, side=SIDE), struct.pack("<QIIQII", *joined)]
    yield [header(wire.REWARDS, 1, run, side=SIDE), struct.pack("<QII", first + 3, 513, 0)]
    yield from (text(op="save"), text(op="reward", id=ids[5], label="slip", undoable=True))
    yield from (text(op="undo"), text(op="undo"), text(op="trust", judge="check digit"))
    yield from (text(op="checkpoints"), text(op="rollback", to="2200-01-01T00:00Z"))
    yield text(op="rename_class", **{"class": "new", "to": "renamed"})
    yield from (text(op="remove_class", **{"class": "03"}), text(op="relearn"))
    yield from (text(op="hello"), text(op="stats"), text(op="save"))
    yield from (text(op="judge", name="unsure", unsure_below=0.5), text(op="leave"))


def write_live_run(folder, rig):
    server = rig.serve("--from", folder / "local.kenyon", "--model", "m", "--record", "live")
    client = rig.client(server, zmq.DEALER)
    run = int(client.ask("hello")["run"], 16)
    lines = [promised.transcribe(client, run, parts) for parts in conversation(run)]
    for part in (part for line in lines for part in line["reply"] if isinstance(part, dict)):
        part.update({key: ANY for key in CHANGING if key in part})
    (folder / "protocol.jsonl").write_text("".join(json.dumps(each) + "\n" for each in lines))
    return server.stop()["model_hash"]


# Recordings and journals


def write_recordings(folder, rig):
    digits, local = folder / "digits.images", folder / "local.kenyon"
    lesson = (digits, "--labels", folder / "digits.labels")
    recordings = {"live": {"hash": write_live_run(folder, rig)}}
    kenyon("record", digits, "--output", "frames")
    kenyon("record", digits, "--model", local, "--output", "reading")
    recordings |= {"frames": {"hash": None}, "reading": {"hash": None}}

    def learn(name, starts, *options):
        start = promised.starting_from(folder, starts[0])
        learned = promised.learned_hash(*options, *start, "--record", name)
        recordings[name] = {"hash": learned, "starts": starts}

    learn("exact", ["local.kenyon"], *lesson)
    learn("edge-exact", ["edge.kenyon"], *lesson, "--frames", 30)
    learn("edge-live", ["edge.kenyon"], *lesson, "--frames", 30, "--live", "--batch", 8)
    learn("edge-no-early", ["edge.kenyon"], *lesson, "--frames", 30, "--live", "--no-early")
    learn("stored", ["stored.kenyon"], *lesson, "--frames", 30, "--live")
    learn("from-0.1", ["bundled-0.1", "bundled"], "pen", "--frames", 8)
    Path("pictures").mkdir()
    shutil.copy(folder / "number.png", "pictures")
    Path("readings.csv").write_text("file,text\nnumber.png,-12.5\n")
    learn("detector", ["bundled"], "pictures", "--labels", "readings.csv")
    for name, facts in recordings.items():
        shutil.copy(name, folder / f"{name}.lz4")
        facts["answers"] = promised.recorded_answers(folder, f"{name}.lz4")
    return {f"{name}.lz4": facts for name, facts in recordings.items()}


def teach(rig, model, *options):
    server = rig.serve("--model", model, "--checkpoint", 0, *options)
    client = rig.client(server)
    for index, frame in enumerate(FRAMES[100:112]):
        (answer,) = client.show(frame)
        verdicts = ({"reward": 0}, {"reward": 1}, {"label": "new"}, {"label": str(index % 3)})
        assert client.reward(answer, **verdicts[index % 4]) == "learned"
    if "--exact" not in options:
        assert client.reward(answer, label="new", amend=True) == "learned"
    return server


def write_journals(folder, rig):
    """Each is left by a killed server, and must give the model of one that was stopped."""
    hashes = {}
    for name, start, *options in (
        ("live.kenyon", "local.kenyon"),
        ("exact.kenyon", "local.kenyon", "--exact"),
        ("edge-live.kenyon", "stored.kenyon"),
    ):
        shutil.copy(folder / start, "stopped")
        hashes[name] = teach(rig, "stopped", *options).stop()["model_hash"]
        shutil.copy(folder / start, f"killed-{name}")
        killed = teach(rig, f"killed-{name}", *options)
        time.sleep(2)  # a reward is on the disk within a second
        killed.kill()
        shutil.copy(f"killed-{name}", folder / name)
        shutil.copytree(f"killed-{name}.journal", folder / f"{name}.journal")
        assert promised.recovered_hash(folder, name, rig) == hashes[name]
    return hashes


# A site, a form and a benchmark


def write_pictures(folder):
    def save(picture, name):
        picture.quantize(4).save(folder / name, optimize=True)

    save(printed_line("-12.5"), "number.png")
    save(form("", ""), "form/blank.png")
    save(form("2035", "47"), "form/page.png")
    for shown in ("12.5", "47.5", "48.0"):
        save(form("", shown), f"site/{shown}.png")


def write_state(folder, rig):
    site = promised_site.start(folder, rig)
    promised_site.show(site, rig.client(site), "47.5")
    site.program.stop()
    shutil.copytree("site.kenyon.state", folder / "site/site.kenyon.state")


def site_facts(folder, rig):
    facts = promised_site.site_facts(folder, rig)
    assert [each["text"] for each in facts["/api/review"]["readings"]] == ["47.5"]
    readings = [(each["text"], each["implausible"]) for each in facts["events"][1:-1]]
    assert readings == [("12.5", "falls"), ("48.0", None)]
    return facts


def mqtt_facts(folder, rig):
    broker = Broker()
    try:
        return promised_site.mqtt_facts(folder, rig, broker)
    finally:
        broker.stop()


def write_benchmark(folder):
    options = "--net local --task read --backend cpu --schedule queue --batch 8,64 --cells 256"
    options += " --frames 300 --seconds 0.01 --rounds 2 --no-latency"
    summarize("bench", *options.split())
    shutil.copy("summary.json", folder / "bench.json")
    return {"options": options}


def apart(step, folder, with_rig=False):
    """Runs a step in an empty working folder."""
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        with Rig() as rig:
            result = step(folder, rig) if with_rig else step(folder)
        os.chdir(ROOT)
    return result


def write_release(folder):
    (folder / "kenyon.h").write_text(one_header())
    subprocess.run(["clang-format", "-i", folder / "kenyon.h"], check=True)
    (folder / "exports.txt").write_text("\n".join(sorted(promised.exports())) + "\n")
    write_pictures(folder)
    apart(write_state, folder, with_rig=True)
    return {
        "models": apart(write_models, folder),
        "recordings": apart(write_recordings, folder, with_rig=True),
        "journals": apart(write_journals, folder, with_rig=True),
        "checkpoints": apart(write_checkpoints, folder),
        "c": {
            "arguments": C_ARGUMENTS,
            "output": apart(lambda folder: promised.c_output(folder, C_ARGUMENTS), folder),
        },
        "python": promised.python_interface() | {"output": apart(promised.python_output, folder)},
        "flags": {name: " ".join(names) for name, names in promised.flags().items()},
        "bench": apart(write_benchmark, folder),
        "form": apart(promised_site.form_facts, folder),
        "site": apart(site_facts, folder, with_rig=True),
        "mqtt": apart(mqtt_facts, folder, with_rig=True),
    }


def main():
    folder = TESTS / "promises" / re.search(r"\d+\.\d+", kenyon("--version").out)[0]
    if sys.argv[1:] not in ([], ["--again"]) or not (folder / "program.py").exists():
        sys.exit(__doc__)
    if (folder / "expected.json").exists() and not sys.argv[1:]:
        sys.exit(f"{folder} holds a release already")
    for path in sorted(folder.rglob("*"), reverse=True):
        if path.is_file() and not any(map(path.match, BY_HAND)):
            path.unlink()
        elif path.is_dir() and not any(path.iterdir()):
            path.rmdir()
    expected = json.dumps(write_release(folder), indent=1, ensure_ascii=False)
    (folder / "expected.json").write_text(expected + "\n")


if __name__ == "__main__":
    main()

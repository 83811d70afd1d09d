"""`--threads` changes no answer, message, exit status or model. No test here depends on speed."""

import gzip
import json
import os
import re
import struct
import subprocess
import time
import zlib
from pathlib import Path

import numpy as np
import pytest

from driver import SMALL, idx, kenyon, last_summary, shapes, summarize
from papers import encoded, numbers, paper, parse
from videos import ffmpeg, needs_ffmpeg, needs_module

THREADS = (1, 3, 8)
STAGES = ("read", "inflate", "decode", "find", "convert", "draw", "distort", "format")
COUNT = 3000  # frames; more than a worker inflates at once
PICTURES = 40  # more than 8 threads have in their queue
# A buffer must be large, or one thread does all of it.
SPEED = ("--backend", "cpu", "--batch", 2500)
FIGURES = ("frames", "accuracy", "model_hash")


def pack(content):
    return gzip.compress(content, 1, mtime=0)


def pack_with_every_field(content):
    """The header is longer than one read of the file."""
    extra = b"Kn" + struct.pack("<H", 60_000) + bytes(60_000)
    header = b"\x1f\x8b\x08\x1e" + bytes(6) + struct.pack("<H", len(extra)) + extra
    header += b"frames.idx\0" + b"comment " * 1000 + b"\0"
    return header + struct.pack("<H", zlib.crc32(header) & 0xFFFF) + pack(content)[10:]


def flip(content, at, size=1):
    return content[:at] + bytes(b ^ 0xFF for b in content[at : at + size]) + content[at + size :]


def write_frame_files(folder):
    frames, labels = shapes(COUNT)
    frames = frames.astype(np.uint8)
    plain, packed = idx(frames), pack(idx(frames))
    members = [pack(plain[at : at + 333_333]) for at in range(0, len(plain), 333_333)]
    files = {
        "plain.idx": plain,
        "labels.idx": idx(labels),
        "dark.idx": idx(255 - frames),
        "transposed.idx": idx(frames.transpose(0, 2, 1)),
        "large.idx": idx(shapes(300, side=40)[0]),
        "frames.raw": frames[:300].tobytes(),
        "whole.gz": packed,
        "reversed.gz": pack(idx(frames[::-1])),
        "members.gz": pack(b"").join(members),
        "fields.gz": pack_with_every_field(plain),
        "cut.gz": packed[: len(packed) * 19 // 20],
        "corrupt.gz": b"".join([*members[:-1], flip(members[-1], 10, 40)]),
        "checksum.gz": flip(packed, len(packed) - 6),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    np.save(folder / "flat.npy", frames.reshape(COUNT, -1))
    floats = frames.astype(np.float32) / 255
    np.save(folder / "float.npy", floats)
    floats[[1700, 1800, 2900], 3, 3] = np.nan
    np.save(folder / "nan.npy", floats)


def page(number):
    """Their searches take unequal times."""
    return paper(str(7**number)[: 1 + number % 4], size=(300, 120) if number % 5 else (600, 400))


def write_picture_files(folder):
    (folder / "pages").mkdir()
    for number in range(PICTURES):
        kind = ("PNG", "JPEG")[number % 2]
        (folder / f"pages/{number:02}.{kind.lower()}").write_bytes(encoded(page(number), kind))
    (folder / "pages/20-bad.png").write_bytes(encoded(page(1))[:200])
    jpegs = [encoded(paper("2035", shift=i, size=(340, 120)), "JPEG") for i in range(PICTURES)]
    jpegs[20] = jpegs[20].replace(b"\xff\xc0\x00\x0b\x08", b"\xff\xc0\x00\x0b\x07")  # 7-bit samples
    (folder / "damaged.mjpeg").write_bytes(b"".join(jpegs))


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_frame_files(folder)
    write_picture_files(folder)
    labelled = ("plain.idx", "--labels", "labels.idx")
    kenyon("learn", *labelled, *SMALL, "--frames", 600, "--model", "small", cwd=folder)
    return folder


@pytest.fixture(autouse=True)
def among_inputs(inputs, in_empty_folder):
    for path in inputs.iterdir():
        Path(path.name).symlink_to(path)


def without_run_id(text):
    return re.sub(r"[0-9a-f]{16}-", "", text)


def outcome(arguments, threads, status):
    """All that a run leaves, apart from its times."""
    for name in ("learned", "seen.png", "summary.json"):
        Path(name).unlink(missing_ok=True)
    outputs = ("--quiet", "--seen", "seen.png", "--summary", "summary.json")
    done = kenyon(*arguments, *SPEED, *outputs, "--threads", threads, status=status)
    summary = last_summary() if Path("summary.json").exists() else {}
    files = [Path(name) for name in ("learned", "seen.png")]
    return done, {
        "lines": without_run_id(done.out).splitlines(),
        "messages": done.err,
        "figures": [summary.get(key) for key in FIGURES],
        "files": [file.exists() and file.read_bytes() for file in files],
    }


def agreed(*arguments, status=0):
    """Runs with each count of threads, and gives the first run."""
    done, expected = outcome(arguments, THREADS[0], status)
    for threads in THREADS[1:]:
        _, found = outcome(arguments, threads, status)
        differing = [key for key in expected if found[key] != expected[key]]
        assert not differing, f"with {threads} threads: {found['messages']}"
    return done


def read(*arguments, **options):
    return agreed("read", "--model", "small", *arguments, **options)


def answers(done):
    return [(line["answer"], line["confidence"]) for line in parse(done)]


@pytest.fixture(scope="module")
def plain_answers(inputs):
    arguments = ("plain.idx", "--model", "small", "--format", "jsonl", "--backend", "cpu")
    return answers(kenyon("read", *arguments, "--threads", 1, cwd=inputs))


@pytest.mark.parametrize(
    "source",
    [
        "plain.idx",
        "whole.gz",
        "members.gz",
        "fields.gz",
        "flat.npy",
        "float.npy",
        "dark.idx --ink dark",
        "transposed.idx --transpose",
    ],
)
def test_every_form_of_the_frames_gives_the_same_answers(source, plain_answers):
    assert answers(read(*source.split(), "--format", "jsonl")) == plain_answers


def test_gzip_files_keep_their_order_in_every_pass(plain_answers):
    files = ("whole.gz", "reversed.gz", "plain.idx", "members.gz")
    done = read(*files, "--passes", 2, "--skip", 100, "--format", "jsonl")
    assert answers(done) == ((plain_answers + plain_answers[::-1] + plain_answers * 2) * 2)[100:]


@pytest.mark.parametrize(
    ("source", "count"),
    [
        ("frames.raw --raw-size 28x28", 300),
        ("pen --frames 700", 700),
        ("plain.idx --augment --frames 700", 700),
        ("plain.idx --normalise --frames 300", 300),
        ("large.idx", 300),
        ("dark.idx", COUNT),
    ],
)
def test_frames_that_are_made_or_changed(source, count):
    assert len(parse(read(*source.split(), "--format", "jsonl"))) == count


@pytest.mark.parametrize(("name", "lines"), [("text", COUNT), ("csv", COUNT + 1), ("none", 0)])
def test_output_formats(name, lines):
    options = ("--labels", "labels.idx", "--min-confidence", 0.9, "--format", name)
    assert len(read("plain.idx", *options).out.splitlines()) == lines


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("cut.gz", "is cut off"),
        ("corrupt.gz", "damaged"),
        ("checksum.gz", "incorrect data check"),
    ],
)
def test_a_fault_in_a_list_comes_after_the_frames_before_it(name, message, plain_answers):
    done = read("whole.gz", name, "reversed.gz", "--format", "jsonl", status=1)
    assert name in done.err and message in done.err
    found = answers(done)
    assert len(found) > COUNT * 1.5 and found == (plain_answers * 2)[: len(found)]


def test_the_first_of_several_bad_values_is_named():
    assert "nan.npy: row 1701," in read("nan.npy", status=1).err


def test_a_fault_that_is_only_read_ahead_goes_unreported():
    assert read("whole.gz", "cut.gz", "--frames", COUNT + 10).err == ""


@pytest.mark.parametrize(
    ("source", "count"),
    [
        ("plain.idx --labels labels.idx", COUNT),
        ("whole.gz --labels labels.idx --passes 2 --shuffle", 2 * COUNT),
        ("float.npy --labels labels.idx --shuffle --augment --frames 700", 700),
        ("pen --frames 700", 700),
    ],
)
def test_learning_saves_the_same_model(source, count):
    done = agreed("learn", *source.split(), *SMALL, "--model", "learned", "--format", "csv")
    assert len(done.out.splitlines()) == 1 + count and Path("learned").exists()


def test_learning_that_meets_a_fault_saves_nothing():
    source = ("whole.gz", "cut.gz", *("--labels", "labels.idx") * 2)
    assert "is cut off" in agreed("learn", *source, *SMALL, "--model", "learned", status=1).err
    assert not Path("learned").exists()


@pytest.mark.parametrize("name", ["text", "csv", "jsonl"])
def test_a_folder_with_a_bad_picture(name):
    done = read("pages", "--format", name, status=1)
    assert done.err.count("20-bad.png") == 1
    order = [int(number) for number in re.findall(r"pages/(\d\d)\.", done.out)]
    assert order == sorted(order) and set(order) == set(range(PICTURES))


def test_many_picture_files_keep_the_order_that_they_are_named_in():
    names = sorted(map(str, Path("pages").glob("??.*")), reverse=True)
    sources = [line["source"] for line in parse(read(*names, "--format", "jsonl"))]
    assert list(dict.fromkeys(sources)) == names


def test_mjpeg_with_a_damaged_picture():
    done = read("damaged.mjpeg", "--format", "jsonl", status=1)
    assert list(numbers(parse(done))) == [number for number in range(PICTURES) if number != 20]
    assert "damaged.mjpeg" in done.err


@needs_module
@needs_ffmpeg
@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_video_that_is_decoded_by_several_threads(is_damaged):
    pictures = [paper("2035", shift=3 * i) for i in range(24)]
    ffmpeg("-pix_fmt", "yuv420p", "-g", "8", "-threads", "1", "video.mp4", pictures=pictures)
    if is_damaged:
        content = Path("video.mp4").read_bytes()
        middle = (content.index(b"mdat") + content.rindex(b"moov")) // 2
        Path("video.mp4").write_bytes(flip(content, middle, 300))
    done = read("video.mp4", "--format", "jsonl", status=int(is_damaged))
    found = list(numbers(parse(done)))
    assert ("is damaged" in done.err) == is_damaged
    assert found[:8] == list(range(8)) and (is_damaged or found == list(range(24)))
    # Whether FFmpeg marks a picture as damaged depends on its threads' timing.
    for _ in range(12 * is_damaged):
        kenyon("read", "video.mp4", "--model", "small", *SPEED, "--threads", 8, status=1)


# --- Memory and repeated work ---


def peak_megabytes(start, *sources):
    options = ("--model", "small", *SPEED, "--threads", 3, "--format", "jsonl", "--quiet")
    process = start("read", *sources, *options, stdout=subprocess.DEVNULL)
    # The process's own high-water mark: getrusage would count the Python that it forked from.
    status, peak = Path(f"/proc/{process.pid}/status"), 0
    while process.poll() is None:
        if found := re.search(r"VmHWM:\s*(\d+)", status.read_text()):
            peak = int(found[1])
        time.sleep(0.002)
    assert process.returncode == 0 and peak > 0
    return peak / 1024


# These two are slow so as to be left out under the sanitizers, which hold on to freed memory.
@pytest.mark.slow
def test_memory_stays_flat_over_gzip_files(start):
    Path("long.gz").write_bytes(pack(idx(np.tile(shapes(100)[0].astype(np.uint8), (100, 1, 1)))))
    few, many = (peak_megabytes(start, *["long.gz"] * count) for count in (4, 40))
    print(f"{few:.1f} MB for 31 MB of frames, {many:.1f} MB for 314 MB")
    assert many < few + 64  # how far the workers get ahead varies


@pytest.mark.slow
def test_memory_stays_flat_over_pictures(start):
    Path("wide.jpg").write_bytes(encoded(paper("2035", size=(1000, 800)), "JPEG"))
    for count in (20, 200):
        Path(f"{count}").mkdir()
        for number in range(count):
            os.link("wide.jpg", f"{count}/{number}.jpg")
    few, many = (peak_megabytes(start, count) for count in (20, 200))
    print(f"{few:.1f} MB for 16 MB of pixels, {many:.1f} MB for 160 MB")
    assert many < few + 48


def worker_events(*arguments):
    kenyon("read", *arguments, "--model", "small", *SPEED, "--trace", "trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    groups = {e["args"]["name"]: e["pid"] for e in events if e["name"] == "process_name"}
    group = groups["input and output workers"]
    return [event["name"] for event in events if event["ph"] == "X" and event["pid"] == group]


def test_a_gzip_file_is_inflated_once_for_all_passes():
    def blocks(*arguments):
        """With one thread their size is fixed, and none is inflated before the trace starts."""
        return worker_events(*arguments, "--threads", 1).count("inflate")

    once = blocks("whole.gz")
    assert 0 < blocks("whole.gz", "--passes", 4) <= once + 1
    assert blocks(*["whole.gz"] * 4) > 3 * once


# --- What is reported ---


@pytest.mark.parametrize(
    ("source", "threads", "used", "unused"),
    [
        ("whole.gz", 1, "inflate format", "decode find draw distort"),
        ("float.npy", 3, "read convert format", "inflate decode find draw distort"),
        ("pen --frames 700 --augment", 3, "draw distort", "inflate decode find"),
        ("pages/01.jpeg pages/02.png", 8, "decode find", "inflate draw distort"),
    ],
)
def test_stages_show_in_the_report_summary_and_trace(source, threads, used, unused):
    arguments = (*source.split(), "--threads", threads)
    done = kenyon("read", *arguments, "--model", "small", *SPEED, "--summary", "summary.json")
    summary = last_summary()
    stages = summary["worker_stages"]
    assert summary["workers"] == threads and tuple(stages) == STAGES
    assert all(stage["thread_seconds"] >= stage["working"] for stage in stages.values())
    for shown in (
        {name for name, stage in stages.items() if stage["working"] > 0},
        set(re.findall(r"^  (\w+) +[\d.]+% +[\d.]+%  on [\d.]+ threads", done.err, re.MULTILINE)),
        set(worker_events(*arguments)),
    ):
        assert shown >= set(used.split()) and not shown & set(unused.split())


def test_the_default_is_omp_num_threads():
    arguments = ("read", "pen", "--frames", 1, "--model", "small", *SPEED)
    environment = os.environ | {"OMP_NUM_THREADS": "5"}
    assert summarize(*arguments, env=environment)["workers"] == 5
    assert summarize(*arguments, "--threads", 2, env=environment)["workers"] == 2


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--device 0", 1, "CUDA|GPU"),
        ("--device 0 --backend cpu", 2, "the cpu back end has no GPU device"),
        ("--device -1", 2, "--device"),
        ("--device 1024", 2, "--device"),
    ],
)
def test_a_device_is_refused_without_a_gpu(options, status, message):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = kenyon("read", "pen", "--frames", 1, *options.split(), status=status, env=hidden)
    assert re.search(message, done.err) and done.out == ""

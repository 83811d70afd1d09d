"""Video in files and pipes."""

import os
import random
import shutil
import struct
import subprocess
import time
from pathlib import Path

import pytest

from driver import PROGRAM, kenyon, last_summary
from papers import encoded, numbers, paper, parse, read_lines
from videos import (
    JPEGS,
    MODULE,
    MOVING,
    check_moving,
    esp32_parts,
    ffmpeg,
    needs_ffmpeg,
    needs_module,
    y4m,
)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "PPM"])
def test_pictures_in_a_row_are_a_video(kind):
    check_moving(read_lines("-", input=b"".join(encoded(picture, kind) for picture in MOVING)))


@pytest.mark.parametrize(
    ("kind", "padding"),
    [
        ("JPEG", bytes(3)),
        ("JPEG", bytes(70000)),
        ("JPEG", b"\xff" * 9),
        ("JPEG", b"\r\n"),
        ("JPEG", random.Random(1).randbytes(200)),
        ("PNG", bytes(5)),
        ("BMP", bytes(5)),
        ("PPM", b"\n"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_padding_between_pictures(kind, padding):
    check_moving(read_lines("-", input=b"".join(encoded(one, kind) + padding for one in MOVING)))


def test_a_multipart_stream_through_a_pipe():
    content = b"".join(esp32_parts(JPEGS))
    check_moving(read_lines("-", input=content))
    check_moving(read_lines("-", input=b"\r\n--frame\r\n" + content))


def test_a_picture_in_a_photos_trailer_makes_no_video():
    depth = encoded(paper("7"), "JPEG", dpi=(72, 72))
    Path("a.jpg").write_bytes(JPEGS[0] + b"\0\0\x01\x0aDepthMap" + depth)
    assert kenyon("read", "a.jpg").out == "2035\n"


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "PPM"])
def test_a_damaged_picture_is_named_and_the_rest_are_read(kind):
    whole = encoded(paper("2035"), kind)
    half = len(whole) // 2
    damaged = [whole[:size] for size in (half, 30, 110, 200, len(whole) - 99)]
    damaged.append(bytes(8) + whole[8:])
    if kind == "JPEG":
        damaged += [whole[:half].ljust(2 * len(whole), b"\0"), whole[:half] + whole[half + 400 :]]
    Path("video").write_bytes(b"".join(one + whole for one in damaged) + whole[:half])
    for name, options in ("video", {}), ("-", {"input": Path("video").read_bytes()}):
        done = kenyon("read", name, "--format", "jsonl", status=1, **options)
        assert numbers(parse(done)) == dict.fromkeys(range(1, 2 * len(damaged), 2), "2035")
        for number in range(0, 2 * len(damaged) + 1, 2):
            assert f", picture {number}: " in done.err


def test_votes_outweigh_one_picture_and_text_shows_changes():
    texts = ["20"] * 6 + ["25"] + ["20"] * 2 + ["203"] * 2
    content = b"".join(encoded(paper(text)) for text in texts)
    assert kenyon("read", "-", input=content).out == "-\t0\t20\n-\t9\t203\n"


@needs_module
@needs_ffmpeg
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts", "a.h264", "a.gif", "a.y4m"])
def test_video_files(name):
    ffmpeg("-pix_fmt", "gray" if name == "a.gif" else "yuv420p", "-q:v", "2", name)
    os.rename(name, "video")
    check_moving(read_lines("video"))
    if name != "a.mp4":
        check_moving(read_lines("-", input=Path("video").read_bytes()))


def turn_upright(path):
    content = Path(path).read_bytes()
    plain = struct.pack(">9i", 65536, 0, 0, 0, 65536, 0, 0, 0, 1 << 30)
    turned = struct.pack(">9i", 0, -65536, 0, 65536, 0, 0, 0, 0, 1 << 30)
    at = content.index(plain, content.index(b"tkhd"))
    Path(path).write_bytes(content[:at] + turned + content[at + len(plain) :])


@needs_module
@needs_ffmpeg
def test_a_phone_held_upright():
    ffmpeg("-vf", "transpose=clock", "-pix_fmt", "yuv420p", "a.mp4")
    turn_upright("a.mp4")
    shown = ["ffmpeg", "-v", "error", "-i", "a.mp4", "-f", "yuv4mpegpipe", "-"]
    check_moving(read_lines("-", input=subprocess.check_output(shown)))
    check_moving(read_lines("a.mp4"))


@needs_module
@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "filters"),
    [
        ("wide.mp4", "scale=200:240"),
        ("tall.mkv", "scale=400:120"),
        ("wide.mjpeg", "scale=200:240"),
        ("turned.mp4", "scale=200:240,transpose=clock"),
    ],
)
def test_pixels_that_are_not_square(name, filters):
    pixels = "yuvj420p" if name.endswith("mjpeg") else "yuv420p"
    ffmpeg("-vf", f"setsar=1,{filters}", "-pix_fmt", pixels, "-q:v", "2", name)
    if name == "turned.mp4":
        turn_upright(name)
    check_moving(read_lines(name))
    assert "400x240" in kenyon("info", name).out


@needs_module
@needs_ffmpeg
@pytest.mark.parametrize(("codec", "timed"), [("libx264", "0"), ("mpeg2video", "1")])
def test_a_transport_stream_that_starts_in_mid_packet(codec, timed):
    coding = ["-c:v", codec, "-pix_fmt", "yuv420p", "-q:v", "2", "-g", "12", "-bf", "0"]
    muxing = ["-f", "mpegts", "-mpegts_m2ts_mode", timed, "-"]
    content = ffmpeg(*coding, *muxing, pictures=MOVING[:1] * 36)
    Path("cut").write_bytes(content[7:])
    # The second starts in stuffing, which is as even as a raw frame's paper.
    for lines in read_lines("cut"), read_lines("-", input=content[100:]):
        assert list(numbers(lines).values()) == ["2035"] * 36
    in_first_picture = content.index(b"\0\0\1\xe0") + 35
    assert set(numbers(read_lines("-", input=content[in_first_picture:])).values()) == {"2035"}
    lines = read_lines("-", input=content[1001:])
    assert list(numbers(lines).values()) == ["2035"] * 24


@needs_module
@needs_ffmpeg
def test_damaged_video():
    ffmpeg("-c:v", "mjpeg", "-q:v", "2", "-movflags", "faststart", "a.mov")
    content = Path("a.mov").read_bytes()
    Path("a.mov").write_bytes(content[: len(content) // 2])
    done = kenyon("read", "a.mov", "--format", "jsonl", status=1)
    assert numbers(parse(done))[2] == "2035" and "a.mov: is damaged or cut off" in done.err
    Path("a.mov").write_bytes(content[:40])
    assert "a.mov: is a video that is damaged" in kenyon("read", "a.mov", status=1).err


def test_ffmpeg_is_loaded_only_for_video_and_only_from_beside_the_library():
    Path("a.png").write_bytes(encoded(paper("2")))
    Path("a.y4m").write_bytes(y4m(MOVING[:1]))
    traced = os.environ | {"LD_DEBUG": "files"}
    assert "libav" not in kenyon("read", "a.png", env=traced).err
    if MODULE.exists():
        assert "libavcodec" in kenyon("read", "a.y4m", env=traced).err
        shutil.copy(MODULE, ".")
    Path("bin").mkdir()
    for file in (PROGRAM, PROGRAM.parent / "libkenyon.so.0"):
        shutil.copy(file, "bin")
    here = os.environ | {"LD_LIBRARY_PATH": "bin:."}
    done = subprocess.run(["bin/kenyon", "read", "a.y4m"], capture_output=True, env=here)
    assert done.returncode == 1
    assert f"video needs {Path.cwd()}/bin/{MODULE.name}" in done.stderr.decode()


@needs_module
def test_a_missing_camera():
    name = "/dev/video-absent"
    assert f"{name}: there is no such camera" in kenyon("read", name, status=1).err


@needs_module
def test_paced_video_takes_its_time_and_counts_what_it_drops():
    Path("slow").write_bytes(y4m(MOVING[:6], rate=10))
    began = time.monotonic()
    assert 5 in numbers(read_lines("slow", "--pace"))
    assert time.monotonic() - began >= 0.5
    Path("fast").write_bytes(y4m(MOVING * 20, rate=100000))
    lines = read_lines("fast", "--pace", "--summary", "summary.json", "--annotate", "slows it")
    summary = last_summary()
    assert (
        summary["dropped_pictures"] > 0 and summary["dropped_pictures"] + summary["pictures"] == 240
    )
    assert len(numbers(lines)) == summary["pictures"] and lines[-1]["picture"] == 239
    assert "live" in kenyon("read", "fast", "--pace", "--passes", 2, status=2).err

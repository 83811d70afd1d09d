"""A V4L2 camera's mode, through FFmpeg and a made-up driver."""

import os
from pathlib import Path

import pytest

from driver import PROGRAM, kenyon
from papers import encoded, paper
from videos import needs_module

DRIVER = PROGRAM.parent / "tests/libfake_camera.so"
pytestmark = [
    needs_module,
    pytest.mark.skipif(not DRIVER.exists(), reason="the C tests are not built"),
]


def read_camera(*options, limit=4, status=0, **variables):
    """Gives the run, and the modes that the driver has logged."""
    for size in (640, 480), (400, 240):
        picture = paper("2035", size=size)
        Path(f"MJPG-{size[0]}").write_bytes(encoded(picture.convert("RGB"), "JPEG"))
        yuyv = bytearray(b"\x80" * 2 * size[0] * size[1])
        yuyv[::2] = picture.tobytes()
        Path(f"YUYV-{size[0]}").write_bytes(yuyv)
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    preloaded = f"{DRIVER} {os.environ.get('LD_PRELOAD', '')}"
    env = os.environ | {"LD_PRELOAD": preloaded, "ASAN_OPTIONS": sanitizer} | variables
    done = kenyon("read", "/dev/video-fake", "--frames", limit, *options, status=status, env=env)
    return done, Path("modes.log").read_text().splitlines()


@pytest.mark.parametrize(
    ("options", "mode"),
    [
        ("", "MJPG 400x240 15"),
        ("--camera-size 640x480", "MJPG 640x480 15"),
        ("--camera-format yuyv422", "YUYV 400x240 15"),
        ("--camera-rate 30000/1001", "MJPG 400x240 30"),
    ],
)
def test_only_what_is_asked_for_changes(options, mode):
    done, modes = read_camera(*options.split())
    assert done.out.endswith("\t2035\n") and modes == [f"streams {mode}", f"left {mode}"]


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (
            "--camera-size 1920x1080",
            1,
            "1920x1080 as mjpeg (the nearest is 640x480); it offers 640",
        ),
        ("--camera-format h264", 1, "no format 'h264'; it offers yuyv422, mjpeg"),
        ("--camera-rate 60", 1, "60 pictures a second at 400x240 as mjpeg; it offers 30, 15"),
        ("--camera-rate fast", 2, "'fast' is not a rate"),
    ],
)
def test_a_refusal_lists_the_choices_and_leaves_the_mode(options, status, words):
    done, modes = read_camera(*options.split(), status=status)
    assert words in done.err and modes[-1] == "left MJPG 400x240 15"


def test_the_mode_outlasts_unplugging():
    done, modes = read_camera(limit=16, UNPLUG="1")
    assert "reconnected" in done.err and modes[:2] == ["streams MJPG 400x240 15"] * 2

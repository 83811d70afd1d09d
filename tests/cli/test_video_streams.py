"""Pictures, video and live streams by URL, from servers that the tests run on loopback."""

import itertools
import signal
import threading
import time
from pathlib import Path

import pytest

from driver import interrupt, kenyon, last_summary, read_until
from papers import encoded, numbers, paper, parse, read_lines
from videos import (
    JPEGS,
    body,
    check_moving,
    esp32_parts,
    ffmpeg,
    h264_units,
    mjpeg,
    needs_ffmpeg,
    needs_module,
    request,
    rtsp,
    server,
    sideways_jpeg,
)

pytestmark = needs_module
MULTIPART = "multipart/x-mixed-replace;boundary=123456789000000000000987654321"
SECOND = encoded(paper("20"), "JPEG")


def slowly(chunks):
    for chunk in chunks:
        yield chunk
        time.sleep(0.005)


def texts(done):
    return [line.split("\t")[2] for line in done.out.splitlines()]


def test_an_mjpeg_stream_that_breaks_comes_back_and_is_stopped(start):
    with server(mjpeg("20", 25), mjpeg("203", 25, then_hang=True)) as address:
        process = start("read", f"http://me:secret@{address}/", "--summary", "summary.json")
        out = read_until(process.stdout, b"\t203\n").decode()
        err = interrupt(process)
    assert out.splitlines()[0].split("\t")[::2] == [f"http://me@{address}/", "20"]
    assert "reconnecting" in err and "reconnected" in err and "secret" not in out + err
    assert last_summary()["reconnections"] == 1


def test_a_stream_that_stays_away_or_is_refused():
    with server(mjpeg("20", 25)) as address:
        done = kenyon("read", f"http://{address}/", "--reconnect", 1, status=1)
    assert done.out.endswith("\t20\n") and "gave up after 1 s" in done.err

    def refuse(connection):
        request(connection)
        connection.sendall(b"HTTP/1.0 404 Not Found\r\n\r\n")

    with server(refuse) as address:
        assert "404" in kenyon("read", f"http://{address}/", status=1).err


@needs_ffmpeg
def test_an_rtsp_stream(start):
    units = h264_units()
    with server(rtsp(units * 3), rtsp(units * 3)) as address:
        process = start("read", f"rtsp://{address}/camera")
        read_until(process.stdout, b"\t2035\n")
        read_until(process.stderr, b"reconnected")
        interrupt(process)


def test_an_esp32_camera_with_a_damaged_picture(start):
    jpegs = itertools.chain([JPEGS[0], JPEGS[1][:2000]], itertools.repeat(SECOND))
    with server(body(slowly(esp32_parts(jpegs)), "chunks", kind=MULTIPART)) as address:
        process = start("read", f"http://{address}/stream")
        read_until(process.stdout, b"\t20\n")
        err = interrupt(process)
    assert "/stream, picture 1: " in err and "reconnecting" not in err


def test_a_jpeg_by_url_is_read_as_the_file_is():
    Path("a.jpg").write_bytes(sideways_jpeg("2035"))
    with server(body(sideways_jpeg("2035"))) as address:
        fetched = read_lines(f"http://{address}/a.jpg")
    assert numbers(fetched) == {0: "2035"}
    assert [line["box"] for line in fetched] == [line["box"] for line in read_lines("a.jpg")]


def test_padding_and_damage_by_url():
    jpegs = [jpeg[:2000] if number == 5 else jpeg for number, jpeg in enumerate(JPEGS)]
    with server(body(bytes(50).join(jpegs))) as address:
        done = kenyon("read", f"http://{address}/", "--format", "jsonl", status=1)
    assert numbers(parse(done)) == dict.fromkeys(set(range(12)) - {5}, "2035")
    assert ", picture 5: " in done.err


@pytest.mark.parametrize("framing", ["length", "chunks", "close"])
def test_pictures_by_url_are_each_read_once(framing):
    with server(body(JPEGS[0], framing), body(SECOND, framing)) as address:
        done = kenyon("read", f"http://{address}/a", f"http://{address}/b")
    assert texts(done) == ["2035", "20"] and "warning" not in done.err


@needs_ffmpeg
@pytest.mark.parametrize("framing", ["chunks", "close"])
def test_videos_of_no_stated_length_are_read_whole(framing):
    content = ffmpeg("-pix_fmt", "yuv420p", "-f", "mpegts", "-")[7:]
    with server(body(content, framing), body(b"".join(JPEGS), framing)) as address:
        lines = read_lines(f"http://{address}/a", f"http://{address}/b")
    assert len(lines) == 96
    check_moving(lines[:48])
    check_moving(lines[48:])


def test_a_lone_snapshot_of_no_stated_length_is_fetched_again():
    with server(*[body(SECOND, "close"), body(SECOND, "chunks")] * 50) as address:
        done = kenyon("read", f"http://{address}/", "--frames", 6, "--format", "jsonl")
    assert list(numbers(parse(done)).values()) == ["20"] * 3 and "reconnecting" not in done.err
    with server(body(SECOND, "chunks")) as address:
        assert texts(kenyon("read", f"http://{address}/", "--reconnect", 0)) == ["20"]


def test_a_live_stream_that_ends_gives_way_to_the_next():
    with server(mjpeg("203", 3)) as first, server(*[body(SECOND)] * 2) as second:
        assert texts(kenyon("read", f"http://{first}/", f"http://{second}/")) == ["203", "20"]


def test_a_live_stream_that_is_lost_gives_way_to_the_next():
    def cut_off(connection):
        request(connection)
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n")
        connection.sendall(b"".join(esp32_parts(JPEGS[:1])))

    Path("b.jpg").write_bytes(SECOND)
    with server(cut_off) as address:
        done = kenyon("read", f"http://{address}/", "b.jpg", "--reconnect", 0, status=1)
    assert "\t2035\n" in done.out and "\t20\n" in done.out and address in done.err


def test_a_stream_that_turns_out_endless_says_what_waits(start):
    Path("b.jpg").write_bytes(SECOND)
    with server(body(slowly(itertools.repeat(JPEGS[0])), "chunks")) as address:
        process = start("read", f"http://{address}/", "b.jpg")
        read_until(process.stderr, b"the sources after it are not read until it ends")
        interrupt(process)


@pytest.mark.slow
def test_time_spent_suspended_is_not_the_servers_silence(start):
    is_suspended = threading.Event()

    def pieces():
        yield from JPEGS[:8]  # enough to settle
        is_suspended.wait()
        yield from JPEGS[8:]

    Path("b.jpg").write_bytes(SECOND)
    with server(body(pieces(), "chunks")) as address:
        process = start("read", f"http://{address}/", "b.jpg", "--summary", "summary.json")
        read_until(process.stdout, b"\t2035\n")
        time.sleep(0.2)
        process.send_signal(signal.SIGSTOP)
        time.sleep(10.2)
        process.send_signal(signal.SIGCONT)
        time.sleep(0.3)
        is_suspended.set()
        _, err = process.communicate()
    assert process.returncode == 0, err
    assert last_summary()["pictures"] == len(JPEGS) + 1

"""Videos for the tests, and servers on loopback that play cameras."""

import contextlib
import functools
import re
import shutil
import socket
import struct
import subprocess
import threading
import time

import pytest
from PIL import Image

from driver import PROGRAM
from papers import encoded, numbers, paper

MODULE = PROGRAM.parent / "libkenyon-video.so"
needs_module = pytest.mark.skipif(not MODULE.exists(), reason="built without FFmpeg")
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="no ffmpeg program")
MOVING = [paper("2035", shift=3 * i) for i in range(12)]


def y4m(pictures, rate=25):
    header = f"YUV4MPEG2 W400 H240 F{rate}:1 Ip Cmono\n".encode()
    return header + b"".join(b"FRAME\n" + picture.tobytes() for picture in pictures)


def ffmpeg(*arguments, pictures=MOVING):
    command = ["ffmpeg", "-v", "error", "-y", "-i", "-", *arguments]
    return subprocess.run(command, input=y4m(pictures), stdout=subprocess.PIPE, check=True).stdout


def check_moving(lines):
    assert numbers(lines) == dict.fromkeys(range(12), "2035")
    assert len({(line["track"], line["answer"]) for line in lines}) == 4


@contextlib.contextmanager
def server(*visits):
    """Serves a connection with each function in turn, and then stops listening."""
    listener = socket.create_server(("127.0.0.1", 0))

    def serve():
        for visit in visits:
            with contextlib.suppress(OSError), listener.accept()[0] as connection:
                visit(connection)
        listener.close()

    address = f"127.0.0.1:{listener.getsockname()[1]}"
    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    yield address
    with contextlib.suppress(OSError):
        listener.shutdown(socket.SHUT_RDWR)
    thread.join()


def request(connection):
    text = b""
    while not text.endswith(b"\r\n\r\n"):
        if not (more := connection.recv(1)):
            raise ConnectionError
        text += more
    return text.decode()


def mjpeg(text, count, then_hang=False):
    def visit(connection):
        request(connection)
        kind = b"multipart/x-mixed-replace; boundary=frame"
        connection.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: %s\r\n\r\n" % kind)
        jpeg = encoded(paper(text), "JPEG")
        part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"
        for _ in range(count):
            connection.sendall(part % (len(jpeg), jpeg))
            time.sleep(0.02)
        if then_hang:
            connection.recv(1)

    return visit


def rtsp(units):
    """H.264 units, each in one RTP packet, within the RTSP connection."""
    description = "v=0\r\ns=x\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:v\r\n"

    def visit(connection):
        asked = ""
        while not asked.startswith("PLAY"):
            asked = request(connection)
            body = description if asked.startswith("DESCRIBE") else ""
            connection.sendall(
                f"RTSP/1.0 200 OK\r\n{re.search(r'CSeq: [0-9]+', asked)[0]}\r\nSession: 1\r\n"
                "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
        stamp = 0
        for number, unit in enumerate(units):
            is_picture = unit[0] & 31 in (1, 5)
            packet = struct.pack(">BBHII", 0x80, 96 | is_picture << 7, number, stamp, 1) + unit
            connection.sendall(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
            stamp += 3600 * is_picture
            time.sleep(0.02 * is_picture)

    return visit


@functools.cache
def h264_units():
    coded = ffmpeg("-pix_fmt", "yuv420p", "-profile:v", "baseline", "-f", "h264", "-")
    return [unit.rstrip(b"\0") for unit in coded.split(b"\0\0\1")[1:]]


def body(content, framing="length", kind="application/octet-stream"):
    """Answers an HTTP request. The body's end is told by its length, by its chunks, or by closing.
    Without a length, `content` may also be many pieces."""

    def visit(connection):
        request(connection)
        header = {"chunks": "Transfer-Encoding: chunked", "close": "Connection: close"}.get(framing)
        header = header or f"Content-Length: {len(content)}"
        connection.sendall(f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\n{header}\r\n\r\n".encode())
        for piece in [content] if isinstance(content, bytes) else content:
            connection.sendall(
                b"%x\r\n%s\r\n" % (len(piece), piece) if framing == "chunks" else piece
            )
        if framing == "chunks":
            connection.sendall(b"0\r\n\r\n")

    return visit


def esp32_parts(jpegs):
    """As many ESP32 cameras send them: the boundary comes only after each picture."""
    for jpeg in jpegs:
        yield b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
        yield jpeg
        yield b"\r\n--123456789000000000000987654321\r\n"


def sideways_jpeg(text):
    exif = Image.Exif()
    exif[0x112] = 6
    return encoded(paper(text).transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif)


JPEGS = [encoded(picture, "JPEG") for picture in MOVING]

"""Times one client's single frames while another keeps `kenyon serve` busy without a pause."""

import argparse
import io
import json
import multiprocessing
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from typing import Any

import numpy as np
import zmq
from PIL import Image, ImageDraw, ImageFont

ROOT = Path(__file__).resolve().parents[1]
Socket = zmq.Socket[bytes]
PAUSE_SECONDS = 0.001  # between the single frames
FLOOD = 64  # requests that a client has on their way at once


def connect(endpoint: str) -> Socket:
    socket: Socket = zmq.Context().socket(zmq.DEALER)
    socket.rcvtimeo = 60000
    socket.connect(endpoint)
    return socket


def receive(socket: Socket) -> dict[str, Any]:
    reply: dict[str, Any] = json.loads(socket.recv_multipart()[0])
    if "error" in reply:
        raise RuntimeError(reply["error"])
    return reply


def read_frame(socket: Socket) -> dict[str, Any]:
    frame = np.zeros((1, 28, 28), np.uint8)
    frame[0, 4:24, 13:16] = 255
    socket.send_multipart([b'{"dtype":"uint8","shape":[1,28,28]}', frame.tobytes()])
    return receive(socket)


def encoded(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1)
    return file.getvalue()


def photo() -> bytes:
    """12 megapixels of grainy paper, with a number on it."""
    grain = np.random.default_rng(1).integers(200, 216, (3000, 4000, 3), np.uint8)
    picture = Image.fromarray(grain)
    ImageDraw.Draw(picture).text((800, 1200), "20481", "black", ImageFont.load_default(600))
    return encoded(picture)


def page() -> bytes:
    """Small print, with about as many marks as the finder takes."""
    picture, font = Image.new("L", (2480, 3508), 235), ImageFont.load_default(34)
    for row, numbers in enumerate(np.random.default_rng(2).integers(10**6, 10**7, (46, 12))):
        ImageDraw.Draw(picture).text((90, 70 + 72 * row), "    ".join(map(str, numbers)), 20, font)
    return encoded(picture)


def sender(draw: Callable[[], bytes], ahead: int) -> Callable[[Socket], Callable[[], object]]:
    def prepare(socket: Socket) -> Callable[[], object]:
        message = [b"{}", draw()]
        for _ in range(ahead - 1):
            socket.send_multipart(message, copy=False)
        return lambda: (socket.send_multipart(message, copy=False), receive(socket))

    return prepare


def ask(socket: Socket, **request: object) -> dict[str, Any]:
    socket.send_json(request)
    return receive(socket)


def rehearse(socket: Socket) -> object:
    answer = read_frame(socket)["answers"][0]
    return ask(socket, op="reward", id=answer["id"], label="1", rehearse=True)


LOADS: dict[str, Callable[[Socket], Callable[[], object]]] = {
    "nothing": lambda _: lambda: time.sleep(0.01),
    "photo": sender(photo, 1),
    "photos": sender(photo, FLOOD),
    "page": sender(page, 1),
    "pages": sender(page, FLOOD),
    "rehearsal": lambda socket: lambda: rehearse(socket),
    "save": lambda socket: lambda: ask(socket, op="save"),
}


def keep_busy(endpoint: str, load: str, done: "Synchronized[int]") -> None:
    step = LOADS[load](connect(endpoint))
    while True:
        step()
        done.value += 1


def measure(endpoint: str, load: str, seconds: float) -> str:
    done = multiprocessing.Value("i", 0)
    other = multiprocessing.Process(target=keep_busy, args=(endpoint, load, done), daemon=True)
    other.start()
    while not done.value and other.is_alive():
        time.sleep(0.01)
    times, before, end = [], done.value, time.perf_counter() + seconds
    with connect(endpoint) as socket:
        read_frame(socket)
        while (start := time.perf_counter()) < end:
            read_frame(socket)
            times.append(1000 * (time.perf_counter() - start))
            time.sleep(PAUSE_SECONDS)
    if not other.is_alive():
        raise SystemExit(f"{load}: the busy client failed")
    other.kill()
    p50, p99, most = np.percentile(times, [50, 99, 100])
    return (
        f"| {load} | {(done.value - before) / seconds:.1f} | {p50:.2f} | {p99:.2f} | {most:.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to the server.")
    add = parser.add_argument
    add("--command", type=Path, default=os.environ.get("KENYON", ROOT / "build/kenyon"))
    add("--seconds", type=float, default=5, help="for each load (default: 5)")
    add("--load", action="append", choices=LOADS, help="may be repeated (default: all)")
    options, others = parser.parse_known_args()
    print("| Load | Its requests a second | p50, ms | p99, ms | Longest, ms |\n" + "|---" * 5 + "|")
    for load in options.load or LOADS:
        with tempfile.TemporaryDirectory() as folder:
            endpoint = f"ipc://{folder}/socket"
            line = [options.command, "serve", "--from", "bundled", "--model", f"{folder}/model"]
            with subprocess.Popen([*line, "--listen", endpoint, "--quiet", *others]) as server:
                try:
                    print(measure(endpoint, load, options.seconds), flush=True)
                finally:
                    server.terminate()


if __name__ == "__main__":
    main()

"""How many MJPEG cameras one `kenyon serve --config` holds, and how soon it reports a change."""

import argparse
import contextlib
import io
import json
import os
import re
import socket
import subprocess
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

PROGRAM = Path(os.environ.get("KENYON", Path(__file__).parents[1] / "build/kenyon")).resolve()
RATE, SETTLE, WARM_UP = 10, 0.2, 2.0
PICTURES_A_TEXT = 10
TEXTS = ("1204.5", "987.6", "3358.0", "46.7", "2910.3")
BOX = [420, 290, 440, 140]
HEADER = b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n"


def draw(text: str) -> bytes:
    """A display among clutter, in colour and with a sensor's noise, as a JPEG file."""
    clutter = np.random.default_rng(0).integers(40, 220, (18, 32, 3), dtype=np.uint8)
    picture = Image.fromarray(clutter).resize((1280, 720), Image.Resampling.NEAREST)
    pen = ImageDraw.Draw(picture)
    pen.rectangle((390, 260, 890, 460), (170, 190, 165))
    pen.text((840, 360), text, (30, 35, 30), ImageFont.load_default(110), anchor="rm")
    noise = np.random.default_rng(TEXTS.index(text)).normal(0, 5, (720, 1280, 3))
    pixels = np.array(picture.filter(ImageFilter.GaussianBlur(1))) + noise
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=85)
    return file.getvalue()


class Camera(threading.Thread):
    """Notes when each change was due, so that a server that holds it back looks late."""

    def __init__(self, jpegs: list[bytes], phase: float) -> None:
        super().__init__(daemon=True)
        part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"
        self.parts, self.phase = [part % (len(jpeg), jpeg) for jpeg in jpegs], phase
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}/"
        self.changes: list[tuple[float, str]] = []
        self.start()

    def run(self) -> None:
        with contextlib.suppress(OSError), self.listener, self.listener.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(HEADER)
            start = time.monotonic() // 1 + 1 + self.phase
            for number in range(10**9):
                due, place = start + number / RATE, number // PICTURES_A_TEXT % len(TEXTS)
                time.sleep(max(due - time.monotonic(), 0))
                if number % PICTURES_A_TEXT == 0:
                    self.changes.append((due, TEXTS[place]))
                connection.sendall(self.parts[place])


class Server:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdout and process.stderr
        self.process = process
        self.readings: list[tuple[float, str, str]] = []
        self.url = next(
            found[0] for line in process.stderr if (found := re.search(r"http://[\d.:]+", line))
        )
        threading.Thread(target=self.listen, args=[process.stdout], daemon=True).start()
        threading.Thread(target=process.stderr.read, daemon=True).start()

    def listen(self, lines: Iterator[str]) -> None:
        for line in lines:
            if (event := json.loads(line))["event"] == "reading":
                self.readings.append((time.monotonic(), event["camera"], event["text"]))

    def counts(self) -> Any:
        """Pictures, drops, and seconds of the processor."""
        request = urllib.request.Request(f"{self.url}/api/stats", b"{}", {"Origin": self.url})
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        cameras = json.load(direct.open(request))["cameras"]
        ticks = Path(f"/proc/{self.process.pid}/stat").read_text().split()[13:15]
        totals = [sum(camera[key] for camera in cameras) for key in ("pictures", "dropped")]
        return np.array([*totals, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")])

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return max(map(int, re.findall(r"Vm(?:HWM|RSS):\s*(\d+)", status))) * 1024 / 1e6


def delays(server: Server, cameras: list[Camera], start: float, end: float) -> list[float]:
    """From each change's settling time to its report, in milliseconds; infinite if none came."""
    found = []
    for index, camera in enumerate(cameras):
        own = [(at, text) for at, name, text in server.readings if name == str(index)]
        for due, shown in camera.changes:
            reports = (at for at, text in own if text == shown and due < at < due + 3)
            if start < due < end - 1:
                found.append(1000 * (next(reports, np.inf) - due - SETTLE))
    return found


def measure(count: int, seconds: float, follows: bool, folder: Path) -> None:
    jpegs = [draw(text) for text in TEXTS]
    cameras = [Camera(jpegs, index / count) for index in range(count)]
    (folder / "reference.jpg").write_bytes(jpegs[0])
    common = {"fields": {"weight": {"box": BOX}}} | (
        {"reference": "reference.jpg"} if follows else {}
    )
    entries = {index: {"source": camera.url, **common} for index, camera in enumerate(cameras)}
    (folder / "site.yaml").write_text(json.dumps({"cameras": entries}))
    line = [str(PROGRAM), "serve", "--config", "site.yaml", "--listen", "0", "--port", "0"]
    with subprocess.Popen(
        line, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        try:
            server = Server(process)
            time.sleep(2 + WARM_UP)
            before, start = server.counts(), time.monotonic()
            time.sleep(seconds)
            (pictures, dropped, busy), end = server.counts() - before, time.monotonic()
            memory = server.peak_megabytes()
        finally:
            process.terminate()
            process.wait()
    late = np.array(delays(server, cameras, start, end))
    middle, most = np.quantile(late, [0.5, 1], method="higher")
    print(
        f"{count} cameras{' with a reference' * follows}, {len(jpegs[0]) // 1000} kB a picture: "
        f"{pictures / (end - start):.1f} pictures/s, {dropped:.0f} dropped, "
        f"{busy / (end - start):.2f} cores, {memory:.0f} MB; "
        f"{np.isfinite(late).sum()} of {len(late)} changes reported, after their settling time "
        f"by {middle:.0f} ms (median) and {most:.0f} at most",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cameras", type=int, nargs="*", default=[16])
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--reference", action="store_true", help="follow a reference picture")
    given = parser.parse_args()
    for count in given.cameras:
        with tempfile.TemporaryDirectory() as folder:
            measure(count, given.seconds, given.reference, Path(folder))


if __name__ == "__main__":
    main()

"""A running `kenyon serve --config`, and cameras and a broker for it, all on loopback."""

import contextlib
import functools
import json
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from needs import find_program
from papers import encoded, printed_line
from rig import eventually
from videos import request
from viewer import Viewer

BOX = [30, 30, 340, 90]


def scene(text):
    """A number within BOX, and another that no field holds."""
    picture = printed_line("").resize((400, 300))
    picture.paste(printed_line(text), (0, 0))
    picture.paste(printed_line("5151"), (100, 150))
    return picture


@functools.cache
def jpeg(text):
    return encoded(scene(text), "JPEG", quality=90)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def lines_of(path):
    """The whole ones, of a file that is being written."""
    return Path(path).read_bytes().decode().split("\n")[:-1]


class Camera:
    """Shows `picture` as MJPEG, or once for each request at /snapshot."""

    def __init__(self, picture):
        self.picture, self.port, self.visits = picture, 0, 0
        self.start()
        self.url = f"http://127.0.0.1:{self.port}/"

    def start(self):
        self.listener = socket.create_server(("127.0.0.1", self.port))
        self.port, self.is_on = self.listener.getsockname()[1], True
        self.thread = threading.Thread(target=self.accept, daemon=True)
        self.thread.start()

    def stop(self):
        if self.is_on:
            self.is_on = False
            self.listener.shutdown(socket.SHUT_RDWR)
            self.thread.join()
            self.listener.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while connection := self.listener.accept()[0]:
                self.visits += 1
                threading.Thread(target=self.serve, args=[connection], daemon=True).start()

    def part(self):
        picture = self.picture
        return b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s" % (len(picture), picture)

    def serve(self, connection):
        with contextlib.suppress(OSError), connection:
            if "/snapshot" in request(connection):
                return connection.sendall(b"HTTP/1.0 200 OK\r\n" + self.part())
            kind = b"multipart/x-mixed-replace; boundary=frame"
            connection.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: %s\r\n\r\n" % kind)
            while self.is_on:
                connection.sendall(b"--frame\r\n%s\r\n" % self.part())
                time.sleep(0.04)


def watching(source, field="weight", **more):
    """A camera's entry, with one field."""
    keys = {
        name: more.pop(name) for name in ("timeout", "interval", "unsure_below") if name in more
    }
    return {"source": source, "fields": {field: {"box": BOX, **more}}, **keys}


def write_config(cameras, **more):
    """JSON is YAML too."""
    Path("site.yaml").write_text(json.dumps({"cameras": cameras, **more}, ensure_ascii=False))


class Site(Viewer):
    def __init__(self, rig, *arguments):
        self.log = Path(f"events-{len(rig.programs)}.jsonl")
        with self.log.open("wb") as out:
            line = ("serve", "--config", "site.yaml", "--listen", 0, "--port", 0, *arguments)
            super().__init__(rig.start(*line, stdout=out))
        self.endpoint = self.program.endpoint
        # The page is up a little before the server answers.
        eventually(lambda: self.request("POST", "/api/stats", "{}", Origin=self.url).status == 200)

    def events(self, kind="reading", **wanted):
        events = [json.loads(line) for line in lines_of(self.log)]
        return [each for each in events if {"event": kind, **wanted}.items() <= each.items()]

    def awaited(self, kind="reading", count=1, **wanted):
        return eventually(lambda: self.events(kind, **wanted)[count - 1 :])[0]

    def texts(self, **wanted):
        return [event["text"] for event in self.events(**wanted)]

    def reload(self):
        """Gives the line that tells how it went."""

        def told():
            return [line for line in self.program.err.splitlines() if "reloaded" in line]

        before = len(told())
        self.program.process.send_signal(signal.SIGHUP)
        return eventually(lambda: told()[before:])[0]


class Broker:
    """A real mosquitto, and a subscriber to all of it."""

    def __init__(self, *settings, client=()):
        self.port, self.client, self.processes = free_port(), client, []
        lines = [
            f"listener {self.port} 127.0.0.1",
            "user root",
            *(settings or ["allow_anonymous true"]),
        ]
        Path("mosquitto.conf").write_text("\n".join(lines) + "\n")
        self.config = {"host": "127.0.0.1", "port": self.port}
        self.start()

    def run(self, name, *arguments, **options):
        self.processes.append(
            subprocess.Popen([find_program(name), *map(str, arguments)], **options)
        )

    def start(self):
        with open("mosquitto.log", "wb") as log:
            self.run("mosquitto", "-c", "mosquitto.conf", stderr=log)
        eventually(lambda: "running" in Path("mosquitto.log").read_text())
        self.subscribe()

    def subscribe(self):
        """Starts afresh, with what is retained."""
        self.file = f"messages-{len(self.processes)}-{time.monotonic_ns()}"
        where = ("-h", "127.0.0.1", "-p", self.port, *self.client)
        topics = ("-t", "#", "-t", "$SYS/broker/version")
        with open(self.file, "wb") as out:
            self.run("mosquitto_sub", *where, *topics, "-F", "%t\t%p", stdout=out)
        eventually(lambda: self.payloads("$SYS/broker/version"))

    def stop(self):
        while self.processes:
            self.processes[-1].kill()
            self.processes.pop().wait()

    def messages(self):
        return [line.split("\t", 1) for line in lines_of(self.file)]

    def payloads(self, topic):
        return [payload for each, payload in self.messages() if each == topic]

    def await_last(self, topic, payload):
        eventually(lambda: self.payloads(topic)[-1:] == [payload])


# Five dots by seven: each number is a row, and its bits are the dots.
DOTS = dict(
    zip(
        "0123456789",
        (
            (31, 17, 19, 21, 25, 17, 31),
            (12, 4, 4, 4, 31, 31, 31),
            (15, 1, 1, 31, 16, 16, 30),
            (30, 2, 2, 15, 3, 3, 31),
            (24, 24, 24, 27, 31, 3, 3),
            (15, 8, 15, 1, 1, 1, 31),
            (28, 20, 16, 16, 31, 17, 31),
            (31, 17, 17, 2, 4, 4, 4),
            (14, 10, 10, 31, 27, 27, 31),
            (31, 17, 31, 1, 1, 3, 3),
        ),
        strict=True,
    )
)


def dotted(text, seed):
    """A display of dots in a font of its own, with a camera's noise and tremor."""
    chance = np.random.default_rng(seed)
    picture = Image.new("L", (400, 300), 40)
    draw, (left, top) = ImageDraw.Draw(picture), chance.integers(-3, 4, 2) + np.array([60, 47])
    for place, digit in enumerate(text):
        for row, column in np.argwhere(np.array(DOTS[digit])[:, None] >> np.arange(4, -1, -1) & 1):
            x, y = left + 56 * place + 8 * column, top + 8 * row
            draw.ellipse((x, y, x + 6, y + 6), 220)
    noisy = np.array(picture.filter(ImageFilter.GaussianBlur(0.8))) + chance.normal(
        0, 4, (300, 400)
    )
    return encoded(Image.fromarray(noisy.clip(0, 255).astype(np.uint8)), "JPEG", quality=85)

"""Soaks `kenyon serve` on loopback while peers of every kind come and go, politely or not, and
checks that its memory, descriptors and threads stay flat. It stops by itself."""

import argparse
import contextlib
import json
import os
import random
import re
import socket
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import zmq

sys.path.append(str(Path(__file__).parents[1] / "cli"))

from driver import PATIENCE, SMALL, shapes, write_set
from rig import ANSWER, HEADER, REWARD, REWARDS, Client, Rig, eventually, frame_parts, header
from rig import pixel_parts as pixels

SAMPLES = 20
RING = 65536  # the answers that a server remembers
SLACK_KIB = 1024


class Sample(NamedTuple):
    seconds: float
    visits: int
    memory_kib: int
    descriptors: int
    threads: int


class Visitors:
    """Each visit connects, does its business, and is gone."""

    def __init__(self, rig, server, seed):
        self.rig, self.server, self.draws = rig, server, random.Random(seed)
        self.endpoint, self.feed = server.endpoint, server.said(r"publishing on (\S+)\n")[1]
        frames, labels = shapes(1024)
        self.frames, self.files = frames.astype(np.uint8), write_set("set", frames, labels)

    @contextlib.contextmanager
    def peer(self, kind, endpoint=None):
        with self.rig.context.socket(kind) as peer:
            peer.rcvtimeo, peer.linger = PATIENCE * 1000, 100
            peer.connect(endpoint or self.endpoint)
            yield Client(peer)

    def some_frames(self, most=256):
        return self.frames[self.draws.randrange(512) :][: self.draws.randint(1, most)]

    def teacher(self):
        with self.peer(zmq.REQ) as client:
            for answer in client.show(self.some_frames(4), tag={"by": self.draws.random()}):
                assert client.reward(answer, label=str(self.draws.randrange(12))) == "learned"

    def binary_teacher(self, frames=None):
        with self.peer(zmq.DEALER) as client:
            head, body = client.exchange(pixels(self.some_frames() if frames is None else frames))
            *_, count, _, run = HEADER.unpack(head)
            rewards = np.zeros(count, REWARD)
            rewards["sequence"] = np.frombuffer(body, ANSWER, count)["sequence"]
            rewards["verdict"] = np.arange(count) % 3
            _, outcomes = client.exchange([header(REWARDS, count, run), rewards.tobytes()])
            assert outcomes == bytes(count)

    def photographer(self):
        picture = np.pad(np.hstack(self.some_frames(5)), self.draws.randint(4, 40))
        as_file = [b"{}", b"P5 %d %d 255\n" % picture.shape[::-1] + picture.tobytes()]
        with self.peer(zmq.REQ) as client:
            (reply,) = client.exchange(self.draws.choice([as_file, frame_parts(picture)]))
            assert "answers" in json.loads(reply)

    def deserter(self):
        with self.peer(zmq.DEALER) as client:
            for _ in range(self.draws.randint(1, 6)):
                client.socket.send_multipart(frame_parts(self.some_frames(64), tag="deserter"))

    def blunderer(self):
        blunders = [[b"{"], [b'{"op": "dance"}'], [b"{}", b"no picture"], pixels(self.frames)[:1]]
        with self.peer(zmq.REQ) as client:
            assert client.refusal(self.draws.choice(blunders))

    def caller_who_hangs_up(self):
        with socket.create_connection(("127.0.0.1", int(self.endpoint.rsplit(":")[-1]))) as line:
            line.sendall(b"\xff\0\0"[: self.draws.randrange(4)])

    def judge(self):
        habits = {name: self.draws.random() < 0.5 for name in ("open", "pictures", "binary")}
        with self.peer(zmq.DEALER) as judge:
            assert judge.ask("judge", credit=self.draws.choice([1, 100]), **habits)["new"]
            self.binary_teacher()
            judge.socket.recv_multipart()
            if self.draws.random() < 0.5:
                judge.tell("leave")

    def subscriber(self):
        with self.peer(zmq.SUB, self.feed) as subscriber:
            subscriber.socket.subscribe(b"")
            while not subscriber.socket.poll(20):
                self.teacher()

    def publisher(self):
        with self.rig.context.socket(zmq.XPUB) as camera:
            camera.rcvtimeo, camera.linger = PATIENCE * 1000, 100
            camera.bind("ipc://camera")
            camera.recv()
            for frame in self.some_frames(20):
                camera.send_multipart(frame_parts(frame, msg="camera"))

    def saver(self):
        with self.peer(zmq.REQ) as client:
            assert "model_hash" in client.ask("save")

    def commands(self):
        """`send` ends by itself, and `judge` is killed."""
        judge = self.rig.start("judge", *self.files[1:], "--connect", self.endpoint)
        self.rig.start("send", self.files[0], "--connect", self.endpoint).end()
        judge.kill()

    def kinds(self):
        often = [self.teacher, self.binary_teacher, self.photographer, self.deserter, self.judge]
        often += [self.blunderer, self.caller_who_hangs_up, self.subscriber]
        return often * 12 + [self.publisher, self.saver, self.commands]

    def warm_up(self):
        """The server's rings take their memory as they first fill."""
        for visit in dict.fromkeys(self.kinds()):
            visit()
        with self.peer(zmq.DEALER) as judge:
            judge.ask("judge", pictures=True)
            for _ in range(RING // 1024 + 1):
                with self.peer(zmq.REQ) as client:
                    client.exchange(pixels(self.frames))


def measure(server, watcher, seconds, visits):
    """Once the visitors have gone. A descriptor that is open for a moment only does not count."""
    eventually(lambda: watcher.ask("stats")["clients"] == 1)
    folder, looks = Path(f"/proc/{server.process.pid}"), []
    for _ in range(5):
        time.sleep(0.01)
        status = (folder / "status").read_text()
        memory, threads = (
            int(re.search(rf"{name}:\s*(\d+)", status)[1]) for name in ("RssAnon", "Threads")
        )
        looks.append((memory, len(os.listdir(folder / "fd")), threads))
    return Sample(seconds, visits, *map(min, zip(*looks, strict=True)))


def growth(samples, slack_kib):
    """What stands higher throughout the last quarter than it ever did in the first."""
    quarter = len(samples) // 4
    allowed = {"memory_kib": slack_kib, "descriptors": 0, "threads": 0}
    return [
        name
        for name, slack in allowed.items()
        if min(getattr(sample, name) for sample in samples[-quarter:])
        > max(getattr(sample, name) for sample in samples[:quarter]) + slack
    ]


def soak(rig, seconds, pace, seed=1, show=print):
    """Gives the server, still running, and the samples."""
    files = ("--model", "soak.kenyon", "--checkpoint", max(1, seconds // 200), "--keep", 4096)
    server = rig.serve(*files, *SMALL, "--publish", 0, "--subscribe", "ipc://camera")
    visitors, watcher = Visitors(rig, server, seed), rig.client(server)
    visitors.warm_up()
    began, visits, samples = time.monotonic(), 0, []
    for part in range(1, SAMPLES + 1):
        while True:
            visitors.draws.choice(visitors.kinds())()
            visits += 1
            time.sleep(1 / pace)
            if time.monotonic() >= began + seconds * part / SAMPLES:
                break
        samples.append(measure(server, watcher, round(time.monotonic() - began, 1), visits))
        show(samples[-1])
    show(watcher.ask("stats"))
    return server, samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=1200)
    parser.add_argument("--pace", type=float, default=25, help="visits a second, at most")
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Rig() as rig:
        os.chdir(folder)
        server, samples = soak(rig, asked.seconds, asked.pace, asked.seed)
        server.stop()
    grown = growth(samples, SLACK_KIB)
    print(f"grew: {', '.join(grown)}" if grown else "memory, descriptors and threads are flat")
    return 1 if grown else 0


if __name__ == "__main__":
    sys.exit(main())

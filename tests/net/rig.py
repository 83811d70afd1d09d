"""Servers and sockets for a test, all on loopback, and the protocol as its page gives it."""

import json
import re
import signal
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import zmq

from driver import PATIENCE, PROGRAM, command

HEADER = struct.Struct("<4s4BIIQ")
PIXELS, PACKED, REWARDS, ANSWERS, OUTCOMES, DELIVERY = range(1, 7)
NONE, RIGHT, WRONG, LABEL = range(4)
LZ4 = 1
ANSWER = np.dtype([("sequence", "<u8"), ("tag", "<u8"), ("class", "<u4"), ("confidence", "<f4")])
REWARD = np.dtype([("sequence", "<u8"), ("verdict", "<u4"), ("label", "<u4")])


def is_sanitized():
    return bool(re.search(rb"lib[at]san\.so", PROGRAM.read_bytes()))


def header(kind, count, run=0, flags=0, side=28, ref=0):
    return HEADER.pack(b"KNY1", kind, flags, side, side, count, ref, run)


def frame_parts(array, **more):
    described = {"dtype": str(array.dtype), "shape": array.shape, **more}
    return [json.dumps(described).encode(), array.tobytes()]


def pixel_parts(frames, **more):
    tags = np.arange(len(frames), dtype="<u8")
    return [header(PIXELS, len(frames), **more), tags.tobytes() + frames.tobytes()]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


class Client:
    def __init__(self, socket):
        self.socket = socket

    def tell(self, op, **more):
        self.socket.send_json({"op": op, **more})

    def ask(self, op, **more):
        self.tell(op, **more)
        return self.socket.recv_json()

    def exchange(self, parts):
        self.socket.send_multipart(parts)
        return self.socket.recv_multipart()

    def refusal(self, parts):
        (reply,) = self.exchange(parts)
        return json.loads(reply)["error"]

    def show(self, array, **more):
        (reply,) = self.exchange(frame_parts(array, **more))
        return json.loads(reply)["answers"]

    def reward(self, answer, **more):
        return self.ask("reward", id=answer["id"], **more)["status"]

    def deliveries(self, count):
        """The next answers that come to an attached judge."""
        answers = []
        while len(answers) < count:
            answers += self.socket.recv_json().get("answers", [])
        return answers


class Program:
    """A kenyon process, whose stderr goes to a file."""

    def __init__(self, name, arguments, summarizes=True, **options):
        self.log, self.summary = Path(f"{name}.log"), Path(f"{name}.json")
        self.summarizes = summarizes
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, **options}
        with self.log.open("wb") as log:
            line = command(*arguments, *(("--summary", self.summary) if summarizes else ()))
            self.process = subprocess.Popen(line, stderr=log, **options)

    @property
    def err(self):
        return self.log.read_text()

    def said(self, pattern):
        def look():
            has_ended = self.process.poll() is not None
            found = re.search(pattern, self.err)
            assert found or not has_ended, self.err
            return found

        return eventually(look)

    @property
    def endpoint(self):
        return self.said(r"listening on (\S+).*\n")[1]

    def end(self, status=0):
        """Waits for it, and gives its summary."""
        assert self.process.wait(PATIENCE) == status, self.err
        assert "Sanitizer" not in self.err and "runtime error" not in self.err, self.err
        return json.loads(self.summary.read_text()) if status == 0 and self.summarizes else None

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.end()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def peak_memory(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024


class Rig:
    def __enter__(self):
        self.context, self.programs, self.sockets = zmq.Context(), [], []
        return self

    def __exit__(self, *_):
        self.context.destroy(linger=0)
        for program in self.programs:
            program.kill()
            assert "Sanitizer" not in program.err, program.err

    def start(self, *arguments, **options):
        name = f"{arguments[0]}-{len(self.programs)}"
        self.programs.append(Program(name, arguments, **options))
        return self.programs[-1]

    def serve(self, *arguments, listen=0):
        server = self.start("serve", "--listen", listen, *arguments)
        assert server.endpoint
        return server

    def socket(self, kind, **options):
        socket = self.context.socket(kind)
        for name, value in {"rcvtimeo": PATIENCE * 1000, "linger": 0, **options}.items():
            setattr(socket, name, value)
        self.sockets.append(socket)
        return socket

    def client(self, server, kind=zmq.REQ, **options):
        socket = self.socket(kind, **options)
        socket.connect(server.endpoint)
        return Client(socket)

    def judge(self, server, **more):
        judge = self.client(server, zmq.DEALER)
        assert judge.ask("judge", **more)["new"]
        return judge

    def subscriber(self, server, **options):
        socket = self.socket(zmq.SUB, **options)
        socket.subscribe(b"")
        socket.connect(server.said(r"publishing on (\S+)\n")[1])
        return socket

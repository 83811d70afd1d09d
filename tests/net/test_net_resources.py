"""Descriptors and memory: what idle, greedy and stalled peers cannot take."""

import contextlib
import json
import resource
import socket
import struct

import numpy as np
import pytest
import zmq

import rig as wire
from driver import PATIENCE, shapes
from rig import eventually, is_sanitized

FRAMES, LABELS = shapes(300)
FRAMES = FRAMES.astype(np.uint8)
MIB = 1 << 20
VIDEO = np.full((1080, 1920, 3), 230, np.uint8)


def limit_files(soft, hard):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def raw_connection(endpoint):
    kind, address = endpoint.split("://")
    peer = socket.socket(socket.AF_UNIX if kind == "ipc" else socket.AF_INET)
    peer.connect(address if kind == "ipc" else ("127.0.0.1", int(address.split(":")[1])))
    peer.settimeout(PATIENCE)
    return peer


@pytest.mark.parametrize("flooded", ["listening", "publishing"])
@pytest.mark.parametrize("kind", ["tcp", "ipc"])
def test_idle_connections_leave_descriptors_for_saves(rig, model, kind, flooded):
    listen, publish = ("ipc://requests", "ipc://answers") if kind == "ipc" else (0, 0)
    line = ("serve", "--model", model, "--listen", listen, "--publish", publish)
    server = rig.start(*line, preexec_fn=limit_files(128, 128))
    client = rig.client(server)
    client.ask("ping")
    with contextlib.ExitStack() as stack:
        endpoint = server.said(flooded + r" on (\S+)\n")[1]
        for _ in range(300):
            stack.enter_context(raw_connection(endpoint))
        eventually(lambda: client.ask("stats")["refused_connections"] > 200)
        assert client.reward(client.show(FRAMES[0])[0], reward=1) == "learned"
        assert client.ask("save")["status"] == "saved"
    late = rig.client(server, zmq.DEALER)
    eventually(lambda: late.tell("ping") or late.socket.poll(100))
    server.stop()
    assert server.err.count("too many connections") == 1


def test_the_soft_limit_on_files_is_raised(rig, model):
    server = rig.start("serve", "--model", model, "--listen", 0, preexec_fn=limit_files(64, 1000))
    with contextlib.ExitStack() as stack:
        for _ in range(200):
            stack.enter_context(raw_connection(server.endpoint))
        assert rig.client(server).ask("stats")["refused_connections"] == 0


@pytest.mark.parametrize(("clients", "listen"), [(3, 0), (24, "ipc://requests")])
def test_raw_video_is_all_answered_in_bounded_memory(rig, model, clients, listen):
    # A sanitizer is slow to search a picture. Both shrink, so the queue fills as it would.
    video, queue_memory = (VIDEO[::4, ::4], 4) if is_sanitized() else (VIDEO, 64)
    server = rig.serve("--model", model, "--queue-memory", queue_memory, listen=listen)
    senders, each = [rig.client(server, zmq.DEALER) for _ in range(clients)], 72 // clients
    assert senders[0].show(video) == []
    before, parts = server.peak_memory(), wire.frame_parts(video)
    for sender in senders * each:
        sender.socket.send_multipart(parts, copy=False)
    assert all(sender.socket.recv_json()["answers"] == [] for sender in senders * each)
    if not is_sanitized():
        assert server.peak_memory() - before < 110 * MIB  # of the 427 that were sent


def test_a_sender_that_stalls_in_mid_message_holds_nobody_up(rig, model):
    server = rig.serve("--model", model, "--queue-memory", 1)
    with raw_connection(server.endpoint) as stalled:
        greeting = (b"\xff" + bytes(8) + b"\x7f\x03\x00NULL").ljust(64, b"\0")
        ready = b"\x05READY\x0bSocket-Type\0\0\0\x06DEALER"
        stalled.sendall(greeting + bytes([4, len(ready)]) + ready)
        stalled.sendall(struct.pack(">BQ", 2, 32 * MIB) + bytes(16 * MIB))
        answers = rig.client(server).show(FRAMES)
    assert [answer["answer"] for answer in answers[:5]] == [str(label) for label in LABELS[:5]]


def test_exact_mode_keeps_to_the_queue_memory(rig, model):
    client = rig.client(rig.serve("--model", model, "--lag", 0, "--queue-memory", 1), zmq.DEALER)
    for ref in range(2):  # the first alone is more than fits
        client.socket.send_multipart(wire.frame_parts(np.tile(FRAMES, (50, 1, 1)), ref=ref))
    reply = client.socket.recv_json()
    assert reply["ref"] == 1 and "1 MiB" in reply["error"]


def test_clients_that_never_read_share_the_queue_memory(rig, model):
    server = rig.serve("--model", model, "--queue-memory", 8, listen="ipc://requests")
    client, deaf = rig.client(server), [rig.client(server, zmq.DEALER, rcvhwm=1) for _ in range(8)]
    request = json.dumps({"op": "reward", "id": "x" * 200_000, "reward": 1}).encode()
    for each in deaf * 30:  # the reply repeats the id
        each.socket.send(request, copy=False)

    def all_counted():
        stats = client.ask("stats")
        return stats["rewards"]["received"] + stats["dropped"]["requests"] == 240 and stats

    assert eventually(all_counted)["rewards"]["received"] < 90  # 42 fit, and a few more each way


def test_stalled_subscribers_keep_to_the_queue_memory(rig, model):
    server = rig.serve("--model", model, "--queue-memory", 1, "--publish", "ipc://answers")
    client, subscriber = rig.client(server), rig.subscriber(server, rcvhwm=1)
    eventually(lambda: client.show(FRAMES[0]) and subscriber.poll(10))
    for _ in range(40):
        client.show(FRAMES, tag="x" * 250)
    assert client.ask("stats")["dropped"]["replies"] > 0
    assert "answers are not published" in server.err

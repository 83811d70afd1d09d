"""What comes back and what is said: tags, labels, frames, warnings and missing publishers."""

import base64
import signal
import struct
import time
from pathlib import Path

import numpy as np
import pytest
import zmq

import rig as wire
from driver import shapes
from rig import eventually

FRAMES, LABELS = shapes(200)
FRAMES = FRAMES.astype(np.uint8)
WARNINGS = 128
TAGS = [
    *(2**63, 2**64 - 1, 2**127 + 1, -(2**70), 7.0, None, True, ""),
    *("a\0b", "\udcff.png", '\\u0000"}', "\N{CAMERA}" * 60),
    *({"tag": [2**80, {"\0": []}], "ref": "x"}, [0.1] * 50),
]


def test_a_tag_may_be_any_json_value(rig, server):
    client, judge = rig.client(server), rig.judge(server, credit=1000)
    for key in ("tag", "msg"):
        assert [client.show(FRAMES[0], **{key: tag})[0]["tag"] for tag in TAGS] == TAGS
    listed = client.show(FRAMES[: len(TAGS) + 1], tags=[*TAGS, 5])
    assert [answer["tag"] for answer in listed] == [*TAGS, 5]
    assert [answer["tag"] for answer in judge.deliveries(3 * len(TAGS) + 1)] == [*TAGS * 3, 5]


def test_a_tag_comes_back_as_written_and_bad_json_stays_bad(rig, server):
    client = rig.client(server)

    def reply_to(member):
        header = b'{"dtype": "uint8", %s, "shape": [28, 28]}' % member
        return client.exchange([header, FRAMES[0].tobytes()])[0]

    assert b'"tag":[1e400,0.10]' in reply_to(b'"tag" : [1e400 ,\n0.10]')
    assert b'"tag":"b"' in reply_to(b'"tag": "a", "t\\u0061g": "b"')
    for bad in (b"007", b"1e", b"NaN", b'"\\u00"', b'"\xff"', b"[1 2]", b"[[", b"1 1", b'"'):
        assert b"not valid JSON" in reply_to(b'"tag": ' + bad)
    assert b"not valid JSON" in reply_to(b'"ref": 123456789012345678901234')


def test_a_binary_judge_gets_a_tag_of_64_bits(rig, server):
    judge = rig.judge(server, binary=True)
    rig.client(server).show(FRAMES[0], tag=2**64 - 2)
    parts = eventually(lambda: (parts := judge.socket.recv_multipart())[1:] and parts)
    assert np.frombuffer(parts[1], wire.ANSWER, 1)["tag"] == 2**64 - 2


def test_a_whole_float_is_the_label_of_its_digits(rig, server):
    client = rig.client(server)
    classes, answers = client.ask("hello")["classes"], client.show(FRAMES[:4])
    for answer, label in zip(answers, (7.0, -0.0, 1e20), strict=False):
        assert client.reward(answer, label=label) == "learned"
    assert "whole number" in client.ask("reward", id=answers[3]["id"], label=7.5)["error"]
    assert client.ask("hello")["classes"] == [*classes, str(10**20)]


def test_a_label_that_looks_like_another_class_gets_a_warning(rig, server):
    client = rig.client(server)

    def warning(label):
        reply = client.ask("reward", id=client.show(FRAMES[0])[0]["id"], label=label)
        assert reply["status"] == "learned"
        return reply.get("warning")

    for label in ("7 ", " 7", "07", "07", "7.0", "+7", "\ufeff7"):
        assert f'"{label}"' in warning(label) and 'the class "7"' in warning(label)
    for label in ("7", 7, "70", "7.5", "-7", "cat", "Cat", " "):
        assert warning(label) is None
    assert 'the class "cat"' in warning("cat ") and 'the class "0"' in warning("000")
    assert server.err.count('warning: the label "07"') == 1


def test_a_binary_reply_has_a_warning_only_for_a_client_that_asks(rig, server):
    client = rig.client(server)
    assert client.ask("hello")["warnings"]
    for flags, label, count in [(0, b"07", 2), (WARNINGS, b"7", 2), (WARNINGS, b"07", 3)]:
        run, sequence = client.show(FRAMES[0])[0]["id"].split("-")
        record = struct.pack("<QII", int(sequence), wire.LABEL, 0) + label + b"\0"
        reply = client.exchange([wire.header(wire.REWARDS, 1, int(run, 16), flags), record])
        assert len(reply) == count and reply[1] == b"\0"
    assert b'"07"' in reply[2]


def test_judge_shows_a_warning_once(rig, server):
    client = rig.client(server)
    client.reward(client.show(FRAMES[0])[0], label="cat ")
    Path("labels.txt").write_text("cat\ncat\n")
    line = ("--connect", server.endpoint, "--labels", "labels.txt", "--teach", "--frames", 2)
    judge = rig.start("judge", *line)
    for tag in range(2):
        client.show(FRAMES[0], tag=tag)
        eventually(lambda learned=tag + 2: client.ask("stats")["rewards"]["learned"] == learned)
    judge.end()
    assert judge.err.count('warning: the label "cat"') == 1


def test_send_shows_a_warning_once(rig, server):
    """Between the two stands a relay, which adds the warning."""
    relay, client = rig.socket(zmq.ROUTER), rig.client(server)
    relay.bind("ipc://relay")
    sender = rig.start("send", "pen", "--frames", 3, "--batch", 1, "--connect", "ipc://relay")
    while sender.process.poll() is None:
        if relay.poll(10):
            peer, *request = relay.recv_multipart()
            reply = client.exchange(request)
            relay.send_multipart([peer, *reply[:2], *[b"odd\x1b frames"] * (len(reply) > 1)])
    assert sender.end()["frames"] == 3 and sender.err.count("warning: odd? frames") == 1


def test_every_answer_of_a_long_message_brings_its_frame(rig, server):
    frames = np.tile(FRAMES, (100, 1, 1))
    frames[:, 0, 0] = np.arange(len(frames)) % 251
    answers = rig.client(server).show(frames, frames=True)
    assert b"".join(base64.b64decode(answer["frame"]) for answer in answers) == frames.tobytes()


def test_a_missing_publisher_is_told_and_so_are_its_coming_and_going(rig, model):
    other = rig.socket(zmq.REP)
    other.bind("ipc://other")
    server = rig.serve(
        "--model", model, "--subscribe", "ipc://camera", "--subscribe", "ipc://other"
    )
    client = rig.client(server)
    server.said("no publisher at ipc://camera yet")
    server.said("no publisher at ipc://other: .* not a PUB socket")
    camera = rig.socket(zmq.PUB)
    camera.bind("ipc://camera")
    server.said("a publisher has connected at ipc://camera")
    assert client.ask("stats")["publishers"] == 1
    camera.close()
    server.said("the publisher at ipc://camera has gone")
    assert client.ask("stats")["publishers"] == 0
    assert server.err.count("publisher") == 4


@pytest.mark.parametrize("judge_is_suspended_too", [False, True])
def test_a_suspended_server_does_not_blame_its_judge(rig, model, judge_is_suspended_too):
    server = rig.serve("--model", model, "--lag", 0, "--reward-deadline", 1)
    judge, sender = rig.judge(server, credit=2), rig.client(server, zmq.DEALER)
    sender.socket.send_multipart(wire.frame_parts(FRAMES[:2]))
    (first,) = judge.deliveries(1)
    judge.ask("ping")
    server.process.send_signal(signal.SIGSTOP)
    if not judge_is_suspended_too:
        judge.tell("reward", id=first["id"], reward=1)
    time.sleep(1.2)
    server.process.send_signal(signal.SIGCONT)
    if judge_is_suspended_too:
        assert sender.ask("ping")["pong"]
        judge.tell("reward", id=first["id"], reward=1)
    judge.tell("reward", id=judge.deliveries(1)[0]["id"], reward=1)
    assert len(sender.socket.recv_json()["answers"]) == 2
    assert server.stop()["rewards"]["learned"] == 2

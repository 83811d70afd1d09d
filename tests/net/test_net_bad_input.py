"""Bad messages get a reply that names the cause; bad options and unknown keys are refused."""

import json
import random
import stat
import struct
from pathlib import Path

import lz4.block
import numpy as np
import pytest
import zmq
import zmq.auth

import rig as wire
from driver import kenyon, shapes
from rig import eventually, frame_parts, header

FRAME = shapes(1)[0][0].astype(np.uint8)
BYTES = FRAME.tobytes()
LIMIT = 64 << 20


def text(**fields):
    return json.dumps(fields).encode()


def described(shape, dtype="uint8", **more):
    return text(shape=shape, dtype=dtype, **more)


def bad_messages(open_id, run):
    def reward(**fields):
        return [text(**{"op": "reward", "id": open_id, **fields})]

    def rewards(verdict, label, names):
        record = struct.pack("<QII", int(open_id.split("-")[1]), verdict, label)
        return [header(wire.REWARDS, 1, run), record + names]

    bomb = lz4.block.compress(bytes(2 * LIMIT), store_size=False)
    huge = b"P5 60000 4000 255\n"
    return [
        ([b""], "not valid JSON"),
        ([described([28, 28])], "two parts"),
        ([described([28, 28]), BYTES, BYTES], "has 3 parts"),
        ([b"{}"] * 40, "has 40 parts"),
        ([text(op="stats"), BYTES], "one part"),
        ([b'{"shape": [28, 28', BYTES], "not valid JSON"),
        ([b"\xff\xfe{", BYTES], "not valid JSON"),
        ([b"[" * 100000, BYTES], "not valid JSON"),
        ([b"[1]", BYTES], "JSON object"),
        ([b" " * (1 << 20) + b"{}", BYTES], "1048576 bytes"),
        ([described([28, 28]), BYTES[1:]], "784 bytes, but the payload has 783"),
        ([described([28, 28]), b""], "payload has 0"),
        ([described([28, 28], "float32"), BYTES], "3136 bytes"),
        ([described([2**31 - 1] * 3), BYTES], "payload has 784"),
        ([described([2**32, 2**32]), b""], "whole numbers"),
        ([described([-28, -28]), BYTES], "none negative"),
        ([described([28.0, 28.0]), BYTES], "whole numbers"),
        ([described("28x28"), BYTES], "list"),
        ([described([1] * 7 + [28, 28]), BYTES], "1 to 8"),
        ([described([4, 14, 14]), BYTES], "(N, 28, 28)"),
        ([described([0, 5]), b""], "5x0"),
        ([described([28, 28], "complex64"), BYTES], "unknown dtype 'complex64'"),
        ([described([28, 28], "x" + "é" * 40), BYTES], "unknown dtype"),
        ([text(shape=[28, 28]), BYTES], "needs a dtype"),
        (frame_parts(FRAME * np.nan), "NaN"),
        (frame_parts(FRAME + np.inf), "inf"),
        (frame_parts(FRAME - 300.0), "0 to 255"),
        (frame_parts(FRAME, tag="x" * 300), "256 bytes"),
        (frame_parts(FRAME, tags=[1, 2]), "each of the 1 frames"),
        (frame_parts(FRAME, ref="a"), "ref"),
        (frame_parts(np.dstack([FRAME] * 3), channels="hsv"), "bgr"),
        ([described([65537, 28, 28]), bytes(65537 * 784)], "65536 frames"),
        ([described([LIMIT + 1]), bytes(LIMIT + 1)], f"{LIMIT} bytes"),
        ([described([4097, 4097]), bytes(4097 * 4097)], "4097x4097"),
        ([b"{}", huge], "60000x4000"),
        ([text(msg="camera"), BYTES], "not a JPEG"),
        ([text(msg="camera"), b"\xff\xd8\xff\xe0" + BYTES], "the picture"),
        ([text(op="train")], "unknown op 'train'"),
        ([text(op=3)], "unknown op"),
        ([text(op="judge", credit=-1)], "credit"),
        (reward(reward=float("nan")), "NaN"),
        (reward(reward="good"), "a number"),
        (reward(), "a number"),
        (reward(reward=1, id=7), "a string"),
        (reward(reward=1, id="nonsense"), "never given"),
        (reward(label="x", id=open_id + "0"), "no answer with that id"),
        (reward(label=[]), "label must be"),
        (reward(label=""), "class"),
        (reward(label="x" * 64), "63"),
        (reward(label="a\nb"), "control"),
        ([b"KNY2" + bytes(20), b""], "version is not"),
        ([b"KNY1\1", b""], "24 bytes"),
        ([header(9, 0), b""], "kind"),
        ([header(wire.PIXELS, 1, flags=2), bytes(792)], "flags"),
        ([header(wire.PIXELS, 1)], "two parts"),
        ([header(wire.PIXELS, 2), bytes(792)], "1584 bytes"),
        ([header(wire.PIXELS, 1, side=8), bytes(72)], "8x8"),
        ([header(wire.PACKED, 1), bytes(232)], "another run"),
        ([header(wire.PIXELS, 2**32 - 1, flags=wire.LZ4), bomb], "65536"),
        ([header(wire.PIXELS, 65536, flags=wire.LZ4), bomb], "decompresses to more"),
        ([header(wire.REWARDS, 1, flags=wire.LZ4), bomb], "decompresses to more"),
        (rewards(4, 0, b""), "unknown verdict"),
        (rewards(wire.LABEL, 1, b"a\0"), "1 names"),
        (rewards(wire.LABEL, 0, b"a"), "zero byte"),
        (rewards(wire.LABEL, 0, b"\xff\0"), "UTF-8"),
    ]


def test_each_bad_message_gets_its_cause_and_the_server_goes_on(rig, server):
    client = rig.client(server, zmq.DEALER)
    (answer,) = client.show(FRAME)
    messages = bad_messages(answer["id"], int(client.ask("hello")["run"], 16))
    replies = [(cause, client.refusal([*parts])) for parts, cause in messages]
    assert [(cause, reply) for cause, reply in replies if cause not in reply] == []
    stats = client.ask("stats")
    assert (stats["frames"], stats["classes"], stats["rewards"]["learned"]) == (1, 10, 0)
    assert stats["errors"] + stats["rewards"]["unknown"] == len(messages)
    assert client.reward(answer, reward=1) == "learned"
    server.stop()


def test_every_mangled_message_gets_one_reply(rig, server):
    client, draws = rig.client(server), random.Random(4)
    (answer,) = client.show(FRAME)
    run, sequence = (
        int(part, base) for part, base in zip(answer["id"].split("-"), (16, 10), strict=True)
    )
    squeezed = lz4.block.compress(bytes(8) + BYTES, store_size=False)
    sound = [
        frame_parts(FRAME, msg="camera", ref=1),
        [text(op="reward", id=answer["id"], label="7")],
        [header(wire.PIXELS, 1, flags=wire.LZ4), squeezed],
        [header(wire.PACKED, 1, run), bytes(232)],
        [header(wire.REWARDS, 1, run), struct.pack("<QII", sequence, wire.LABEL, 0) + b"7\0"],
    ]
    for _ in range(3000):
        parts = [bytearray(part) for part in draws.choice(sound)]
        for _ in range(draws.randint(1, 3)):
            part = draws.choice(parts)
            part[draws.randrange(len(part))] = draws.randrange(256)
        reply = client.exchange(parts)
        assert reply[0].startswith(b"KNY1") or isinstance(json.loads(reply[0]), dict)
    assert 500 < client.ask("stats")["errors"] < 3000
    server.stop()


def test_the_limit_on_classes(rig, server):
    client = rig.client(server)
    answers = client.show(np.tile(FRAME, (247, 1, 1)))
    replies = [client.ask("reward", id=a["id"], label=f"c{i}") for i, a in enumerate(answers)]
    assert [reply.get("status") for reply in replies[:246]] == ["learned"] * 246
    assert "256" in replies[246]["error"]
    assert client.reward(answers[246], label="c0") == "learned"


def test_the_limits_on_clients_and_judges(rig, model):
    server = rig.serve("--model", model, "--clients", 65)
    judges = [rig.judge(server) for _ in range(64)]
    assert "64 judges" in rig.client(server, zmq.DEALER).ask("judge")["error"]
    extra = rig.client(server)
    assert "limit is 65" in extra.ask("stats")["error"]
    assert "limit is 65" in kenyon("send", "pen", "--connect", server.endpoint, status=1).err
    judges[0].socket.close()
    eventually(lambda: extra.ask("stats").get("clients") == 65)


def test_exact_mode_bounds_the_frames_that_wait(rig, model):
    client = rig.client(rig.serve("--model", model, "--lag", 0), zmq.DEALER)
    for ref in range(6):
        client.socket.send_multipart([header(wire.PIXELS, 65536, ref=ref), bytes(65536 * 792)])
    reply = client.socket.recv_json()
    assert reply["ref"] == 5 and "256 MiB" in reply["error"]


# Documentation addresses, which no machine has: a guard that failed could still bind nothing.
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("serve --listen 192.0.2.1:5555", "--insecure"),
        ("serve --listen tcp://[2001:db8::1]:5555", "--insecure"),
        ("serve --listen 0 --publish 192.0.2.1:5555", "--insecure"),
        ("learn pen --listen 192.0.2.1:5555", "--insecure"),
        ("serve --listen 70000", "65535"),
        ("serve --listen localhost", "not an endpoint"),
        ("serve --listen udp://127.0.0.1:5555", "neither tcp:// nor ipc://"),
        ("serve --listen ipc://" + "x" * 200, "107 bytes"),
        ("serve --listen 0 --subscribe *:5555", "name a host"),
        ("serve --listen 0 --key k", "given together"),
        ("serve --listen 0 --allow k", "given together"),
        ("serve --listen 0 --live --lag 8", "cannot be combined with --live"),
        ("serve --listen 0 --exact --keep 8", "only to live mode"),
        ("serve --listen 0 --read-only --exact", "--read-only"),
        ("serve --listen 0 --link ring", "not ring"),
        ("serve --listen 0 pen", "takes no source"),
        ("learn pen --link wire", "auto, ring or zmq"),
        ("learn pen --insecure", "--listen"),
    ],
)
def test_misuse(line, cause):
    assert cause in kenyon(*line.split(), "--model", "m", status=2).err
    assert not list(Path().iterdir())


def test_clients_name_bad_files_before_they_wait(lesson):
    router = ("--connect", "ipc://nobody")
    assert "missing" in kenyon("send", "missing", *router, status=1).err
    assert "missing" in kenyon("judge", "--labels", "missing", *router, status=1).err
    assert "as images do" in kenyon("judge", "--labels", lesson[0], *router, status=1).err
    assert "--labels" in kenyon("judge", *router, status=2).err


def test_an_address_in_use_is_left_alone(rig, model):
    Path("notes").write_text("mine")
    servers = [rig.serve("--model", model, "--read-only", listen=at) for at in ("ipc://router", 0)]
    assert servers[1].endpoint.startswith("tcp://127.0.0.1:")
    for endpoint in (*(server.endpoint for server in servers), "ipc://notes"):
        line = ("serve", "--from", model, "--model", "new", "--listen", endpoint)
        assert f"cannot bind {endpoint}" in kenyon(*line, status=1).err
    assert all(rig.client(server).show(FRAME) for server in servers)
    assert Path("notes").read_text() == "mine" and not Path("new").exists()


def test_keygen_replaces_nothing():
    kenyon("keygen", "a")
    public, secret = zmq.auth.load_certificate("a.key_secret")
    assert zmq.auth.load_certificate("a.key") == (public, None)
    assert zmq.curve_public(secret) == public
    assert stat.S_IMODE(Path("a.key_secret").stat().st_mode) == 0o600
    assert "exists" in kenyon("keygen", "a", status=1).err
    assert zmq.auth.load_certificate("a.key_secret") == (public, secret)


def test_only_listed_keys_get_in(rig, model, lesson):
    kenyon("keygen", "server", "friend", "stranger")
    zmq.auth.create_certificates(".", "python")
    keys = ("--key", "server.key_secret", "--allow", "friend.key", "--allow", "python.key")
    server = rig.serve("--model", model, "--publish", 0, *keys)

    def curve(name):
        public, secret = zmq.auth.load_certificate(f"{name}.key_secret")
        known = zmq.auth.load_certificate("server.key")[0]
        return {"curve_serverkey": known, "curve_publickey": public, "curve_secretkey": secret}

    def send(*more, status):
        line = ("send", lesson[0], "--frames", 5, "--connect", server.endpoint, *more)
        return kenyon(*line, status=status).err

    send("--key", "friend.key_secret", "--server-key", "server.key", status=0)
    assert "requires keys" in send(status=1)
    assert "list" in send("--key", "stranger.key_secret", "--server-key", "server.key", status=1)
    assert "--server-key is not" in send(
        "--key", "friend.key_secret", "--server-key", "friend.key", status=1
    )
    assert "no secret-key" in send("--key", "friend.key", "--server-key", "server.key", status=1)
    client = rig.client(server, **curve("python"))
    before = client.ask("stats")
    assert before["frames"] == 5 and before["turned_away"] > 0

    spies = [rig.subscriber(server), rig.subscriber(server, **curve("stranger"))]
    subscriber = rig.subscriber(server, **curve("friend"))
    eventually(lambda: client.ask("stats")["turned_away"] > before["turned_away"])
    eventually(lambda: client.show(FRAME) and subscriber.poll(20))
    assert not any(spy.poll(50) for spy in spies)

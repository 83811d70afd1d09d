"""Frames, rewards and operations, as a pyzmq client meets them."""

import json

import imagezmq
import lz4.block
import numpy as np
import pytest
import zmq
from PIL import Image

import rig as wire
from driver import SMALL, kenyon, shapes, summarize
from papers import encoded
from rig import eventually

FRAMES, LABELS = shapes(200, seed=5)
FRAMES = FRAMES.astype(np.uint8)


def names(answers):
    return [answer["answer"] for answer in answers]


def page():
    """Three dark strokes on white paper, and the columns that they stand in."""
    paper, columns = np.full((120, 300), 235, np.uint8), (50, 140, 230)
    for x in columns:
        paper[35:85, x : x + 6] = 20
    return paper, columns


def test_a_frame_is_answered_and_rewarded_once(rig, server):
    client = rig.client(server)
    (answer,) = client.show(FRAMES[0])
    assert set(answer) == {"id", "answer", "confidence"}
    assert answer["answer"] == str(LABELS[0]) and 0 < answer["confidence"] < 1
    assert client.reward(answer, reward=1) == "learned"
    assert client.reward(answer, reward=1) == "duplicate"


def test_a_reading_server_answers_as_read_does(rig, model, lesson):
    lines = kenyon("read", lesson[0], "--model", model, "--frames", 500).out.splitlines()
    before = model.read_bytes()
    server = rig.serve("--model", model, "--read-only", "--batch", 64)
    client = rig.client(server)
    answers = client.show(shapes(3000)[0][:500].astype(np.uint8))
    assert [[a["answer"], f"{a['confidence']:.3f}"] for a in answers] == [
        line.split("\t")[2:] for line in lines
    ]
    assert "read-only" in client.ask("reward", id=answers[0]["id"], reward=1)["error"]
    assert "no model file" in client.ask("save")["error"]
    assert server.stop()["frames"] == 500
    assert model.read_bytes() == before


def test_every_dtype_and_shape_of_one_frame(rig, server):
    client, frame = rig.client(server), FRAMES[1]
    wanted = client.show(frame)[0]["confidence"]
    kinds = ("uint16", "int16", "int32", "int64", "float32", "float64", "bool")
    forms = [frame.astype(kind) for kind in kinds] + [frame / 255, frame.ravel(), frame[None]]
    assert [client.show(form)[0]["confidence"] for form in forms] == [wanted] * len(forms)
    assert client.show(FRAMES[:0]) == []
    rows = client.show(FRAMES[:2].reshape(2, -1))
    assert len(rows) == 2 and rows[1]["confidence"] == wanted


def test_tags_and_refs_come_back(rig, server):
    client = rig.client(server)
    for tag in (0, 2**63 - 1, 'a "camera"\n\N{CAMERA}', "007", -1, {"at": [1, 2.5]}):
        assert client.show(FRAMES[0], tag=tag)[0]["tag"] == tag
    assert [a["tag"] for a in client.show(FRAMES[:3], tags=[7, 8, 9])] == [7, 8, 9]
    assert [a["tag"] for a in client.show(FRAMES[:2], msg="left")] == ["left", "left"]
    assert json.loads(client.exchange(wire.frame_parts(FRAMES[0], ref=5))[0])["ref"] == 5
    assert client.ask("nonsense", ref=6)["ref"] == 6


def test_many_clients_of_each_kind_get_their_own_answers_in_order(rig, server):
    clients = [rig.client(server, zmq.DEALER) for _ in range(20)]
    for i in range(50):
        for number, client in enumerate(clients):
            envelope = [b""] * (number % 2)
            client.socket.send_multipart(
                envelope + wire.frame_parts(FRAMES[number + i], tag=number + i)
            )
    for number, client in enumerate(clients):
        for i in range(50):
            *envelope, reply = client.socket.recv_multipart()
            (answer,) = json.loads(reply)["answers"]
            assert envelope == [b""] * (number % 2)
            assert (answer["tag"], answer["answer"]) == (number + i, str(LABELS[number + i]))
    assert rig.client(server, req_correlate=1).ask("stats")["answers"] == 1000


def test_punishments_and_labels(rig, server):
    client = rig.client(server)
    zero, negative, nothing = client.show(FRAMES[:3])
    assert client.reward(zero, reward=0) == "learned"
    assert client.reward(zero, reward=1) == "duplicate"
    assert client.reward(zero, label=4) == "learned"
    assert client.reward(negative, reward=-0.5) == "learned"
    assert client.reward(negative, label="4") == "learned"
    assert client.reward(nothing, reward=None) == "learned"
    assert client.reward(nothing, reward=True) == "learned"
    assert client.reward(nothing, label="late") == "duplicate"
    stats = client.ask("stats")
    assert (stats["rewards"]["learned"], stats["classes"]) == (6, 10)


def test_a_label_may_name_a_new_class(rig, server, model):
    client = rig.client(server)
    frames, labels = shapes(440, classes=11, seed=6)
    for frame, label in zip(frames.astype(np.uint8), labels, strict=True):
        client.reward(client.show(frame)[0], label='"ten"' if label == 10 else str(label))
    assert client.show(frames[labels == 10][0].astype(np.uint8))[0]["answer"] == '"ten"'
    saved = client.ask("save")
    facts = kenyon("info", model).out
    assert saved["model_hash"] in facts and '9, "ten"' in facts


def test_old_answers_expire_and_add_no_class(rig, model):
    client = rig.client(rig.serve("--model", model, "--keep", 100, "--batch", 8))
    answers = client.show(FRAMES[:101])
    assert client.reward(answers[0], label="late") == "expired"
    assert client.reward(answers[1], reward=1) == "learned"
    assert client.ask("stats")["classes"] == 10


def test_ids_from_before_a_restart_match_nothing(rig, server, model):
    (old,) = rig.client(server).show(FRAMES[0])
    server.kill()
    client = rig.client(rig.serve("--model", model))
    (new,) = client.show(FRAMES[0])
    assert new["id"] != old["id"] and new["id"].split("-")[1] == old["id"].split("-")[1]
    reply = client.ask("reward", id=old["id"], reward=1)
    assert reply["status"] == "unknown" and "restart" in reply["error"]


@pytest.mark.parametrize("compress", [False, True])
def test_binary_batches(rig, server, compress):
    def exchange(kind, count, payload, **more):
        payload = lz4.block.compress(payload, store_size=False) if compress else payload
        head, body = client.exchange([wire.header(kind, count, flags=compress, **more), payload])
        return wire.HEADER.unpack(head), body

    client = rig.client(server)
    head, body = exchange(wire.PIXELS, 200, wire.pixel_parts(FRAMES)[1], ref=9)
    run = int(client.ask("hello")["run"], 16)
    assert head == (b"KNY1", wire.ANSWERS, 0, 0, 0, 200, 9, run)
    answers = np.frombuffer(body, wire.ANSWER, 200)
    classes = body[answers.nbytes :].decode().split("\0")
    assert [classes[c] for c in answers["class"]] == names(client.show(FRAMES))
    assert list(answers["tag"]) == list(range(200))

    first = answers["sequence"][0]
    rows = [(first, wire.RIGHT, 0), (first, wire.WRONG, 0), (first + 1, wire.LABEL, 1), (0, 1, 0)]
    payload = np.array(rows, wire.REWARD).tobytes() + b"unused\0new\0"
    assert list(exchange(wire.REWARDS, 4, payload, run=run)[1]) == [0, 1, 0, 3]
    assert list(exchange(wire.REWARDS, 4, payload, run=run ^ 1)[1]) == [3] * 4
    assert client.ask("hello")["classes"][10:] == ["new"]


def test_pictures_are_searched_for_digits(rig, server):
    client, (paper, columns) = rig.client(server), page()
    colour = np.dstack([paper] * 3)
    found = [client.show(paper), client.show(colour), client.show(colour, channels="rgb")]
    found.append(
        json.loads(client.exchange([b"{}", encoded(Image.fromarray(paper))])[0])["answers"]
    )
    for answers in found:
        boxes = np.array([a["box"] for a in answers])
        assert np.abs(boxes - [[x, 35, 6, 50] for x in columns]).max() <= 3
    assert client.reward(found[0][2], label="1") == "learned"
    assert client.show(np.full((50, 50), 255, np.uint8)) == []
    (one,) = client.show(paper, single=True)
    assert "box" not in one
    assert len(client.show(np.dstack([FRAMES[0]] * 3))) == 1


def test_imagezmq_as_a_client(server):
    with imagezmq.ImageSender(server.endpoint) as sender:
        sender.zmq_socket.rcvtimeo = 60_000
        (answer,) = json.loads(sender.send_image("router", FRAMES[2]))["answers"]
        assert (answer["tag"], answer["answer"]) == ("router", str(LABELS[2]))
        reply = json.loads(sender.send_jpg("yard", encoded(Image.fromarray(page()[0]), "JPEG")))
        assert [a["tag"] for a in reply["answers"]] == ["yard"] * 3


def test_imagezmq_as_publishers(rig, model):
    with (
        imagezmq.ImageSender("ipc://one", REQ_REP=False) as one,
        imagezmq.ImageSender("ipc://two", REQ_REP=False) as two,
    ):
        feeds = ("--subscribe", "ipc://one", "--subscribe", "ipc://two", "--publish", 0)
        server = rig.serve("--model", model, *feeds)
        subscriber, seen = rig.subscriber(server), {}

        def both_came():
            one.send_image("one", FRAMES[3])
            two.send_jpg("two", encoded(Image.fromarray(page()[0]), "JPEG"))
            while subscriber.poll(20):
                seen.update({a["tag"]: a for a in subscriber.recv_json()["answers"]})
            return len(seen) == 2

        eventually(both_came)
        assert seen["one"]["answer"] == str(LABELS[3]) and "box" in seen["two"]
        client = rig.client(server)
        one.zmq_socket.send_json({"op": "reward", "id": seen["one"]["id"], "reward": 1})
        server.said("a publisher may send only frames")
        assert client.reward(seen["one"], reward=1) == "learned"


def test_a_judge_gets_answers_as_far_as_its_credit(rig, server):
    client = rig.client(server)
    client.show(FRAMES[9])
    judge = rig.judge(server, credit=3, pictures=True)
    answers = client.show(FRAMES[:5], msg="camera")

    def receive(count):
        got, pictures = [], b""
        while len(got) < count:
            head, *rest = judge.socket.recv_multipart()
            got += json.loads(head).get("answers", [])
            pictures += b"".join(rest)
        return got, pictures

    assert receive(3) == (answers[:3], FRAMES[:3].tobytes())
    assert judge.socket.recv_json() == {"answers": []}  # a heartbeat, and no fourth answer
    judge.tell("judge", credit=10)
    assert receive(2) == (answers[3:], FRAMES[3:5].tobytes())
    judge.tell("leave")
    eventually(lambda: client.ask("stats")["judges"] == 0)
    assert "DEALER" in client.ask("judge")["error"]


def test_a_late_judge_may_ask_for_the_open_answers(rig, server):
    client = rig.client(server)
    answers = client.show(FRAMES[:4])
    client.reward(answers[1], reward=1)
    assert rig.judge(server, credit=9, open=True).deliveries(3) == answers[:1] + answers[2:]


def test_an_answer_that_has_expired_is_still_known_to_have_had_its_reward(rig, model):
    server = rig.serve("--model", model, "--keep", 4)
    client = rig.client(server)
    answers = client.show(FRAMES[:3])
    client.reward(answers[1], reward=1)
    answers += client.show(FRAMES[3:9])
    assert rig.judge(server, credit=20, open=True).deliveries(8) == answers[:1] + answers[2:]


@pytest.mark.slow
def test_a_judge_without_credit_misses_answers_and_is_told(rig, model):
    server = rig.serve("--model", model, "--keep", 1000)
    judge, client = rig.judge(server, credit=0), rig.client(server)
    for _ in range(14):
        client.exchange(wire.pixel_parts(np.tile(FRAMES, (50, 1, 1))))
    judge.tell("judge", credit=1)
    (oldest,) = judge.deliveries(1)
    missed = client.ask("stats")["dropped"]["deliveries"]
    assert missed > 0 and int(oldest["id"].split("-")[1]) == 3000 + missed


def test_serve_creates_a_model_and_saves_it_on_sigterm(rig):
    server = rig.serve("--model", "new", *SMALL, "--classes", "cat,dog")
    client = rig.client(server)
    assert client.ask("hello")["classes"] == ["cat", "dog"]
    for answer in client.show(FRAMES[:20]):
        client.reward(answer, label="dog")
    summary = server.stop()
    assert (summary["frames"], summary["rewards"]["learned"]) == (20, 20)
    after = summarize("read", "pen", "--frames", 1, "--model", "new")
    assert (after["model_hash"], after["model_sequence"]) == (summary["model_hash"], 20)

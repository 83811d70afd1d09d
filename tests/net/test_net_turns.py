"""Slow requests: each client's take effect in order, and none holds up another client's."""

import json
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import zmq

from driver import shapes
from papers import encoded, paper
from rig import eventually, frame_parts, is_sanitized

FRAMES, LABELS = shapes(40, seed=5)
FRAMES = FRAMES.astype(np.uint8)
SMALL_PAGE = np.array(paper("407", "12", size=(240, 230)))
PAGE = encoded(paper("407", size=(800, 600) if is_sanitized() else (2000, 1500)))
ANY_THREADS = pytest.mark.parametrize("threads", [1, 4])


def send_page(client, page=PAGE, **more):
    client.socket.send_multipart([json.dumps(more).encode(), page])


def send_array(client, array, **more):
    client.socket.send_multipart(frame_parts(array, **more))


def replies(client, count):
    return [client.socket.recv_json() for _ in range(count)]


def sequence_of(answer):
    return int(answer["id"].split("-")[1])


def first_sequence(reply):
    return sequence_of(reply["answers"][0])


def await_pending(client, least=1):
    eventually(lambda: client.ask("stats")["pending"] >= least)


def teach(client, count=10):
    for frame, label in zip(FRAMES[:count], LABELS, strict=False):
        assert client.reward(client.show(frame)[0], label=f"new {label}") == "learned"


@ANY_THREADS
def test_a_frame_overtakes_the_picture_of_another_client(rig, model, threads):
    server = rig.serve("--model", model, "--threads", threads)
    slow, quick = rig.client(server, zmq.DEALER), rig.client(server)

    def overtakes():
        """A busy machine may suspend this test for the whole search, so it may try again."""
        send_page(slow)
        while not (was_pending := quick.ask("stats")["pending"]) and not slow.socket.poll(0):
            pass
        (answer,) = quick.show(FRAMES[0])
        was_first = not slow.socket.poll(0)
        reply = slow.socket.recv_json()
        return was_pending and was_first and sequence_of(answer) < first_sequence(reply)

    eventually(overtakes)


@ANY_THREADS
def test_the_requests_of_a_client_take_effect_in_order(rig, model, threads):
    client = rig.client(rig.serve("--model", model, "--threads", threads), zmq.DEALER)
    (earlier,) = client.show(FRAMES[0])
    send_page(client, ref=0)
    send_array(client, SMALL_PAGE, ref=1)  # which a second worker finishes first
    send_array(client, FRAMES[1], ref=2)
    client.tell("hello", ref=3)
    client.tell("save", ref=4)
    client.tell("reward", id=earlier["id"], label="new", ref=5)
    client.tell("save", ref=6)
    send_array(client, np.tile(FRAMES, (10, 1, 1)).astype(np.float32), ref=7)
    send_array(client, FRAMES[2], ref=8)
    got = replies(client, 9)
    assert [each["ref"] for each in got if "answers" in each] == [0, 1, 2, 7, 8]
    assert [each["ref"] for each in got if "answers" not in each] == [3, 4, 5, 6]
    assert [each["ref"] for each in got[-2:]] == [7, 8]
    by_ref = {each["ref"]: each for each in got}
    first = sequence_of(earlier) + 1
    assert [first_sequence(by_ref[ref]) - first for ref in (0, 1, 2, 7, 8)] == [0, 3, 8, 9, 409]
    assert by_ref[3]["sequence"] == first + 9
    assert by_ref[5]["status"] == "learned"
    assert by_ref[4]["model_hash"] != by_ref[6]["model_hash"]


def test_answers_do_not_depend_on_the_threads(rig, model):
    def answers(threads):
        server = rig.serve("--model", model, "--read-only", "--threads", threads)
        client = rig.client(server, zmq.DEALER)
        for shift in range(0, 80, 20):
            send_page(client, encoded(paper("407", "1295", shift=shift), "JPEG"), frames=True)
            send_array(client, np.array(paper("86", shift=shift)), frames=True, tag=shift)
        send_array(client, np.tile(FRAMES, (10, 1, 1)) / 255, frames=True)
        return [
            [{**answer, "id": sequence_of(answer)} for answer in reply["answers"]]
            for reply in replies(client, 9)
        ]

    alone = answers(1)
    assert [len(each) for each in alone] == [7, 2] * 4 + [400]
    assert answers(4) == alone


def test_a_picture_does_not_wait_for_the_backlog_of_another_client(rig, model):
    server = rig.serve("--model", model, "--threads", 1)
    flooder, other = rig.client(server, zmq.DEALER), rig.client(server)
    size = (250, 150) if is_sanitized() else (1000, 1000)
    tiny_file = encoded(paper("407", size=size).point(lambda v: 255 * (v > 128), "1"))

    def has_its_turn():
        """The files are so short that the server takes in many before it pauses their sender."""
        before = other.ask("stats")["frames"]
        for _ in range(24):
            send_page(flooder, tiny_file)
        while (stats := other.ask("stats"))["pending"] < 12 and not flooder.socket.poll(0):
            pass
        own = first_sequence(json.loads(other.exchange([b"{}", tiny_file])[0]))
        flood = [first_sequence(reply) for reply in replies(flooder, 24)]
        done = (stats["frames"] - before) // 3
        waited_for = sum(sequence < own for sequence in flood) - done
        return stats["pending"] >= 12 and waited_for < stats["pending"] // 2

    eventually(has_its_turn)


def test_a_flood_is_held_back_and_all_answered(rig, model):
    server = rig.serve("--model", model, "--threads", 2)
    flooder, watcher = rig.client(server, zmq.DEALER), rig.client(server)
    for ref in range(100):
        send_array(flooder, SMALL_PAGE, ref=ref)
    got, most_pending = [], 0
    while len(got) < 100:
        most_pending = max(most_pending, watcher.ask("stats")["pending"])
        got += replies(flooder, 1)
    assert [(each["ref"], len(each["answers"])) for each in got] == [(i, 5) for i in range(100)]
    assert 0 < most_pending <= 5 + 2 * 32  # its share, and what libzmq had read ahead
    assert watcher.ask("stats")["pending"] == 0


def test_pending_requests_keep_to_the_limit_on_unread_replies(rig, model):
    server = rig.serve("--model", model, "--queue-memory", 4, listen="ipc://requests")
    client, deaf = rig.client(server), rig.client(server, zmq.DEALER, rcvhwm=1)
    client.show(np.array(paper("407", size=(640, 640))))  # which each `watch` then brings
    send_page(deaf)
    for _ in range(30):
        deaf.tell("watch")
    eventually(lambda: client.ask("stats")["dropped"]["requests"] > 20)


@pytest.mark.parametrize(
    ("page", "cause"),
    [(PAGE[:-200], "the picture"), (encoded(paper("4", size=(2001, 2000))), "pixels")],
    ids=["cut short", "too large"],
)
def test_a_bad_picture_is_refused_in_its_turn(rig, model, page, cause):
    server = rig.serve("--model", model, "--threads", 4, "--max-pixels", 4_000_000)
    client = rig.client(server, zmq.DEALER)
    send_page(client, ref=0)
    client.tell("ping", ref=1)
    send_page(client, page, ref=2)
    client.tell("ping", ref=3)
    send_array(client, SMALL_PAGE, ref=4)
    got = replies(client, 5)
    assert [len(each["answers"]) for each in got if "answers" in each] == [3, 5]
    others = [each for each in got if "answers" not in each]
    assert [each["ref"] for each in others] == [1, 2, 3]
    assert cause in others[1]["error"]


@pytest.mark.parametrize("options", [(), ("--no-journal",), ("--lag", 0)], ids=str)
def test_a_save_is_whole_when_it_is_acknowledged(rig, model, options):
    server = rig.serve("--model", model, "--checkpoint", 0, *options)
    client = rig.client(server)
    teach(client)
    saved = client.ask("save")
    server.kill()
    copy = shutil.copy(model, "copy")
    again = rig.client(rig.serve("--model", copy, *options))
    assert len(again.ask("hello")["classes"]) == 10 + len(set(LABELS[:10]))
    assert again.ask("save") == saved


def test_the_journal_goes_on_from_a_save(rig, model):
    server = rig.serve("--model", model, "--checkpoint", 0)
    client = rig.client(server, zmq.DEALER)
    (answer,) = client.show(FRAMES[0])
    client.tell("save")
    client.tell("reward", id=answer["id"], label="after")
    assert [each["status"] for each in replies(client, 2)] == ["saved", "learned"]
    journal = Path(f"{model}.journal")

    def is_recovered():
        shutil.copy(model, "copy")
        shutil.copytree(journal, "copy.journal", dirs_exist_ok=True)
        again = rig.serve("--model", "copy")
        classes = rig.client(again).ask("hello")["classes"]
        again.stop()
        return "after" in classes and "replayed 1 lesson" in again.err

    eventually(is_recovered)


def test_saves_at_once_all_get_a_reply(rig, server):
    clients = [rig.client(server, zmq.DEALER) for _ in range(5)]
    for client in clients * 3:
        client.tell("save")
    assert [client.socket.recv_json()["status"] for client in clients * 3] == ["saved"] * 15


@ANY_THREADS
def test_a_stop_with_work_pending_loses_nothing_acknowledged(rig, model, threads):
    server = rig.serve("--model", model, "--threads", threads, "--no-journal", "--checkpoint", 0)
    client, busy = rig.client(server), rig.client(server, zmq.DEALER)
    teach(client)
    for _ in range(40):
        send_page(busy)
    await_pending(client, 2)
    summary = server.stop()
    got = []
    while busy.socket.poll(200):
        got += replies(busy, 1)
    refused = [each for each in got if "answers" not in each]
    assert refused and all(each["stopping"] for each in refused)
    assert summary["frames"] == 10 + 3 * (len(got) - len(refused))
    classes = rig.client(rig.serve("--model", model)).ask("hello")["classes"]
    assert len(classes) == 10 + len(set(LABELS[:10]))


def test_a_client_that_keeps_saving_does_not_prevent_a_stop(rig, server):
    client = rig.client(server, zmq.DEALER)
    assert client.ask("save")["status"] == "saved"

    def has_ended():
        for _ in range(100):
            if client.socket.poll(0, zmq.POLLOUT):
                client.tell("save")
        return server.process.poll() is not None

    watcher = rig.client(server)
    eventually(lambda: has_ended() or watcher.ask("stats")["pending"] > 2)
    server.process.send_signal(signal.SIGTERM)
    eventually(has_ended)
    server.end()


def test_a_client_may_leave_with_work_pending(rig, server):
    client, leaver = rig.client(server), rig.client(server, zmq.DEALER)
    for _ in range(10):
        send_page(leaver)
        leaver.tell("save")
    await_pending(client, 2)
    leaver.socket.close()
    newcomer = rig.client(server)
    assert len(newcomer.show(SMALL_PAGE)) == 5
    eventually(lambda: (stats := client.ask("stats"))["pending"] == 0 and stats["clients"] == 2)
    assert client.ask("stats")["dropped"]["replies"] > 0
    assert len(rig.client(server).show(SMALL_PAGE)) == 5
    server.stop()


def test_a_long_envelope_leaves_room_for_the_request(rig, server):
    client = rig.client(server, zmq.DEALER)
    for hops in range(20):
        reply = client.exchange([*[b"hop"] * hops, b"", *frame_parts(SMALL_PAGE)])
        told = json.loads(reply[-1])
        assert len(told["answers"]) == 5 if len(reply) > 1 else "first part" in told["error"]
    server.stop()


def test_stats_time_the_stages_of_the_workers(rig, server):
    client = rig.client(server)
    client.exchange([b"{}", PAGE])
    stages = {stage.pop("name"): stage for stage in client.ask("stats")["worker_stages"]}
    assert " ".join(stages) == "read inflate decode find convert draw distort format"
    for name in ("decode", "find"):
        assert stages[name]["thread_seconds"] >= stages[name]["working"] > 0
    assert stages["inflate"] == {"working": 0, "thread_seconds": 0}

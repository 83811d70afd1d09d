"""Peers that die, stall or flood."""

import json
import random
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import zmq

import rig as wire
from driver import PATIENCE, SMALL, idx, shapes, summarize
from rig import eventually, is_sanitized

FRAMES, LABELS = shapes(3000)
FRAMES = FRAMES.astype(np.uint8)
MIB = 1 << 20


def hash_of_learn(lesson, *more):
    line = ("learn", lesson[0], "--labels", lesson[1], "--model", "alone", *SMALL, *more)
    return summarize(*line)["model_hash"]


def exact_server(rig, lesson, *more, listen=0):
    line = ("--model", "m", *SMALL, "--condition", lesson[0], "--lag", 32, *more)
    return rig.serve(*line, listen=listen)


def learned(client):
    return client.ask("stats")["rewards"]["learned"]


def test_a_killed_judges_open_answers_go_to_the_next(rig, lesson):
    server = exact_server(rig, lesson)
    client, router = rig.client(server), ("--connect", server.endpoint)
    sender = rig.start("send", lesson[0], *router)
    rig.start("judge", *router, "--labels", lesson[1], "--frames", 1000).end()
    # This one takes answers, rewards one that is not the oldest, and dies.
    doomed = rig.judge(server, credit=5)
    taken = doomed.deliveries(5)
    assert [answer["tag"] for answer in taken] == list(range(1000, 1005))
    client.reward(taken[2], reward=taken[2]["answer"] == str(LABELS[1002]))
    doomed.socket.close()
    eventually(lambda: client.ask("stats")["judges"] == 0)
    judge = rig.start("judge", *router, "--labels", lesson[1])
    sender.end()
    assert server.stop()["model_hash"] == hash_of_learn(lesson, "--lag", 32)
    assert judge.stop()["frames"] == 1999


def test_judges_killed_in_mid_stream_change_no_bit(rig, lesson):
    server = exact_server(rig, lesson)
    client, router = rig.client(server), ("--connect", server.endpoint)
    sender = rig.start("send", lesson[0], *router, "--passes", 4)
    for _ in range(3):
        judge, before = rig.start("judge", *router, "--labels", lesson[1]), learned(client)
        while learned(client) == before < 12000:
            pass
        judge.kill()
    rig.start("judge", *router, "--labels", lesson[1])
    sender.end()
    assert server.stop()["model_hash"] == hash_of_learn(lesson, "--lag", 32, "--passes", 4)


def test_a_killed_sender_is_taken_up_where_the_server_stands(rig, lesson):
    server = exact_server(rig, lesson)
    client, router = rig.client(server), ("--connect", server.endpoint)
    sender = rig.start("send", lesson[0], *router, "--batch", 100)
    eventually(lambda: client.ask("hello")["sequence"] == 800)  # its window, with no judge yet
    sender.kill()
    rig.start("judge", *router, "--labels", lesson[1])
    rig.start("send", lesson[0], *router, "--skip", 800).end()
    assert server.stop()["model_hash"] == hash_of_learn(lesson, "--lag", 32)


def test_live_mode_outlives_a_killed_sender_and_judge(rig, server, lesson):
    client, router = rig.client(server), ("--connect", server.endpoint)
    peers = [rig.start("judge", *router, "--labels", lesson[1])]
    peers.append(rig.start("send", lesson[0], *router, "--passes", 100000))
    eventually(lambda: learned(client))
    peers[0].process.send_signal(signal.SIGSTOP)
    before = client.ask("stats")["answers"]
    eventually(lambda: client.ask("stats")["answers"] > before + 10_000)
    for peer in peers:
        assert client.show(FRAMES[0])[0]["answer"] == str(LABELS[0])
        peer.kill()
    eventually(lambda: (stats := client.ask("stats"))["clients"] == 1 and stats["judges"] == 0)
    server.stop()


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_send_and_judge_go_on_exactly_after_a_restart(rig, lesson, end):
    router = ("--connect", "ipc://router")
    sender = rig.start("send", lesson[0], *router, "--batch", 100)
    sender.said("waiting for a server")
    server = exact_server(rig, lesson, listen="ipc://router")
    rig.start("judge", *router, "--labels", lesson[1], "--frames", 500).end()
    assert rig.client(server).ask("save")["model_sequence"] == 500
    rig.start("judge", *router, "--labels", lesson[1], "--frames", 700).end()
    getattr(server, end)()
    judge = rig.start("judge", *router, "--labels", lesson[1])
    server = exact_server(rig, lesson, listen="ipc://router")
    assert sender.end()["frames"] == 3000
    assert server.stop()["model_hash"] == hash_of_learn(lesson, "--lag", 32)
    server = exact_server(rig, lesson, listen="ipc://router")
    eventually(lambda: rig.client(server).ask("stats")["judges"] == 1)
    # A kill takes back what the journal had not written yet.
    assert 1800 <= judge.stop()["frames"] <= {"stop": 1800, "kill": 2500}[end]


def test_a_pipe_is_answered_at_once_and_across_a_restart_over_tcp(rig, server, model):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    sender, data = rig.start("send", "-", "--connect", server.endpoint, **pipes), idx(FRAMES[:2])
    with sender.process as process:
        process.stdin.write(data[:-784])
        assert process.stdout.readline().split()[1:3] == [b"0", b"%d" % LABELS[0]]
        server.kill()
        process.stdin.write(data[-784:])
        process.stdin.close()
        rig.serve("--model", model, listen=server.endpoint)
        assert process.stdout.readline().split()[1:3] == [b"1", b"%d" % LABELS[1]]
    assert sender.end()["frames"] == 2


def test_send_waits_behind_a_tunnel_whose_server_is_not_up(rig, model):
    with socket.socket(socket.AF_UNIX) as tunnel:
        tunnel.bind("router")
        tunnel.listen()
        tunnel.settimeout(PATIENCE)
        sender = rig.start("send", "pen", "--frames", 3, "--connect", "ipc://router")
        for _ in range(8):
            tunnel.accept()[0].close()
    rig.serve("--model", model, listen="ipc://router")
    assert sender.end()["frames"] == 3


def test_a_missing_reward_is_an_error_and_the_rest_is_saved(rig, lesson):
    server = exact_server(rig, lesson, "--reward-deadline", 1)
    router = ("--connect", server.endpoint)
    sender = rig.start("send", lesson[0], *router)
    server.said("waiting for a judge")  # longer than the deadline
    rig.start("judge", *router, "--labels", lesson[1], "--frames", 200).end()
    server.end(status=1)
    assert "frame 200 got no reward within 1000 ms" in server.err
    saved = summarize("read", "pen", "--frames", 1, "--model", "m")
    assert saved["model_hash"] == hash_of_learn(lesson, "--lag", 32, "--frames", 200)
    sender.stop()


def test_learn_stopped_without_a_judge_goes_on_from_its_last_reward(rig, lesson):
    learner = rig.start("learn", lesson[0], *SMALL, "--model", "m", "--listen", 0)
    rig.start("judge", "--connect", learner.endpoint, "--labels", lesson[1], "--frames", 70).end()
    assert learner.stop()["next_skip"] == 70
    rest = summarize("learn", lesson[0], "--labels", lesson[1], "--model", "m", "--skip", 70)
    assert rest["model_hash"] == hash_of_learn(lesson)


def test_a_client_that_never_reads_stalls_nobody(rig, server):
    deaf, client = rig.client(server, zmq.DEALER, rcvhwm=1, sndhwm=4), rig.client(server)
    sent = 0
    while client.ask("stats")["dropped"]["requests"] < 100:
        deaf.socket.send_multipart(wire.frame_parts(FRAMES[0]))
        deaf.tell("reward", id="x" * 340_000, reward=1)  # the reply repeats the id
        sent += 2
        assert client.show(FRAMES[0])[0]["answer"] == str(LABELS[0])
    answered = 0
    while "unread" not in deaf.socket.recv_json().get("error", ""):
        answered += 1
    assert answered * 170_000 < 64 * MIB
    deaf.tell("stats")
    while "dropped" not in (reply := deaf.socket.recv_json()):
        answered += 1
    assert answered + reply["dropped"]["requests"] == sent


@pytest.mark.slow
def test_a_publisher_far_too_fast_loses_its_oldest_pictures(rig, model):
    camera = rig.socket(zmq.XPUB, xpub_nodrop=1, sndhwm=8)
    camera.bind("ipc://camera")
    server = rig.serve(
        "--model", model, "--subscribe", "ipc://camera", "--backend", "scalar", "--batch", 16
    )
    judge, client = rig.judge(server, credit=1 << 24), rig.client(server)
    camera.recv()
    # The scalar back end takes far longer over a batch than the socket does.
    batch, sent = FRAMES[:150], 2500

    def flood():
        for number in range(sent):
            camera.send_multipart(wire.frame_parts(batch, tag=number))

    before, thread = server.peak_memory(), threading.Thread(target=flood)
    thread.start()
    while thread.is_alive():
        assert client.show(FRAMES[0])[0]["answer"] == str(LABELS[0])
    seen = set()
    while sent - 1 not in seen:
        seen |= {answer["tag"] for answer in judge.deliveries(1) if "tag" in answer}
    assert len(seen) + client.ask("stats")["dropped"]["pictures"] == sent
    assert len(seen) < sent / 2
    if not is_sanitized():
        assert server.peak_memory() - before < 128 * MIB  # of the 280 that were sent


def test_pictures_that_have_waited_too_long_are_dropped(rig, lesson):
    camera = rig.socket(zmq.XPUB)
    camera.bind("ipc://camera")
    server = exact_server(rig, lesson, "--subscribe", "ipc://camera", "--batch", 4)
    client = rig.client(server)
    camera.recv()
    camera.send_multipart(wire.frame_parts(FRAMES[:100]))  # holds the pipeline up
    eventually(lambda: client.ask("stats")["waiting"])
    for number in range(20):
        camera.send_multipart(wire.frame_parts(FRAMES[0], tag=number))
    eventually(lambda: client.ask("stats")["dropped"]["pictures"] == 19)
    judge = rig.judge(server, credit=1000)
    while "tag" not in (answers := judge.deliveries(1))[-1]:
        for answer in answers:
            client.reward(answer, reward=None)
    assert answers[-1]["tag"] == 19


def test_the_model_opens_after_a_kill_during_a_save(rig):
    """Saves follow each other without a gap, so the kill comes in the middle of one."""
    draws = random.Random(3)
    for _ in range(4):
        server = rig.serve("--model", "m", "--cells", 8192, "--sample", 300)
        client = rig.client(server, zmq.DEALER)
        client.reward(client.show(FRAMES[0])[0], label="1")
        for _ in range(500):
            client.tell("save")
        saved = client.socket.recv_json()
        time.sleep(draws.random() / 20)
        server.kill()
        opened = summarize("read", "pen", "--frames", 1, "--model", "m")
        assert opened["model_hash"] == saved["model_hash"]


def test_checkpoints_come_on_a_timer_and_a_failed_one_is_outlived(rig, model):
    Path("folder").mkdir()
    server = rig.serve("--from", model, "--model", "folder/m", "--checkpoint", 1)
    client = rig.client(server)
    client.ask("ping")
    Path("folder").rename("away")
    client.reward(client.show(FRAMES[0])[0], reward=1)
    server.said("a checkpoint failed")
    assert "folder/m" in client.ask("save")["error"]
    Path("away").rename("folder")
    eventually(lambda: client.ask("stats")["checkpoints"])
    server.kill()
    assert summarize("read", "pen", "--frames", 1, "--model", "folder/m")["model_sequence"] == 3001


def test_a_killed_servers_recording_is_replayed(rig, model):
    server = rig.serve("--model", model, "--record", "run")
    client = rig.client(server)
    for answer in client.show(FRAMES[:50]):
        client.reward(answer, reward=0)
    saved = client.ask("save")

    def replayed():
        Path("again").unlink(missing_ok=True)
        return summarize("learn", "run", "--model", "again")["model_hash"]

    eventually(lambda: replayed() == saved["model_hash"])
    server.kill()
    assert replayed() == saved["model_hash"]
    assert json.loads(Path("summary.json").read_text())["cut"]

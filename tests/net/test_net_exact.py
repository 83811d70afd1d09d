"""However the stages are linked, a fixed lag gives one model; and a recording gives it again."""

import gzip
import json
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest
import zmq

import rig as wire
from driver import SMALL, idx, kenyon, shapes, summarize
from rig import eventually

FRAMES = shapes(3000)[0].astype(np.uint8)


def learn(lesson, *more, model="alone"):
    return summarize("learn", lesson[0], "--labels", lesson[1], "--model", model, *more)


def through_processes(rig, lesson, serving, sending=(), judging=()):
    server = rig.serve("--model", "served", "--condition", lesson[0], *serving)
    judge = rig.start("judge", "--connect", server.endpoint, "--labels", lesson[1], *judging)
    rig.start("send", lesson[0], "--connect", server.endpoint, *sending).end()
    return server.stop(), judge.stop()


@pytest.mark.parametrize(
    ("serving", "sending", "judging"),
    [
        (("--lag", 64), (), ()),
        (("--lag", 0), ("--raw", "--batch", 7), ()),
        (("--exact",), ("--lz4",), ("--teach", "--lz4")),
        (("--lag", 16, "--net", "edge"), (), ()),
        (("--lag", 16, "--net", "paper", "--batch", 50), ("--raw", "--lz4"), ()),
    ],
)
def test_send_serve_and_judge_give_learns_model(rig, lesson, serving, sending, judging):
    shared = [word for word in (*serving, *judging) if word not in ("--exact", "--lz4")]
    alone = learn(lesson, *SMALL, *shared)
    served, judged = through_processes(rig, lesson, (*SMALL, *serving), sending, judging)
    assert served["model_hash"] == alone["model_hash"]
    assert (judged["frames"], judged["correct"]) == (3000, alone["correct"])


@pytest.mark.slow
def test_mnist_over_tcp_gives_learns_model(rig, mnist):
    lesson = mnist / "train-images-idx3-ubyte.gz", mnist / "train-labels-idx1-ubyte.gz"
    served, _ = through_processes(rig, lesson, ("--lag", 1024))
    assert served["model_hash"] == learn(lesson, "--lag", 1024)["model_hash"]
    assert served["model_sequence"] == 60000


@pytest.mark.parametrize("more", [(), ("--lag", 0, "--teach"), ("--passes", 2, "--shuffle")])
def test_the_zmq_link_changes_nothing(lesson, more):
    def run(link):
        line = ("learn", lesson[0], "pen", "--labels", lesson[1], "--frames", 3500, *SMALL, *more)
        line = line if "--passes" not in more else (*line[:2], *line[3:])
        lines = kenyon(*line, "--model", link, "--link", link, "--format", "text").out
        read = summarize("read", lesson[0], "--model", link, "--link", link)
        assert read["link"] == link
        return lines, kenyon("read", "pen", "--frames", 99, "--model", link, "--link", link).out

    assert run("zmq") == run("ring")
    assert Path("zmq").read_bytes() == Path("ring").read_bytes()


def test_learn_takes_its_rewards_from_a_judge_that_started_first(rig, lesson):
    judge = rig.start("judge", "--connect", "ipc://router", "--labels", lesson[1])
    judge.said("waiting for a server")
    line = ("learn", lesson[0], *SMALL, "--model", "m", "--listen", "ipc://router")
    assert summarize(*line)["model_hash"] == learn(lesson, *SMALL)["model_hash"]
    assert judge.end()["rewards"]["learned"] == 3000
    assert not Path("router").exists()


def test_learn_in_live_mode_waits_for_its_judge(rig, lesson):
    line = ("learn", lesson[0], *SMALL, "--model", "m", "--frames", 50, "--format", "jsonl")
    with Path("answers").open("wb") as answers:
        learner = rig.start(*line, "--live", "--listen", 0, stdout=answers)
    client = rig.client(learner)
    assert "source of its own" in client.refusal(wire.frame_parts(FRAMES[0]))
    delivered = rig.judge(learner, credit=50, open=True).deliveries(50)
    assert [answer["tag"] for answer in delivered] == list(range(50))
    for answer in reversed(delivered):
        assert client.reward(answer, label="other") == "learned"
    assert learner.end()["model_sequence"] == 50
    printed = [json.loads(line)["id"] for line in Path("answers").read_text().splitlines()]
    assert printed == [answer["id"] for answer in delivered]


def test_learn_prints_a_class_that_a_judge_named(rig, lesson):
    line = ("learn", lesson[0], *SMALL, "--model", "m", "--frames", 30, "--format", "csv")
    with Path("answers").open("wb") as answers:
        learner = rig.start(*line, "--lag", 0, "--listen", 0, stdout=answers)
    judge, client = rig.judge(learner, credit=30), rig.client(learner)
    for _ in range(30):
        client.reward(judge.deliveries(1)[0], label="=x")
    learner.end()
    assert "'=x" in Path("answers").read_text().splitlines()[-1]


def test_read_publishes_its_answers(rig, model):
    reader = rig.start("read", "pen", "--model", model, "--publish", 0)
    assert {"id", "answer", "tag"} < set(rig.subscriber(reader).recv_json()["answers"][0])
    reader.stop()


def test_pen_is_the_same_stream_when_it_is_sent(rig, model):
    line = ("pen", "--frames", 300)
    server = rig.serve("--model", "served", "--from", model, "--exact")
    rig.judge(server, credit=0)
    sent = kenyon("send", *line, "--connect", server.endpoint).out
    assert sent == kenyon("learn", *line, "--model", model, "--format", "text").out


def test_the_judge_pairs_label_files_with_sources(rig, server, lesson):
    Path("second").write_bytes(idx(FRAMES[:10]))
    Path("few").write_bytes(idx([77] * 4))
    labels = ("--labels", lesson[1], "--labels", "few")
    judge = rig.start("judge", "--connect", server.endpoint, *labels, "--frames", 3010)
    kenyon("send", lesson[0], "second", "--connect", server.endpoint)
    judged = judge.end()
    assert judged["labelled"] == 3004 and 2950 < judged["correct"] <= 3000
    assert "6 answers got no verdict, because no label matches" in judge.err


def teach_unreliably(rig, server, frames, labels, step):
    """Rewards come up to 20 messages late and shuffled, a tenth twice and a tenth never."""
    sender, rewarder = rig.client(server), rig.client(server, zmq.DEALER, rcvhwm=0)
    draws, due, statuses, rewarded = random.Random(1), {}, [], set()
    for turn in range(len(frames) // step + 21):
        batch = slice(turn * step, (turn + 1) * step)
        for answer, label in zip(sender.show(frames[batch]), labels[batch], strict=True):
            reward = {"id": answer["id"], "reward": int(answer["answer"] == str(label))}
            for _ in range(draws.choices((0, 1, 2), (1, 8, 1))[0]):
                due.setdefault(turn + draws.randint(1, 20), []).append(reward)
                rewarded.add(answer["id"])
        rewards = due.pop(turn, [])
        draws.shuffle(rewards)
        for reward in rewards:
            rewarder.tell("reward", **reward)
        statuses += [rewarder.socket.recv_json()["status"] for _ in rewards]
    assert not due
    assert sender.ask("stats")["rewards"] == {
        "received": len(statuses),
        "learned": len(rewarded),
        "duplicate": len(statuses) - len(rewarded),
        "expired": 0,
        "unknown": 0,
    }
    assert statuses.count("learned") == len(rewarded) < len(statuses)


@pytest.mark.slow
def test_unreliable_rewards_teach_mnist_to_98_percent(rig, mnist):
    def load(name, offset):
        return np.frombuffer(gzip.decompress((mnist / name).read_bytes()), np.uint8, -1, offset)

    images = "train-images-idx3-ubyte.gz"
    server = rig.serve("--model", "m", "--condition", mnist / images)
    frames, labels = load(images, 16).reshape(-1, 28, 28), load("train-labels-idx1-ubyte.gz", 8)
    teach_unreliably(rig, server, frames, labels, step=50)
    server.stop()
    test = mnist / "t10k-images-idx3-ubyte.gz", "--labels", mnist / "t10k-labels-idx1-ubyte.gz"
    assert summarize("read", *test, "--model", "m", "--format", "none")["accuracy"] >= 0.98


def test_a_live_run_is_replayed_to_the_same_model(rig, lesson):
    server = rig.serve("--model", "m", *SMALL, "--record", "run.lz4", "--classes", "0,1,2,3")
    teach_unreliably(rig, server, FRAMES[:1000], shapes(3000)[1][:1000], step=20)
    kenyon("send", lesson[0], "--connect", server.endpoint, "--frames", 100)
    client = rig.client(server)
    client.reward(client.show(FRAMES[0])[0], label="new")
    served = server.stop()
    subprocess.run(["lz4", "-t", "run.lz4"], check=True, capture_output=True)
    assert summarize("learn", "run.lz4", "--model", "a")["model_hash"] == served["model_hash"]
    line = ("learn", "run.lz4", "--from", "run.lz4.start", "--model", "b", "--backend", "scalar")
    assert summarize(*line)["model_hash"] == served["model_hash"]
    assert served["model_hash"] in kenyon("learn", "run.lz4", "--model", "m", status=1).err
    assert summarize("read", "run.lz4", "--model", "m")["frames"] == 1101
    assert "live mode" in kenyon("info", "run.lz4").out


@pytest.mark.parametrize("more", [("--link", "ring"), ("--link", "zmq"), ("--live",)])
def test_learn_records_and_replays(lesson, model, more):
    learned = learn(lesson, "--record", "run", "--classes", "x", *more, model=model)
    assert summarize("learn", "run", "--model", "again")["model_hash"] == learned["model_hash"]


def test_record_makes_a_source(lesson, model):
    kenyon("record", lesson[0], "--output", "frames")
    kenyon("record", lesson[0], "--output", "answers", "--model", model)
    assert "answers       3000" in kenyon("info", "answers").out
    assert "needs --labels" in kenyon("learn", "frames", "--model", "x", status=2).err
    copy = learn(("frames", lesson[1]), *SMALL, model="copy")
    assert copy["model_hash"] == learn(lesson, *SMALL)["model_hash"]


def test_a_recording_overwrites_no_other_file(model):
    Path("source").write_bytes(idx(FRAMES[:5]))
    Path("taken.start").write_text("notes")
    for path in ("source", model, "summary", "taken"):
        line = ("learn", "source", "--listen", 0, "--model", model, "--summary", "summary")
        kenyon(*line, "--record", path, status=2)
    kenyon("record", "source", "--output", "./source", status=2)
    assert Path("source").read_bytes() == idx(FRAMES[:5])


def test_a_cut_recording_is_replayed_to_its_last_whole_block(lesson):
    learn(lesson, *SMALL, "--record", "run", "--frames", 600, "--lag", 4)
    whole, counts = Path("run").read_bytes(), []
    for size in sorted([*random.Random(2).sample(range(200, len(whole)), 8), len(whole) - 1]):
        Path("cut").write_bytes(whole[:size])
        line = ("learn", "cut", "--from", "run.start", "--model", size, "--summary", "-")
        done = kenyon(*line)
        assert "is cut off" in done.err
        counts.append(json.loads(done.out)["frames"])
    assert counts == sorted(counts) and counts[0] < counts[-1] == 600


def test_learn_saves_checkpoints(rig):
    learner = rig.start("learn", "pen", *SMALL, "--model", "m", "--checkpoint", 1)
    eventually(Path("m").exists)
    learner.kill()
    assert summarize("read", "pen", "--frames", 1, "--model", "m")["model_sequence"] > 0

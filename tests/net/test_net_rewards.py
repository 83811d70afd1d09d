"""Rewards as real sources give them, named judges, the guard, and going back, over the protocol."""

import subprocess
import sys
import time
from datetime import datetime, timezone
from pathlib import Path

import numpy as np
import pytest

from driver import PATIENCE, SMALL, kenyon, shapes, summarize, write_set
from rig import REWARD, REWARDS, WRONG, eventually, header

FRAMES, LABELS = shapes(1200, seed=5)
FRAMES = FRAMES.astype(np.uint8)
JOINED, AMENDS = 0x100, 0x200


def counts_of(client, name="(unnamed)"):
    return next(each for each in client.ask("stats")["by_judge"] if each["name"] == name)


def saved_hash(client):
    return client.ask("save")["model_hash"]


def share_right(client, shift=0):
    names = [answer["answer"] for answer in client.show(FRAMES[-200:])]
    return np.mean(np.array(names, int) == (LABELS[-200:] + shift) % 10)


def teach(client, first, end, shift=0, **keys):
    """Gives the replies."""
    return [
        client.ask("reward", id=answer["id"], label=int(label + shift) % 10, **keys)
        for at in range(first, end, 20)
        for answer, label in zip(client.show(FRAMES[at : at + 20]), LABELS[at:], strict=False)
    ]


def test_a_failed_group_punishes_its_least_sure_answer(rig, server):
    client = rig.client(server)
    answers = client.show(FRAMES[:4])
    ids = [answer["id"] for answer in answers]
    reply = client.ask("reward", ids=ids, reward=0)
    assert reply == {"status": "learned", "statuses": ["learned"] * 4}
    assert client.ask("reward", ids=ids, reward=0)["status"] == "duplicate"
    assert [client.reward(each, reward=1) == "duplicate" for each in answers] == [
        each is min(answers, key=lambda answer: answer["confidence"]) for each in answers
    ]
    reply = client.ask("reward", ids=[client.show(FRAMES[0])[0]["id"], "a-1"], reward=1)
    assert reply["statuses"] == ["learned", "unknown"] and "never given" in reply["error"]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"ids": [], "reward": 1}, "list of 1 to"),
        ({"ids": "a", "reward": 1}, "list of 1 to"),
        ({"ids": [7], "reward": 1}, "a string"),
        ({"ids": ["a"], "label": "7"}, "not a label"),
        ({"id": "a", "reward": 1, "threshold": "half"}, "must be a number"),
        ({"id": "a", "cost": "high"}, "as a number"),
        ({"id": "a", "reward": 1, "judge": "a\nb"}, "a judge's name"),
    ],
)
def test_a_bad_reward_is_refused_whole(rig, server, keys, cause):
    client = rig.client(server)
    assert cause in client.ask("reward", **keys)["error"]
    assert client.ask("stats")["rewards"]["received"] == 0


def test_binary_rewards_join_and_amend_but_name_no_judge(rig, server):
    client = rig.client(server)
    run = int(client.ask("hello", name="bits")["run"], 16)
    first = int(client.show(FRAMES[:2])[0]["id"].split("-")[1])

    def parts(*verdicts):
        records = np.array([(first + i, each, 0) for i, each in enumerate(verdicts)], REWARD)
        return [header(REWARDS, len(records), run), records.tobytes()]

    assert "is joined" in client.refusal(parts(1, WRONG | JOINED))
    assert "unknown verdict" in client.refusal(parts(1 | 1 << 16))
    assert client.exchange(parts(1, 1 | JOINED))[1] == b"\0\0"
    assert client.exchange(parts(WRONG | AMENDS, WRONG))[1] == b"\0\1"
    counts = counts_of(client, "bits")
    assert (counts["right"], counts["wrong"], counts["amended"]) == (2, 1, 1)
    assert counts_of(rig.client(server))["right"] == 0


@pytest.mark.parametrize(
    ("options", "right", "wrong"),
    [
        (("--reward-threshold", 0.5), {"reward": 0.9}, {"reward": 0.5}),
        (("--costs",), {"reward": -1}, {"reward": 0}),
        (("--costs", "--reward-threshold", -2), {"reward": True}, {"reward": -1}),
        ((), {"cost": 0, "threshold": 0.5}, {"cost": 1, "threshold": 0.5}),
    ],
)
def test_scores_and_costs(rig, model, options, right, wrong):
    client = rig.client(rig.serve("--model", model, *options))
    for answer, keys in zip(client.show(FRAMES[:3]), (right, right, wrong), strict=True):
        client.reward(answer, **keys)
    assert (counts_of(client)["right"], counts_of(client)["wrong"]) == (2, 1)


@pytest.mark.parametrize(
    ("values", "step", "option"),
    [
        ((0.9, 0.1), 1, "--reward-threshold"),
        ((-1, 0), 1, "--costs"),
        (range(10), 1, '"label"'),
        ((False,), 1, "--default-reward right"),
        ((True,), 2, "--default-reward wrong"),
    ],
)
def test_odd_rewards_get_a_warning_that_names_the_option(rig, server, values, step, option):
    client = rig.client(server)
    replies = [
        client.ask("reward", id=answer["id"], reward=values[place % len(values)])
        for place, answer in enumerate(client.show(FRAMES[: 310 * step])[::step])
    ]
    warning = next(reply["warning"] for reply in replies if "warning" in reply)
    assert option in warning and warning in server.err
    assert {reply["status"] for reply in replies} == {"learned"}


@pytest.mark.parametrize("mode", [(), ("--lag", 4)])
def test_silence_is_a_verdict_and_is_replayed(rig, model, mode):
    options = "--default-reward", "right", "--reward-wait", 0.02, "--record", "run.lz4", *mode
    server = rig.serve("--model", model, *options)
    client = rig.client(server)
    client.show(FRAMES[:30])
    eventually(lambda: counts_of(client, "(default reward)")["right"] == 30)
    wanted = server.stop()["model_hash"]
    assert summarize("learn", "run.lz4", "--model", "again")["model_hash"] == wanted


def test_a_judge_may_ask_for_the_unsure_answers(rig, server, model):
    client = rig.client(server)
    answers = client.show(FRAMES[:100])
    bound = float(np.median([answer["confidence"] for answer in answers])) + 0.0005
    wanted = [answer["id"] for answer in answers if answer["confidence"] < bound]
    judge = rig.judge(server, open=True, unsure_below=bound, credit=100)
    assert [answer["id"] for answer in judge.deliveries(len(wanted))] == wanted != []
    assert len(wanted) < 100 and judge.ask("judge", credit=0)["credit"] == 100 - len(wanted)
    assert "over 0" in judge.ask("judge", unsure_below=2)["error"]
    server.stop()
    exact = rig.client(rig.serve("--model", model, "--exact"), judge.socket.type)
    assert "--default-reward" in exact.ask("judge", unsure_below=0.5)["error"]


def test_the_guard_blocks_the_liar_until_the_labels_are_declared_changed(rig, model):
    server = rig.serve("--model", model, "--judge-guard", "act", "--record", "run.lz4")
    client = rig.client(server)
    teach(client, 0, 400, judge="true")
    replies = teach(client, 400, 700, 1, judge="liar")
    assert any("has blocked that judge" in reply.get("warning", "") for reply in replies)
    assert "blocked the judge 'liar'" in replies[-1]["error"] and "'liar'" in server.err
    assert share_right(client) > 0.95
    assert [counts_of(client, name)["blocked"] for name in ("true", "liar")] == [False, True]
    kenyon("edit", "--connect", server.endpoint, "--trust", "liar")
    assert not counts_of(client, "liar")["blocked"]
    assert "error" in teach(client, 400, 700, 1, judge="liar")[-1]
    kenyon("edit", "--connect", server.endpoint, "--relearn")
    assert "error" not in teach(client, 0, 1000, 1, judge="liar")[-1]
    assert share_right(client, 1) > 0.9
    wanted = server.stop()["model_hash"]
    assert summarize("learn", "run.lz4", "--model", "again")["model_hash"] == wanted


def test_by_default_the_guard_only_warns(rig, server):
    client = rig.client(server)
    teach(client, 0, 400)
    eventually(lambda: teach(client, 400, 440, 1) and "--judge-guard act" in server.err)
    assert not counts_of(client)["blocked"]


def test_undo_takes_back_rewards_and_the_class_that_one_made(rig, server):
    client = rig.client(server)
    first, second, third = client.show(FRAMES[:3])
    hashes = [saved_hash(client)]
    for answer, label in ((first, int(LABELS[0] + 1) % 10), (second, "slip")):
        client.reward(answer, label=label, undoable=True, rehearse=True)
        hashes.append(saved_hash(client))
    assert len(set(hashes)) == 3 and client.ask("stats")["undoable"] == 2
    assert client.ask("undo")["status"] == "done"
    assert saved_hash(client) == hashes[1] and "slip" not in client.ask("hello")["classes"]
    assert client.reward(third, reward=1) == "expired"
    assert client.ask("undo")["status"] == "done"
    assert saved_hash(client) == hashes[0]
    assert "nothing to undo" in client.ask("undo")["error"]
    mine, others = client.show(FRAMES[:2])
    client.reward(mine, reward=0, undoable=True)
    client.reward(others, reward=1)
    assert "nothing to undo" in client.ask("undo")["error"]


def test_a_class_is_renamed_and_removed_while_frames_stream(rig, server):
    client, judge = rig.client(server), rig.judge(server, credit=0)
    before = [answer["answer"] for answer in client.show(FRAMES[:50])]
    kenyon(
        "edit",
        "--connect",
        server.endpoint,
        "--remove-class",
        "0",
        "--rename-class",
        "9",
        "--to",
        "é",
    )
    after = [answer["answer"] for answer in client.show(FRAMES[:50])]
    kept = [(old, new) for old, new in zip(before, after, strict=True) if old != "0"]
    assert all(new == old.replace("9", "é") for old, new in kept) and "0" not in after
    judge.tell("judge", credit=100)
    assert [answer["answer"] for answer in judge.deliveries(50)] == after
    assert "no class '0'" in client.ask("remove_class", **{"class": "0"})["error"]
    assert "needs" in client.ask("rename_class", **{"class": "1"})["error"]


def test_a_rollback_outlasts_a_kill_and_can_be_rolled_back(rig, server, model):
    client = rig.client(server)
    (start,) = client.ask("checkpoints")["checkpoints"]
    teach(client, 0, 600, 1)
    assert share_right(client) < 0.5
    assert "no checkpoint that early" in client.ask("rollback", to="2001-01-01T00:00Z")["error"]
    assert start in kenyon("rollback", start, "--connect", server.endpoint).err
    assert share_right(client) > 0.95
    eventually(lambda: client.ask("stats")["unsaved"] == 0)
    dates = kenyon("checkpoints", "--connect", server.endpoint).out.split()
    assert len(dates) == 3 and dates[0] == start
    assert "--connect" in kenyon("rollback", start, "--model", model, status=1).err
    server.kill()
    client = rig.client(rig.serve("--model", model))
    assert share_right(client) > 0.95
    assert client.ask("rollback", to=dates[1])["checkpoint"] == dates[1]
    assert share_right(client) < 0.5


def test_exact_mode_refuses_to_go_back_and_goes_on(rig, model):
    client = rig.client(rig.serve("--model", model, "--exact"))
    (start,) = client.ask("checkpoints")["checkpoints"]
    assert "stop it first" in client.ask("rollback", to=start)["error"]
    assert "live mode" in client.ask("remove_class", **{"class": "1"})["error"]
    assert client.reward(client.show(FRAMES[0])[0], reward=1, undoable=True) == "learned"
    assert "nothing to undo" in client.ask("undo")["error"]


def test_a_recording_is_replayed_up_to_a_time(rig, model):
    server = rig.serve("--model", model, "--record", "run.lz4")
    client = rig.client(server)
    teach(client, 0, 40, 1)
    wanted, then = saved_hash(client), datetime.now(timezone.utc).isoformat()
    time.sleep(0.05)  # the recording's clock is coarse
    teach(client, 40, 80, 1)
    assert server.stop()["model_hash"] != wanted
    replayed = summarize("learn", "run.lz4", "--model", "then", "--until", then)
    assert (replayed["model_hash"], replayed["replayed_rewards"]) == (wanted, 40)
    kenyon("learn", "pen", "--frames", 9, *SMALL, "--model", "plain", "--record", "plain.lz4")
    line = "learn", "plain.lz4", "--model", "never", "--until", then
    assert "no times" in kenyon(*line, status=1).err and not Path("never").exists()


@pytest.mark.slow
def test_the_luhn_judge_teaches_without_labels(rig):
    frames, labels = shapes(24000)
    pools = [iter(frames[labels == digit]) for digit in range(10)]
    numbers = np.random.default_rng(1).integers(0, 10, (2000, 4))
    doubled = 2 * numbers[:, ::2]
    numbers[:, 3] = -(doubled // 10 + doubled % 10).sum(axis=1) - numbers[:, 1]
    images = write_set("cards", [next(pools[digit % 10]) for digit in numbers.flat], [0])[0]
    test = write_set("test", FRAMES, LABELS)
    start = "--net", "edge", *SMALL, "--teach", "--frames", 14, "--lag", 0
    kenyon("learn", *test, *start, "--model", "m")
    before = summarize("read", *test, "--model", "m", "--format", "none")["accuracy"]
    server = rig.serve("--model", "m")
    example = Path(__file__).parents[2] / "examples/luhn_judge.py"
    with subprocess.Popen([sys.executable, example, server.endpoint, "4"]) as judge:
        try:
            client = rig.client(server)
            eventually(lambda: client.ask("stats")["judges"])
            for first in range(0, 8000, 200):
                kenyon(
                    "send", images, "--connect", server.endpoint, "--skip", first, "--frames", 200
                )
                eventually(lambda n=first + 200: client.ask("stats")["rewards"]["learned"] == n)
        finally:
            judge.terminate()
            judge.wait(PATIENCE)
    assert counts_of(client, "luhn")["labels"] == 0
    server.stop()
    after = summarize("read", *test, "--model", "m", "--format", "none")["accuracy"]
    assert before < 0.9 and after > 0.97

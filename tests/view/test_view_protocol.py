"""The parts of the protocol that the page needs, through a plain ZeroMQ socket."""

import base64
import json
import subprocess

import numpy as np
import pytest

from driver import shapes
from papers import encoded
from rig import eventually
from viewer import frames_of, printed, unpacked

FRAMES = shapes(600)[0].astype(np.uint8)


@pytest.fixture
def client(rig, small):
    return rig.client(rig.serve("--from", small, "--model", "m"))


def stages_of(client):
    return {stage.pop("name"): stage for stage in client.ask("stats")["stages"]}


def test_answers_bring_their_frames_on_request(client):
    assert "frame" not in client.show(FRAMES[:3])[0]
    assert np.array_equal(frames_of(client.show(FRAMES[3:8], frames=True)), FRAMES[3:8])


def test_cells_shows_the_input_and_what_fired(client):
    frame = np.array(printed("3", (28, 28), 24).point(lambda grey: 225 - grey))
    reply = client.ask("cells", frame=base64.b64encode(frame).decode())
    assert np.array_equal(unpacked(reply["input"], 28, 28), frame > 100)
    fired = np.unpackbits(unpacked(reply["cells"]))
    assert len(fired) == 1000 and 0 < fired.sum() == reply["active"] < 500
    assert client.ask("cells", frame=base64.b64encode(bytes(784)).decode())["active"] == 0
    assert client.ask("stats")["frames"] == 0
    whole = base64.b64encode(bytes(784)).decode()
    for bad in (None, 7, "", whole[4:], "AAAA" + whole, whole[:-1], "*" + whole[1:], whole + "="):
        assert "28x28 bytes in base64" in client.ask("cells", frame=bad)["error"]


def test_watch_gives_the_newest_frames(client):
    assert client.ask("watch") == {"answers": []}
    sent = client.show(FRAMES[:100])
    seen = client.ask("watch")["answers"]
    assert [answer["id"] for answer in seen] == [answer["id"] for answer in sent[-24:]]
    assert np.array_equal(frames_of(seen), FRAMES[76:100])


def test_watch_gives_a_clients_picture_small(client):
    picture = printed("4 0 7", (1300, 700))
    sent = client.show(np.array(picture), frames=True)
    seen = client.ask("watch")
    assert len(sent) == 3 and seen["answers"] == sent
    shown = seen["picture"]
    assert (shown["width"], shown["height"], shown["shape"]) == (1300, 700, [234, 434])
    pixels = unpacked(shown["pixels"], 234, 434).astype(int)
    assert np.abs(pixels - np.array(picture.reduce(3))).max() <= 1


def test_watch_gives_the_pictures_of_learns_own_source(rig, small):
    arguments = "learn", "-", "--from", small, "--model", "m", "--listen", 0, "--live"
    learner = rig.start(*arguments, stdin=subprocess.PIPE, bufsize=0)

    def shows(text):
        learner.process.stdin.write(encoded(printed(text), "PPM"))
        seen = client.ask("watch")
        return "picture" in seen and len(seen["answers"]) == len(text.split()) and seen

    learner.process.stdin.write(2 * encoded(printed("1"), "PPM"))
    client = rig.client(learner)
    assert client.ask("hello")["has_source"]
    for text in ("4 0 7", "", "2 5"):
        seen = eventually(lambda: shows(text))  # noqa: B023
        assert np.array_equal(unpacked(seen["picture"]["pixels"], 480, 640), printed(text))
    left, right = (answer["box"] for answer in seen["answers"])
    assert left[0] + left[2] < 320 < right[0]
    assert client.reward(seen["answers"][0], label="2") == "learned"
    learner.process.stdin.close()


def test_in_exact_mode_watch_starts_at_the_answer_that_is_waited_for(rig, small):
    learner = rig.start("learn", "pen", "--from", small, "--model", "m", "--listen", 0)
    client = rig.client(learner)
    eventually(lambda: client.ask("stats")["answers"] > 100)
    for sequence in range(3000, 3003):
        first = client.ask("watch")["answers"][0]
        assert first["id"].endswith(f"-{sequence}")
        reply = client.ask("reward", id=first["id"], reward=1, rehearse=True)
        assert (reply["status"], reply["rehearsed"]) == ("learned", 0)


def test_only_a_reward_that_gives_a_class_is_rehearsed(client):
    first, second = client.show(FRAMES[:2])
    assert "rehearsed" not in client.ask("reward", id=first["id"], reward=0)
    replies = [
        client.ask("reward", id=answer["id"], rehearse=True, **reward)
        for answer, reward in [(first, {"label": "a"})] * 2 + [(second, {"reward": 0})]
    ]
    outcomes = [(reply["status"], reply["rehearsed"]) for reply in replies]
    assert outcomes == [("learned", 512), ("duplicate", 0), ("learned", 0)]
    assert client.ask("stats")["frames"] == 2


def test_the_curve_counts_each_answer_once_and_covers_the_run(client):
    answers = client.show(FRAMES)
    client.reward(answers[0], reward=None)
    client.reward(answers[0], reward=0)
    client.reward(answers[0], label=answers[0]["answer"])
    client.reward(answers[1], label=answers[1]["answer"])
    client.reward(answers[2], label="other")
    assert client.ask("stats")["curve"] == {"verdicts": 3, "step": 1, "right": [0, 1, 0]}
    right = [0, 1, 0, *(np.random.default_rng(0).random(597) < 0.6).tolist()]
    for answer, is_right in zip(answers[3:], right[3:], strict=True):
        client.reward(answer, reward=is_right)
    sums = np.reshape(right, (-1, 4)).sum(axis=1).tolist()
    assert client.ask("stats")["curve"] == {"verdicts": 600, "step": 4, "right": sums}


def test_stages_tell_their_frames_queues_and_drops(rig, small):
    client = rig.client(rig.serve("--from", small, "--model", "m", "--keep", 100))
    answers = client.show(FRAMES[:50])
    for answer in answers[10:13]:
        client.reward(answer, reward=1)
    stages = stages_of(client)
    assert list(stages) == ["producer", "binarize", "cells", "output", "reward"]
    assert [stage["frames"] for stage in stages.values()] == [50, 50, 50, 50, 3]
    assert [stage["queued"] for stage in stages.values()] == [0, 0, 0, 0, 47]
    assert stages["producer"]["working"] > 0 and stages["cells"]["working"] > 0
    client.show(FRAMES)
    assert client.reward(answers[0], reward=1) == "expired"
    reward = stages_of(client)["reward"]
    assert (reward["queued"], reward["room"], reward["dropped"]) == (100, 100, 1)


def test_stats_counts_the_rewards_that_are_not_saved(client):
    client.reward(client.show(FRAMES[0])[0], reward=1)
    assert client.ask("stats")["unsaved"] == 1
    client.ask("save")
    assert client.ask("stats")["unsaved"] == 0


def test_a_blank_crop_has_no_answer_as_in_read(client):
    (reply,) = client.exchange([b'{"single": "auto"}', encoded(printed("", (30, 40)))])
    assert json.loads(reply) == {"answers": [], "readings": []}

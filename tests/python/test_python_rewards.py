"""Real judges, going back, and scores."""

from datetime import datetime, timezone

import numpy as np
import pytest

import kenyon
from driver import shapes
from kenyon import Outcome
from rig import eventually


def teach(learner, frames, labels, **terms):
    for first in range(0, len(frames), 20):
        answers = learner.answer(frames[first : first + 20])
        learner.reward(answers, labels=labels[first : first + 20], **terms)


def after_rewards(model, frames, *arguments, **terms):
    with (copy := model.copy()).live() as learner:
        learner.reward(learner.answer(frames), *arguments, **terms)
    return copy.hash


def test_groups_scores_and_costs_come_to_plain_verdicts(model, frames):
    with model.copy().live() as learner:
        weakest = learner.answer(frames[:8]).confidence[4:].argmin()
    plain = [True] * 4 + [False if place == weakest else None for place in range(4)]
    wanted = after_rewards(model, frames[:8], plain)
    assert after_rewards(model, frames[:8], [True, False], group=4) == wanted != model.hash
    assert after_rewards(model, frames[:8], [0.9, 0.1], group=4, threshold=0.5) == wanted
    assert after_rewards(model, frames[:8], [-1, 0], group=4, costs=True) == wanted
    assert after_rewards(model, frames[:8], plain, threshold=5) == wanted
    with pytest.raises(kenyon.ArgumentError, match="groups of 3"):
        after_rewards(model, frames[:8], True, group=3)
    with pytest.warns(kenyon.KenyonWarning, match="labels="):
        after_rewards(model, frames[:250], np.arange(250) % 10)


def test_the_bundled_model_outlasts_a_judge_who_is_wrong_three_times_in_ten():
    batch = next(kenyon.Source("pen", limit=4000))
    frames, labels, chance = batch.frames, np.asarray(batch.labels), np.random.default_rng(0)
    right = {}
    for noise in (0, 0.3):
        with kenyon.load(reward_noise=noise).live(guard="off") as learner:
            for part in np.array_split(np.arange(len(frames)), 40):
                answers = learner.answer(frames[part])
                learner.reward(
                    answers, answers.match(labels[part]) ^ (chance.random(len(part)) < 0.3)
                )
            right[noise] = learner.score(frames, labels)
    assert right[0.3] >= kenyon.load().score(frames, labels) - 0.002 > right[0]


def test_a_late_judge_amends_the_default_reward(model, frames):
    with model.live(default_reward="right", reward_wait=0) as learner:
        answers = learner.answer(frames[:5])
        eventually(lambda: learner.judges["(default reward)"]["right"] == 5)
        assert learner.reward(answers[0], False)[0] == Outcome.DUPLICATE
        assert learner.reward(answers[0], False, amend=True, judge="late")[0] == Outcome.LEARNED
        assert learner.judges["late"]["amended"] == 1


@pytest.mark.parametrize("lie", [0, "junk"])
def test_the_guard_blames_the_liar_and_not_who_contradicts_the_lie(model, frames, labels, lie):
    with model.live(guard="act") as learner:
        teach(learner, frames[:400], labels[:400], judge="true")
        with pytest.warns(kenyon.KenyonWarning, match="'liar'"), pytest.raises(kenyon.BlockedError):
            for at in range(400, 1400, 4):
                teach(learner, frames[at : at + 2], [lie, lie], judge="liar")
                teach(learner, frames[at + 2 : at + 4], labels[at + 2 : at + 4], judge="true")
        assert learner.score(frames, labels) > 0.95 and not learner.judges["true"]["blocked"]
        model.relearn()
        teach(learner, frames, (labels + 1) % 10, judge="liar")
        assert learner.score(frames, (labels + 1) % 10) > 0.95


@pytest.mark.filterwarnings("error")
def test_the_guard_lets_new_classes_be_taught():
    batch = next(kenyon.Source("pen", limit=8000))
    order = np.argsort(batch.labels.astype(int) // 2, kind="stable")
    model = kenyon.Model.create(batch.frames, [0, 1], net="edge", cells=2048)
    with model.live(guard="act") as learner:
        teach(learner, batch.frames[order], batch.labels[order])
    assert model.score(batch.frames, batch.labels) > 0.9


def test_a_learner_goes_back_to_a_copy_or_a_checkpoint(model, frames, labels):
    model.save("m")
    good, saved_by = model.copy(), datetime.now(timezone.utc)
    with model.live(guard="off") as learner:
        for earlier in (lambda: good, lambda: kenyon.load("m", at=saved_by)):
            teach(learner, frames, np.where(labels == 1, "new", "1"))
            model.save("m", keep_checkpoints=3)
            assert model.score(frames, labels) < 0.5
            learner.restore(earlier())
            assert model.score(frames, labels) > 0.95 and "new" not in model.classes
    times = kenyon.checkpoints("m")
    assert len(times) == 3 and times[0] <= saved_by <= times[1]


@pytest.mark.parametrize("is_live", [False, True])
def test_classes_are_renamed_and_removed(model, frames, is_live):
    before, reader = model.predict(frames), model.live() if is_live else model
    model.rename_class(9, "nine")
    model.remove_class("0")
    kept = before != "0"
    assert (reader.predict(frames) == np.where(before == "9", "nine", before))[kept].mean() > 0.99
    assert model.classes == (*"12345678", "nine")


def test_exploration_finds_classes_that_late_rewards_would_leave_out():
    frames, labels = shapes(20000, classes=100)
    found = {}
    for explore in (False, None):
        model = kenyon.Model.create(
            frames, range(100), net="edge", cells=1024, explore=explore, stored_frames=64
        )
        model.partial_fit(frames, labels)
        found[explore] = len(set(labels[:2000][model.answer(frames[:2000]).match(labels[:2000])]))
    assert found[None] >= max(88, found[False] + 8)


def test_scores_agree_with_the_answers_and_cells_with_what_is_learned(bundled, model, frames):
    drawn = next(kenyon.Source("pen", limit=500)).frames
    scores, shares = bundled.decision_function(drawn), bundled.predict_proba(drawn)
    assert np.array_equal(scores.argmax(axis=1), bundled.answer(drawn).class_index)
    assert np.array_equal(shares.argmax(axis=1), scores.argmax(axis=1))
    assert np.allclose(shares.sum(axis=1), 1)
    assert model.predict_proba(frames[:0]).shape == (0, 10)
    new = kenyon.Model.create(frames, ["a", "b"], cells=100, lag=0)
    cells = new.transform(frames[:50])
    new.partial_fit(frames[:1], ["b"], teach=True)
    lead = np.diff(new.decision_function(frames[:50]), axis=1)[:, 0]
    assert cells.shape == (50, 100) and cells[0].any()
    assert np.array_equal(lead > 0, (cells & cells[0]).any(axis=1))


def test_peers_have_names_and_a_judge_may_want_only_the_unsure(model, frames, rig):
    endpoint = rig.serve("--model", "model.kenyon").endpoint
    with kenyon.Client(endpoint, name="groups") as client:
        answers = client.answer(frames[:60])
        bound = float(np.median(answers.confidence))
        with kenyon.Judge(endpoint, name="busy", unsure_below=bound) as judge:
            unsure = judge.receive()
            assert np.array_equal(unsure.sequence, answers[answers.confidence < bound].sequence)
            judge.reward(unsure, 0.2, threshold=0.5)
        client.reward(client.answer(frames[:6]), [True, False], group=3)
        counts = {each["name"]: each for each in client.ask("stats")["by_judge"]}
        assert counts["busy"]["wrong"] == len(unsure)
        assert [counts["groups"][key] for key in ("right", "wrong", "none")] == [3, 1, 2]
        assert client.ask("trust", judge="busy") == {"status": "done"}
        with pytest.raises(kenyon.ArgumentError, match="no judge is named"):
            client.ask("trust", judge="nobody")

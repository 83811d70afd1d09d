import copy
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import driver
import kenyon
from kenyon import Outcome
from papers import read_lines
from python_rig import SMALL


@pytest.mark.parametrize(
    ("net", "teach"), [("local", False), ("local", True), ("paper", False), ("edge", False)]
)
def test_learning_in_pieces_gives_the_commands_model(net, teach, frames, labels):
    given = (*driver.write_set("a", frames, labels), *driver.SMALL, "--net", net)
    theirs = driver.summarize("learn", *given, *["--teach"] * teach, "--model", "theirs")
    model, right = kenyon.Model.create(frames, net=net, **SMALL), 0
    for part in (slice(1), slice(1, 700), slice(700, 700), slice(700, None)):
        right += (
            model.partial_fit(frames[part], labels[part], teach=teach).match(labels[part]).sum()
        )
        model.predict(frames[:3])
    assert (model.hash, right, model.sequence) == (theirs["model_hash"], theirs["correct"], 1500)
    model.save(Path("ours"))
    assert Path("ours").read_bytes() == Path("theirs").read_bytes() == model.to_bytes()


def test_answers_are_the_commands(bundled):
    theirs = read_lines("pen", "--frames", 200)
    ((_, ours),) = bundled.stream("pen", limit=200)
    assert ours.names.tolist() == [line["answer"] for line in theirs]
    assert ours.confidence == pytest.approx([line["confidence"] for line in theirs], abs=1e-3)


FORMS = {
    "rows": lambda x: x.reshape(len(x), -1),
    "channel first": lambda x: x[:, None],
    "channel last": lambda x: x[..., None],
    "Fortran order": np.asfortranarray,
    "rows of a wider table": lambda x: np.pad(x.reshape(len(x), -1), ((0, 0), (1, 0)))[:, 1:],
    "negative strides": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "int64": lambda x: x.astype(int),
    "big-endian": lambda x: x.astype(">u2"),
    "floats to 255": lambda x: x.astype(np.float32),
    "floats to 1": lambda x: x / 255,
    "half floats": lambda x: (x / 255).astype(np.float16),
    "-1 to 1": lambda x: x / 127.5 - 1,
    "overshoot": lambda x: np.select([x == 0, x == 255], [-0.2, 1.2], x / 255),
    "lists": lambda x: x.tolist(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_array_gives_the_same_answers(form, model, monkeypatch):
    monkeypatch.setattr("kenyon.frames._PIECE_BYTES", 784 * 30)
    grey = next(kenyon.Source("pen", limit=100)).frames
    assert (
        model.answer(FORMS[form](grey)).confidence.tolist()
        == model.answer(grey).confidence.tolist()
    )
    assert model.answer(FORMS[form](grey)).tags.tolist() == list(range(100))


def test_one_frame_none_and_booleans(model, frames, labels):
    assert model.predict(frames[0]).tolist() == [str(labels[0])]
    assert model.predict(frames[0].ravel()).tolist() == [str(labels[0])]
    assert model.predict([]).shape == model.predict(frames[:0]).shape == (0,)
    assert model.score(frames > 0, labels) == model.score(frames, labels) > 0.95


@pytest.mark.parametrize(("dtype", "most"), [("uint8", 0.1), ("float32", 0.5)])
def test_a_large_array_is_not_copied_whole(dtype, most, model, frames, monkeypatch):
    monkeypatch.setattr("kenyon.frames._PIECE_BYTES", 1 << 20)
    many = np.tile(frames, (10, 1, 1)).astype(dtype)
    tracemalloc.start()
    model.predict(many)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < most * many.size


@pytest.mark.parametrize(
    ("bad", "error", "words"),
    [
        (np.zeros((5, 32, 32)), ValueError, r"\(count, 28, 28\).*not \(5, 32, 32\)"),
        (np.zeros((784, 5)), ValueError, r"not \(784, 5\)"),
        (np.zeros((2, 28, 28, 2)), ValueError, "use read"),
        (np.zeros((28, 28, 3)), ValueError, "use read"),
        (7, ValueError, r"not \(\)"),
        (np.full((2, 784), np.nan), ValueError, "NaN"),
        (np.full((2, 784), 256), ValueError, "frame 0 holds 256"),
        (np.linspace(-128, 127, 784), ValueError, "value_range"),
        (np.zeros((2, 784), complex), TypeError, "complex"),
        ("photo.jpg", TypeError, "not str"),
        (None, TypeError, "not NoneType"),
    ],
)
def test_bad_frames_are_refused(bad, error, words, model):
    with pytest.raises(error, match=words):
        model.predict(bad)


def test_frames_that_are_probably_a_slip_get_a_warning(model, frames, labels):
    with pytest.warns(kenyon.KenyonWarning, match="sorted by label"):
        model.partial_fit(frames[np.argsort(labels)], np.sort(labels))
    with pytest.warns(kenyon.KenyonWarning, match="dark on light") as told:
        model.predict(255 - frames)
    assert told[0].filename == __file__
    assert np.array_equal(kenyon.to_bytes(3.0 - frames, paper=3, ink=-252), frames)


def test_labels_of_any_type_are_the_same_classes(model, frames, labels):
    labels = (labels + 1) % 10
    forms = [labels, labels.astype(str), labels.astype("S"), labels * 1.0, labels[:, None]]
    hashes = set()
    for form in [*forms, labels.tolist(), labels.astype(object)]:
        other = model.copy()
        other.partial_fit(frames, form)
        hashes.add(other.hash)
    assert len(hashes) == 1 and model.hash not in hashes


class Table:
    """What matters here of a DataFrame, or without names of a Series."""

    def __init__(self, values, columns=None):
        self.values, self.shape = values, values.shape
        if columns is not None:
            self.columns = columns

    def __array__(self, dtype=None, copy=None):
        return self.values


def test_one_hot_rows_and_pandas_objects_are_labels(model, frames, labels):
    answers, rows = model.answer(frames), np.eye(10)[labels]
    reversed_columns = Table(rows[:, ::-1] > 0, [f"label_{9 - i}" for i in range(10)])
    for form in (rows, rows.astype(int).tolist(), reversed_columns, Table(labels)):
        assert np.array_equal(answers.match(form), answers.match(labels))
    holed = labels.astype(object)
    holed[0] = type("NAType", (), {})()
    assert answers.match(Table(holed)).tolist() == [False, *answers.match(labels)[1:]]


def test_a_new_label_becomes_a_class_and_a_missing_one_does_not(model, frames, labels):
    renamed = [{3: "três", 4: None, 5: float("nan")}.get(label, str(label)) for label in labels]
    model.partial_fit(frames, renamed, teach=True)
    assert model.classes == (*"0123456789", "três")
    assert np.mean(model.predict(frames[labels == 3]) == "três") > 0.9


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (range(299), "300 frames need 300 labels"),
        (np.eye(300, 10), "argmax"),
        (np.arange(300), "at most 256 classes, not 300"),
        (np.arange(300) / 2, "whole number, not 0.5"),
        (["new"] * 299 + ["x\0y"], "control characters"),
        (["new"] * 299 + ["é" * 32], "63 bytes"),
    ],
)
def test_bad_labels_leave_the_model_as_it_was(bad, words, model, frames, labels, taught):
    with pytest.raises(kenyon.ArgumentError, match=words):
        model.partial_fit(frames[:300], bad)
    assert model.to_bytes() == taught
    model.partial_fit(frames[:300], labels[:300])
    assert len(model.classes) == 10


def test_creation_takes_the_size_the_classes_and_the_settings(frames):
    model = kenyon.Model.create(frames[:, :20], ["b", "a", 7], cells=64, deskew=False, p_plus=0.5)
    assert (model.shape, model.classes) == ((20, 28), ("b", "a", "7"))
    assert (model.network["deskew"], model.network["p_plus"]) == (0, 0.5)
    assert kenyon.Model.create(frames[:, :20], model.classes, **model.network).hash == model.hash
    late = np.concatenate([np.zeros_like(frames), frames])
    assert kenyon.Model.create(late, **SMALL).hash == kenyon.Model.create(frames, **SMALL).hash
    assert kenyon.Model.create(cells=64, width=16).shape == (28, 16)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"cells": 0}, "1 to 524288"),
        ({"colour": 1}, "colour"),
        ({"net": "deep"}, "'local', 'paper' or 'edge'"),
        ({"classes": []}, "one or more"),
        ({"classes": "aa"}, "'a'"),
        ({"frames": np.zeros((5, 30))}, "does not determine a frame's size"),
        ({"threads": -1}, "threads must be from 0"),
        ({"batch": 2**32 + 1}, "batch must be from 0"),
        ({"backend": "tpu"}, "not 'tpu'"),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(kenyon.ArgumentError, match=words):
        kenyon.Model.create(**{"cells": 8, **settings})


def test_a_save_does_not_undo_another_writers(model, frames, labels):
    first, second = kenyon.load("model.kenyon"), kenyon.load("model.kenyon")
    for each, count in ((first, 1), (second, 2)):
        each.partial_fit(frames[:count], labels[:count])
    first.save("model.kenyon")
    with pytest.raises(kenyon.FileError, match=r"model\.kenyon"):
        second.save("model.kenyon")
    first.save("model.kenyon")
    assert kenyon.load("model.kenyon").sequence == 1501


def test_bad_files_are_named(model, taught):
    with pytest.raises(FileNotFoundError, match="absent"):
        kenyon.load("absent")
    with pytest.raises(OSError, match="absent"):
        model.save("absent/model")
    with pytest.raises(ValueError, match="zero byte"):
        model.save("model.kenyon\0.old")
    with pytest.raises(kenyon.FormatError, match="cut off"):
        kenyon.Model.from_bytes(taught[:-1])
    with pytest.raises(TypeError, match="'cells' is not one of the options"):
        kenyon.load("model.kenyon", cells=5)


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_is_apart_and_goes_on_bit_for_bit(clone, taught, frames, labels):
    model = kenyon.Model.from_bytes(taught, lag=7)
    other = clone(model)
    model.partial_fit(frames, labels[::-1])
    assert other.to_bytes() == taught
    other.partial_fit(frames, labels[::-1])
    assert other.to_bytes() == model.to_bytes()


def test_rewards_for_each_frame_teach_what_lag_0_does(frames, labels):
    exact, model = (kenyon.Model.create(frames, lag=0, **SMALL) for _ in range(2))
    exact.partial_fit(frames[:150], labels[:150])
    with model.live() as learner:
        for frame, label in zip(frames[:150], labels, strict=False):
            answers = learner.answer(frame)
            assert learner.reward(answers, answers.match(label)) == [Outcome.LEARNED]
        assert np.array_equal(model.predict(frames), exact.predict(frames))
    assert model.hash == exact.hash


def test_each_reward_is_told_its_outcome(model, frames):
    with model.live() as earlier:
        stale = earlier.answer(frames[:1])
    with model.live(keep=10) as learner:
        answers = learner.answer(frames[:11])
        assert learner.reward(stale, True) == [Outcome.UNKNOWN]
        assert learner.reward(answers[0], True) == [Outcome.EXPIRED]
        assert not learner.reward(answers[1:5], [1, -1, None, np.nan]).any()
        assert learner.reward(answers[1:3], labels=[4, "x"]).tolist() == [Outcome.DUPLICATE, 0]
        assert not learner.reward(answers[[4, 3]], False).any()
        assert (model.sequence, model.classes[-1]) == (1505, "x")
        with pytest.raises(TypeError, match="labels="):
            learner.reward(answers[:2], [None, "7"])
        with pytest.raises(TypeError, match="needs the Answers"):
            learner.reward(answers.names, True)
        with pytest.raises(ValueError, match="either"):
            learner.reward(answers)
        with pytest.raises(kenyon.Error, match="live learner"):
            model.partial_fit(frames[0], 1)


def test_a_learner_that_is_dropped_keeps_its_lessons_and_lets_the_model_go(model, frames, labels):
    learner = model.live()
    learner.reward(learner.answer(frames[:5]), True)
    del learner
    model.partial_fit(frames[:5], labels[:5])
    assert model.sequence == 1510


def test_the_built_in_models_by_name_and_without_early_answers():
    assert kenyon.load("bundled").hash == kenyon.load().hash
    assert kenyon.load("bundled-0.1").hash == "fc79908c18ffdece"
    digits = next(kenyon.Source("pen", limit=1000)).frames
    early, late = (kenyon.load(no_early=each) for each in (False, True))
    assert np.any(early.answer(digits).confidence != late.answer(digits).confidence)
    assert np.mean(early.predict(digits) == late.predict(digits)) > 0.99

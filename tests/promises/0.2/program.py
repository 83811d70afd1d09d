"""A user's program of release 0.2: program.py FOLDER, where FOLDER is the one that holds it."""

import pickle
import sys
from pathlib import Path

import numpy as np

import kenyon

folder = Path(sys.argv[1])
frames = np.fromfile(folder / "digits.images", np.uint8, offset=16).reshape(-1, 16, 16)
labels = np.fromfile(folder / "digits.labels", np.uint8, offset=8)

model = kenyon.load(folder / "edge.kenyon", backend="cpu", threads=2, no_early=False)
print(*model.predict(frames, ink="light", transpose=False, value_range=(0, 255)))
print(*model.predict_proba(frames).argmax(axis=1))
print(model.decision_function(frames).shape, int(model.transform(frames).sum()))

model = kenyon.load(folder / "edge.kenyon", stored_frames=4, explore=False, reward_noise=0)
before = model.copy()
with model.live(guard="off") as learner:
    answers = learner.answer(frames[:12])
    learner.reward(answers[:4], [False], group=4, judge="check digit")
    learner.reward(answers[4:8], [0.9, 0.1, 0.8, 0.2], threshold=0.5, judge="scores")
    learner.reward(answers[8:], labels=labels[8:12], judge="person")
    learner.reward(answers[8], labels="new", amend=True, judge="person")
    print(model.hash, model.stored_frames, learner.judges["person"]["amended"])
    learner.restore(before)
print(model.hash == before.hash)
model.rename_class("1", "one")
model.remove_class("2")
model.strip_frames()
print(*model.classes, pickle.loads(pickle.dumps(model)).hash)

first = kenyon.checkpoints(folder / "dated.kenyon")[0]
print(kenyon.load(folder / "dated.kenyon", at=first).hash, kenyon.load("bundled-0.1").hash)

(number,) = kenyon.load().read(folder / "number.png", pattern="~*").numbers
print(number.text, number.value, len(number.digits))

"""What `kenyon serve` learns from each kind of judge, with the fitting options and without them."""

import argparse
import re
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from glyph_classes import CHARACTERS, glyph_frames
from numpy.typing import NDArray

import kenyon

FRAMES, SEEN_BEFORE, HELD_OUT = 30000, 1000, 10000
AT_ONCE = 16  # frames that are answered before their rewards come
NO_REMEDIES = ("--stored-frames", "0", "--no-explore")

Array = NDArray[Any]
Set = tuple[Array, Array]
Judge = Callable[[kenyon.Client, kenyon.Answers, Array], object]


@dataclass(frozen=True)
class Trial:
    program: Path
    fonts: Path
    train: Set
    test: Set
    seed: int
    scratch: Path

    @property
    def path(self) -> Path:
        return self.scratch / "model.kenyon"

    def chance(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def start_from(self, seen: int) -> None:
        frames, labels = self.train
        model = kenyon.Model.create(frames, net="edge", seed=self.seed)
        model.partial_fit(frames[:seen], labels[:seen], teach=True)
        self.path.unlink(missing_ok=True)
        model.save(self.path)

    def start_from_bundled(self) -> None:
        self.path.unlink(missing_ok=True)
        kenyon.load().save(self.path)

    @contextmanager
    def server(self, *options: str) -> Iterator[str]:
        line = [str(self.program), "serve", "--listen", "0", "--model", str(self.path), *options]
        with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
            assert process.stderr
            try:
                yield next(
                    m[1] for text in process.stderr if (m := re.search(r"ing on (tcp\S+)", text))
                )
            finally:
                process.terminate()
                process.communicate()

    def stream(self, judge: Judge, data: Set, *options: str, step: int = AT_ONCE) -> Array:
        """Gives which of the served answers were right."""
        served = []
        with self.server(*options) as endpoint, kenyon.Client(endpoint) as client:
            for first in range(0, len(data[0]), step):
                frames, labels = (each[first : first + step] for each in data)
                answers = client.answer(frames, ink="light")
                served.append(answers.match(labels))
                judge(client, answers, labels)
        return np.concatenate(served)

    def rest(self, count: int = FRAMES) -> Set:
        part = slice(SEEN_BEFORE, SEEN_BEFORE + count)
        return self.train[0][part], self.train[1][part]

    def accuracy(self, test: Set | None = None) -> float:
        return kenyon.load(self.path).score(*(test or self.test), ink="light")


def honest(client: kenyon.Client, answers: kenyon.Answers, labels: Array) -> None:
    client.reward(answers, answers.match(labels))


def teacher(client: kenyon.Client, answers: kenyon.Answers, labels: Array) -> None:
    client.reward(answers, labels=labels)


def flipping(share: float, chance: np.random.Generator) -> Judge:
    return lambda client, answers, labels: client.reward(
        answers, answers.match(labels) ^ (chance.random(len(answers)) < share)
    )


def groups(size: int, trial: Trial, fitted: bool) -> float:
    def judge(client: kenyon.Client, answers: kenyon.Answers, labels: Array) -> None:
        passed = answers.match(labels).reshape(-1, size).all(axis=1)
        if fitted:
            client.reward(answers, passed, group=size)
        else:
            client.reward(answers, np.repeat(passed, size))

    trial.start_from(SEEN_BEFORE)
    trial.stream(judge, trial.rest(), step=size * (AT_ONCE // size))
    return trial.accuracy()


def one_sided(says_right: bool, trial: Trial, fitted: bool) -> float:
    """Half of the mistakes go unreported, and the figure is then that of the last answers."""
    chance = trial.chance()

    def judge(client: kenyon.Client, answers: kenyon.Answers, labels: Array) -> None:
        right = answers.match(labels)
        spoken = right if says_right else ~right & (chance.random(len(right)) < 0.5)
        client.reward(answers[spoken], says_right)

    silence = "--default-reward", "wrong" if says_right else "right", "--reward-wait", "0.05"
    trial.start_from(SEEN_BEFORE)
    served = trial.stream(judge, trial.rest(), *(silence if fitted else ()))
    return trial.accuracy() if says_right else float(served[-5000:].mean())


def graded(values: Sequence[float], terms: dict[str, Any], trial: Trial, fitted: bool) -> float:
    def judge(client: kenyon.Client, answers: kenyon.Answers, labels: Array) -> None:
        client.reward(
            answers, np.where(answers.match(labels), *values), **(terms if fitted else {})
        )

    trial.start_from(SEEN_BEFORE)
    trial.stream(judge, trial.rest())
    return trial.accuracy()


def split(judge: Judge, trial: Trial, fitted: bool) -> float:
    order = np.argsort(trial.train[1] // 2, kind="stable")
    data = trial.train[0][order], trial.train[1][order]
    trial.path.unlink(missing_ok=True)
    kenyon.Model.create(data[0], net="edge", seed=trial.seed).save(trial.path)
    trial.stream(judge, data, *(() if fitted else NO_REMEDIES))
    return trial.accuracy()


drawn_glyphs = cache(glyph_frames)


def glyphs(step: int, trial: Trial, fitted: bool) -> float:
    data = drawn_glyphs(trial.fonts, 40000, trial.seed)
    trial.path.unlink(missing_ok=True)
    classes = range(len(CHARACTERS))
    kenyon.Model.create(data[0], classes, net="edge", seed=trial.seed).save(trial.path)
    trial.stream(honest, data, *(() if fitted else NO_REMEDIES), step=step)
    return trial.accuracy(drawn_glyphs(trial.fonts, 5000, trial.seed + 1000))


def noisy(share: float, trial: Trial, fitted: bool) -> float:
    trial.start_from_bundled()
    options = ("--reward-noise", str(share)) if fitted else ()
    trial.stream(flipping(share, trial.chance()), trial.rest(10000), *options)
    return trial.accuracy()


def hostile(trial: Trial, fitted: bool) -> float:
    """Two judges take turns, and one lies from frame 15,000 to 17,000. Gives the worst 500."""
    (frames, labels), served = trial.rest(), []
    trial.start_from(SEEN_BEFORE)
    with (
        trial.server("--judge-guard", "act" if fitted else "off") as endpoint,
        kenyon.Client(endpoint, name="true") as first,
        kenyon.Client(endpoint, name="turncoat") as second,
    ):
        for turn, at in enumerate(range(0, FRAMES, AT_ONCE)):
            answers = first.answer(frames[at : at + AT_ONCE])
            served.append(answers.match(labels[at : at + AT_ONCE]))
            if turn % 2 == 0:
                first.reward(answers, served[-1])
                continue
            with suppress(kenyon.ArgumentError):  # once it is blocked
                second.reward(answers, served[-1] ^ (15000 <= at < 17000))
    return float(np.convolve(np.concatenate(served)[14000:], np.ones(500) / 500, "valid").min())


def false_alarms(trial: Trial, fitted: bool) -> float:
    """Not a share: how often the guard went back, in a million rewards with a tenth flipped."""
    judge, (frames, labels) = flipping(0.1, trial.chance()), trial.train
    trial.start_from(SEEN_BEFORE)
    options = "--judge-guard", "act", *(() if fitted else NO_REMEDIES)
    with trial.server(*options) as endpoint, kenyon.Client(endpoint) as client:
        with suppress(kenyon.ArgumentError):
            for at in np.arange(0, 1000000, 100) % len(frames):
                judge(client, client.answer(frames[at : at + 100]), labels[at : at + 100])
        return float(client.ask("stats")["restored"]) / 100


ROWS: dict[str, Callable[[Trial, bool], float]] = {
    **{f"groups-{size}": partial(groups, size) for size in (4, 10, 16)},
    "only-wrong": partial(one_sided, False),
    "only-right": partial(one_sided, True),
    "scores": partial(graded, (0.9, 0.1), {"threshold": 0.5}),
    "costs": partial(graded, (-1, 0), {"costs": True}),
    "split-taught": partial(split, teacher),
    "split-rewards": partial(split, honest),
    **{f"glyphs-{step}": partial(glyphs, step) for step in (AT_ONCE, 1024)},
    "noise-10": partial(noisy, 0.1),
    "noise-30": partial(noisy, 0.3),
    "hostile": hostile,
    "false-alarms": false_alarms,
}


def read_set(folder: Path, kind: str) -> Set:
    images, labels = (folder / f"{kind}-{end}-ubyte.gz" for end in ("images-idx3", "labels-idx1"))
    batches = list(kenyon.Source(images, labels))
    frames = np.concatenate([batch.frames for batch in batches])
    return frames, np.concatenate([batch.labels for batch in batches]).astype(int)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mnist", type=Path, help="the folder of MNIST's four files")
    parser.add_argument("--program", type=Path, default=Path("build/kenyon"))
    parser.add_argument("--fonts", type=Path, default=Path("/usr/share/fonts/truetype"))
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--fitted-only", action="store_true")
    parser.add_argument("--tune", action="store_true", help="test on held-out training frames")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", kenyon.KenyonWarning)
    train, test = (read_set(arguments.mnist, kind) for kind in ("train", "t10k"))
    if arguments.tune:
        test = train[0][-HELD_OUT:], train[1][-HELD_OUT:]
        train = train[0][:-HELD_OUT], train[1][:-HELD_OUT]
    for name in arguments.rows:
        for fitted in (True,) if arguments.fitted_only else (False, True):
            with tempfile.TemporaryDirectory() as scratch:
                common = arguments.program, arguments.fonts, train, test
                trials = (Trial(*common, seed, Path(scratch)) for seed in arguments.seeds)
                figures = (f"{100 * ROWS[name](trial, fitted):6.2f}" for trial in trials)
                print(f"{name:14} {'with' if fitted else 'without':8}", *figures, flush=True)


if __name__ == "__main__":
    main()

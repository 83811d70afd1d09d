import shutil
import subprocess
from pathlib import Path

import pytest

from driver import SMALL, command, kenyon, shapes, write_set


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    """The arguments for 600 labelled frames."""
    return write_set(tmp_path_factory.mktemp("train") / "train", *shapes(600))


@pytest.fixture(scope="session")
def trained(tmp_path_factory, train):
    path = tmp_path_factory.mktemp("trained") / "trained.kenyon"
    kenyon("learn", *train, *SMALL, "--model", path)
    return path


@pytest.fixture
def model(trained, in_empty_folder):
    """A copy of a model that has learned `train`."""
    return Path(shutil.copy(trained, "model.kenyon"))


@pytest.fixture
def start():
    """Starts the program on pipes, and kills it if the test leaves it running."""
    started = []

    def start(*arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(subprocess.Popen(command(*arguments), **(pipes | options)))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()

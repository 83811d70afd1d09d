"""Reads digits, and learns online from "right" or "wrong". See docs/reference/python.md.

>>> import kenyon
>>> kenyon.load().read("photo.jpg").text
'2041'

The classifier for scikit-learn is kenyon.sklearn.KenyonClassifier.
"""

from typing import TYPE_CHECKING

from kenyon._library import library as _load_library
from kenyon.answers import Answers, Outcome
from kenyon.client import Client, Judge
from kenyon.errors import (
    ArgumentError,
    BlockedError,
    ClosedError,
    DeadlineError,
    DisconnectedError,
    Error,
    FileError,
    FormatError,
    KenyonWarning,
    MissingFileError,
    OutOfMemoryError,
    UnavailableError,
)
from kenyon.frames import to_bytes
from kenyon.learner import Learner
from kenyon.model import Model, checkpoints, load
from kenyon.pictures import Digits, Number, Reading, find_digits
from kenyon.source import Batch, Source

__all__ = [
    "Answers",
    "ArgumentError",
    "Batch",
    "BlockedError",
    "Client",
    "ClosedError",
    "DeadlineError",
    "Digits",
    "DisconnectedError",
    "Error",
    "FileError",
    "FormatError",
    "Judge",
    "KenyonWarning",
    "Learner",
    "MissingFileError",
    "Model",
    "Number",
    "OutOfMemoryError",
    "Outcome",
    "Reading",
    "Source",
    "UnavailableError",
    "checkpoints",
    "find_digits",
    "load",
    "to_bytes",
]

if TYPE_CHECKING:
    __version__: str
else:

    def __getattr__(name):
        if name == "__version__":
            return _load_library().kn_version().decode()
        raise AttributeError(f"module 'kenyon' has no attribute {name!r}")

"""Clients of a server: Client sends frames, and Judge rewards the server's answers."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kenyon import _abi
from kenyon._connection import Connection, Patience
from kenyon._handle import Closable, Turns
from kenyon._labels import one_each
from kenyon._library import FilePath, assign, filled, warn, whole_number
from kenyon._reader import Reader
from kenyon._rewards import rewards_for
from kenyon.answers import ANSWER, Answers, Outcome
from kenyon.errors import ArgumentError, ClosedError
from kenyon.frames import Bytes, Frames, Target

_MESSAGE_FRAMES = 1024
_MESSAGES_AHEAD = 16
_MOST_CREDIT = 1 << 24


class _Peer(Closable):
    def __init__(self, endpoint: str | int, timeout: float | None, **settings: object) -> None:
        if timeout is not None and not timeout > 0:
            raise ArgumentError(f"timeout must be a number of seconds over 0, not {timeout}")
        self._settings = filled(_abi.kn_client_settings, "kn_client_defaults")
        assign(self._settings, {"endpoint": str(endpoint), **settings})
        self._patience = Patience(str(endpoint), timeout or math.inf)
        self._turns = Turns()
        self._grader = _abi.kn_grader()
        self._connection: Connection | None = None
        with self._turns.take():
            self._connected()

    def _connect(self) -> Connection:
        return Connection(self._settings, self._patience)

    def _connected(self) -> Connection:
        """Connects again after a fork, or if the server has gone since the last call."""
        self._patience.check_open()
        connection = self._connection
        if connection and not connection.handle.is_inherited:
            connection.listen(0)
            if not connection.is_lost or connection.has_ended:
                return connection
        connection = self._connection = self._connect()
        return connection

    @contextmanager
    def _exchange(self) -> Iterator[Connection]:
        """Drops the connection if interrupted, or the next exchange would get these replies."""
        with self._turns.take():
            connection = self._connected()
            try:
                yield connection
            except BaseException:
                self._connection = None
                raise
            told, connection.warnings = connection.warnings, []
        for warning in dict.fromkeys(told):
            warn(warning)

    def reward(
        self,
        answers: Answers,
        right: ArrayLike | None = None,
        *,
        labels: ArrayLike | None = None,
        **terms: Any,
    ) -> Bytes:
        """As Learner.reward. Answers from before the server's restart are Outcome.UNKNOWN."""
        rewards, named = rewards_for(answers, right, labels, self._grader, **terms)
        step = _abi.KN_MAX_RECORDS - _abi.KN_MAX_RECORDS % terms.get("group", 1)
        names = named.encoded() if named else []
        outcomes = np.full(len(rewards), Outcome.UNKNOWN, np.uint8)
        with self._exchange() as connection:
            if answers.run != connection.run or connection.is_lost:
                return outcomes
            for first in range(0, len(rewards), step):
                part = slice(first, first + step)
                outcomes[part] = connection.reward(rewards[part], names)
        return outcomes

    def close(self) -> None:
        """Closes the connection, from any thread. This ends a wait, or a loop over a judge."""
        self._patience.is_closed = True
        self._connection = None


def _tags(given: ArrayLike | None, count: int) -> NDArray[np.uint64]:
    if given is None:
        return np.arange(count, dtype=np.uint64)
    tags = one_each(given, count, "tags")
    if tags.dtype.kind not in "iu":
        tags = np.array([whole_number("a tag", tag, 0, 2**64 - 1) for tag in tags], np.uint64)
    whole_number("a tag", tags.min(initial=0), 0, 2**64 - 1)
    return np.ascontiguousarray(tags, np.uint64)


class Client(_Peer, Reader):
    """Runs inference on a server, as a Model does locally. `timeout` is in seconds, per reply.

    `key` and `server_key` are the files of the client's secret key and the server's public key.
    Frames are binarized locally and sent as bits, unless `raw` is set. `lz4` compresses them.
    `name` is the judge name under which the server counts and guards this client's rewards.
    """

    def __init__(
        self,
        endpoint: str | int = _abi.KN_DEFAULT_ENDPOINT,
        *,
        timeout: float | None = 30,
        key: FilePath | None = None,
        server_key: FilePath | None = None,
        raw: bool = False,
        lz4: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(
            endpoint, timeout, key=key, server_key=server_key, raw=raw, lz4=lz4, name=name
        )

    def _target(self) -> Target:
        with self._exchange() as connection:
            return connection.target

    def answer(self, frames: ArrayLike, tags: ArrayLike | None = None, **declared: Any) -> Answers:
        """`tags` are whole numbers that judges get with the answers; by default the indexes."""
        target = self._target()
        checked = Frames(frames, target, **declared)
        numbers = _tags(tags, len(checked))
        with self._exchange() as connection:
            if connection.target.shape != target.shape:
                raise ArgumentError("the server has just restarted with frames of another size")
            parts = list(_converse(connection, checked, numbers))
            # The server judges raw frames by the same rules, but without what was declared here.
            if checked.warning or declared:
                connection.warnings.clear()
        if not parts:
            return Answers(np.empty(0, ANSWER), (), connection.run)
        records = np.concatenate([part.records for part in parts])
        return Answers(records, parts[-1].classes, connection.run)

    def ask(self, operation: str, **keys: Any) -> dict[str, Any]:
        """The server's reply to an operation, such as ask("stats") or ask("trust", judge="a")."""
        with self._exchange() as connection:
            return connection.ask(operation, keys)


def _converse(
    connection: Connection, frames: Frames, tags: NDArray[np.uint64]
) -> Iterator[Answers]:
    unanswered = 0
    for first, piece in frames.pieces(_MESSAGE_FRAMES):
        if unanswered == _MESSAGES_AHEAD:
            yield connection.next_answers()
            unanswered -= 1
        connection.send(piece, tags[first:])
        unanswered += 1
    for _ in range(unanswered):
        yield connection.next_answers()


class Judge(_Peer):
    """Iterates over a server's answers, starting from the oldest that has no reward.

    The iteration ends when the server's own source does. The server sends at most `credit` answers
    ahead, and includes their frames if `frames` is set. If the server restarts within `timeout`,
    the judge attaches again. With `unsure_below` it receives only the answers below that
    confidence. `name` is as for Client.
    """

    def __init__(
        self,
        endpoint: str | int = _abi.KN_DEFAULT_ENDPOINT,
        *,
        frames: bool = False,
        credit: int = 16384,
        timeout: float | None = 30,
        key: FilePath | None = None,
        server_key: FilePath | None = None,
        name: str | None = None,
        unsure_below: float | None = None,
    ) -> None:
        self._credit = whole_number("credit", credit, 1, _MOST_CREDIT)
        self._wants_frames = bool(frames)
        super().__init__(
            endpoint, timeout, key=key, server_key=server_key, name=name, unsure_below=unsure_below
        )

    def _connect(self) -> Connection:
        connection = super()._connect()
        connection.give_credit(0, self._wants_frames)
        connection.ask("ping", {})  # from now on the server keeps frames for us
        return connection

    def _next_delivery(self, deadline: float) -> Answers | None:
        connection = self._connected()
        if not connection.deliveries and not connection.has_ended:
            if connection.credit <= self._credit // 2:
                connection.give_credit(self._credit - connection.credit, self._wants_frames)
            connection.listen(self._patience.slice_ms(deadline))
        if connection.deliveries:
            return connection.deliveries.popleft()
        if connection.has_ended:
            raise EOFError("the server's source has ended")
        return None

    def receive(self, timeout: float | None = None) -> Answers | None:
        """The next answers, or None after `timeout` seconds. Raises EOFError after the last."""
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        with self._turns.take():
            while (answers := self._next_delivery(deadline)) is None:
                if time.monotonic() >= deadline:
                    break
        return answers

    def __iter__(self) -> "Judge":
        self._patience.check_open()
        return self

    def __next__(self) -> Answers:
        try:
            answers = self.receive()
        except (EOFError, ClosedError):
            raise StopIteration from None
        assert answers is not None
        return answers

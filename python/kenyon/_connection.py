"""One connection to a server, through the library's client."""

import ctypes
import json
import math
import time
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kenyon import _abi
from kenyon._handle import Handle
from kenyon._library import SLICE_MS, call, copied, filled, in_background, library
from kenyon.answers import ANSWER, Answers
from kenyon.errors import (
    ArgumentError,
    ClosedError,
    DeadlineError,
    DisconnectedError,
    UnavailableError,
)
from kenyon.frames import Bytes, Target


class Patience:
    """The timeout for each reply. Another thread may cancel the wait."""

    def __init__(self, endpoint: str, timeout: float) -> None:
        self.endpoint, self.timeout = endpoint, timeout
        self.is_closed = False

    def check_open(self) -> None:
        if self.is_closed:
            raise ClosedError(f"the connection to {self.endpoint} is closed")

    def deadline(self) -> float:
        return time.monotonic() + self.timeout

    def slice_ms(self, deadline: float) -> int:
        self.check_open()
        return math.ceil(min(max(deadline - time.monotonic(), 0) * 1000, SLICE_MS))

    def check(self, deadline: float, missing: str) -> None:
        if time.monotonic() >= deadline:
            raise DeadlineError(f"{self.endpoint}: {missing} within {self.timeout:g} s")


class Connection:
    """Sorts the server's messages into queues."""

    def __init__(self, settings: _abi.kn_client_settings, patience: Patience) -> None:
        self.handle = Handle(
            "kn_client_open", "kn_client_close", ctypes.byref(settings), needs=settings
        )
        self._patience = patience
        deadline = patience.deadline()
        while call("kn_client_connect", self.handle, patience.slice_ms(deadline)) != _abi.KN_OK:
            patience.check(deadline, "no server answered")
        info = filled(_abi.kn_server_info, "kn_client_describe", self.handle)
        network = filled(_abi.kn_network, "kn_client_network", self.handle)
        self.run, self.mode = int(info.run), int(info.mode)
        self.target = Target.of(network, info.ink)
        self.warnings: list[str] = []  # of the server, until they are shown
        self.answers: deque[Answers] = deque()
        self.outcomes: deque[Bytes] = deque()
        self.deliveries: deque[Answers] = deque()
        self.credit = 0  # given to the server, and not yet used
        self.has_ended = self.is_lost = False

    def _answers_in(self, event: _abi.kn_event) -> Answers:
        classes = tuple(name.decode() for name in event.class_names[: event.classes])
        frame = np.dtype((np.uint8, self.target.shape))
        frames = copied(event.pictures, event.count, frame) if event.pictures else None
        return Answers(copied(event.answers, event.count, ANSWER), classes, self.run, frames)

    def listen(self, timeout_ms: int) -> None:
        """Receives one event, if one arrives."""
        event = _abi.kn_event()
        arguments = ctypes.byref(event), ctypes.sizeof(event), timeout_ms
        if self.is_lost or call("kn_client_receive", self.handle, *arguments) != _abi.KN_OK:
            return
        if event.warning:
            self.warnings.append(event.warning.decode(errors="replace"))
        if event.kind == _abi.KN_EVENT_ANSWERS:
            self.answers.append(self._answers_in(event))
        elif event.kind == _abi.KN_EVENT_OUTCOMES:
            self.outcomes.append(copied(event.outcomes, event.count, np.dtype(np.uint8)))
        elif event.kind == _abi.KN_EVENT_DELIVERY and event.count:
            self.deliveries.append(self._answers_in(event))
            self.credit -= event.count
        self.has_ended |= event.kind == _abi.KN_EVENT_ENDED
        self.is_lost |= event.kind == _abi.KN_EVENT_LOST

    def _await(self, queue: deque[Any], missing: str) -> None:
        deadline = self._patience.deadline()
        while not queue:
            self.listen(self._patience.slice_ms(deadline))
            if self.is_lost:
                raise DisconnectedError(f"the connection to {self._patience.endpoint} was lost")
            if not queue:
                self._patience.check(deadline, missing)

    def send(self, frames: Bytes, tags: NDArray[np.uint64]) -> None:
        call("kn_client_send", self.handle, frames.ctypes, tags.ctypes, len(frames))

    def next_answers(self) -> Answers:
        waits = self.mode == _abi.KN_MODE_EXACT
        self._await(self.answers, "no answers came" + waits * " (exact mode waits for a judge)")
        return self.answers.popleft()

    def reward(self, rewards: NDArray[Any], names: list[bytes]) -> Bytes:
        labels = (ctypes.c_char_p * len(names))(*names)
        call("kn_client_reward", self.handle, rewards.ctypes, len(rewards), labels, len(labels))
        self._await(self.outcomes, "the rewards got no reply")
        return self.outcomes.popleft()

    def give_credit(self, credit: int, wants_frames: bool) -> None:
        call("kn_client_judge", self.handle, credit, wants_frames)
        self.credit += credit

    def ask(self, operation: str, keys: dict[str, Any]) -> dict[str, Any]:
        """Waits without slicing the timeout, since each slice would send the request again."""
        reply = ctypes.c_char_p()
        timeout_ms = math.ceil(min(self._patience.timeout * 1000, 2**31 - 1))
        request = json.dumps({**keys, "op": operation}).encode()
        arguments = self.handle, request, None, 0, ctypes.byref(reply), timeout_ms
        try:
            status = in_background(lambda: call("kn_client_request", *arguments)).result()
        except UnavailableError as cause:
            raise DisconnectedError(str(cause)) from None
        except BaseException:
            library().kn_client_interrupt(self.handle)
            raise
        if status != _abi.KN_OK:
            self._patience.check(0, f"'{operation}' got no reply")
        facts: dict[str, Any] = json.loads(reply.value or b"{}")
        facts.pop("ref", None)
        if "error" in facts:
            raise ArgumentError(f"the server refused: {facts['error']}")
        if "warning" in facts:
            self.warnings.append(str(facts["warning"]))
        return facts

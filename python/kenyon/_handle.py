"""Who owns the library's objects, across threads, garbage collection and fork.

An object is freed when the last reference to its Handle goes. A call holds one for as long as it
runs, so closing, which only drops a reference, can never free what another call is using.
"""

import ctypes
import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from kenyon import errors
from kenyon._library import call, library, whole_number

# Held while a model is written to, so that no child inherits half of that.
fork_lock = threading.RLock()
os.register_at_fork(
    before=fork_lock.acquire, after_in_parent=fork_lock.release, after_in_child=fork_lock.release
)


def _free(name: str, pointer: ctypes.c_void_p, process: int | None, _needed: object) -> None:
    if process in (None, os.getpid()):
        getattr(library(), name)(pointer)


class Handle:
    """A pointer that ctypes takes as an argument. `needs` is kept until after it is freed."""

    def __init__(
        self,
        opener: str,
        closer: str,
        *arguments: object,
        needs: object = None,
        forks: bool = False,
    ) -> None:
        """`forks` marks plain memory. A forked child can neither use nor free any other kind."""
        self._as_parameter_ = ctypes.c_void_p()
        self._process = None if forks else os.getpid()
        self.free = weakref.finalize(self, _free, closer, self._as_parameter_, self._process, needs)
        self.free.atexit = False  # a daemon thread may still be in a call then
        call(opener, *arguments, ctypes.byref(self._as_parameter_))

    @property
    def address(self) -> int | None:
        return self._as_parameter_.value

    @property
    def is_inherited(self) -> bool:
        return self._process not in (None, os.getpid())


def open_workers(threads: int | None) -> Handle:
    """A pool whose threads start when there is work. By default there is one for each core."""
    return Handle(
        "kn_workers_open", "kn_workers_close", whole_number("threads", threads or 0, 0, 2**32 - 1)
    )


class Turns:
    """A lock that is reset in a forked child, where the thread that held it does not exist."""

    def __init__(self) -> None:
        self._of_process: dict[int, tuple[threading.RLock, list[None]]] = {}

    @contextmanager
    def take(self) -> Iterator[None]:
        process = os.getpid()
        if process not in self._of_process:
            self._of_process.setdefault(process, (threading.RLock(), []))
        lock, inside = self._of_process[process]
        with lock:
            if inside:
                raise errors.Error(
                    "this object is in use by another call, which a signal interrupted"
                )
            try:
                inside.append(None)
                yield
            finally:
                inside.clear()


Self = TypeVar("Self", bound="Closable")


class Closable:
    """Closes at the end of a `with` block. Garbage collection frees it too."""

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[object, ...]:
        raise TypeError(f"a {type(self).__name__} cannot be pickled or copied")

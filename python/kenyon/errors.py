"""What the package raises. Each error is also the built-in one that a caller would expect."""


class Error(Exception):
    """The library rejected a call, or failed. The message names the cause."""


class ArgumentError(Error, ValueError):
    """A bad argument, or one that is over a limit."""


class FormatError(Error, ValueError):
    """A file or a message is damaged, or is of no known kind."""


class ClosedError(Error, ValueError):
    """The object was closed, or belongs to the parent of this process."""


class FileError(Error, OSError):
    """A system call failed."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or its folder does not exist."""


class OutOfMemoryError(Error, MemoryError):
    pass


class UnavailableError(Error, RuntimeError):
    """This build or this machine lacks something, or its device has failed."""


class BlockedError(Error, RuntimeError):
    """The guard has blocked this judge's rewards."""


class DeadlineError(Error, TimeoutError):
    pass


class DisconnectedError(Error, ConnectionError):
    """The connection to the server was lost. The next call connects again."""


class KenyonWarning(UserWarning):
    """Input was skipped, or is probably not what the caller means."""

"""Runs the kenyon command that is included in the wheel."""

import os
import signal
import sys
from typing import NoReturn

from kenyon._library import PACKAGE


def main() -> NoReturn:
    command = PACKAGE / "bin" / "kenyon"
    # Python ignores these, and a program that it starts would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(command, [str(command), *sys.argv[1:]])
    except OSError as cause:
        sys.exit(f"kenyon: cannot run {command}, which comes with a wheel: {cause.strerror}")


if __name__ == "__main__":
    main()

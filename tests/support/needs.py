"""What a machine may lack. A test then skips, or fails if KENYON_REQUIRE lists it."""

import importlib
import os
import shutil

import pytest

NEEDS = ("gpu", "data", "peers", "programs")
REQUIRED = set(os.environ.get("KENYON_REQUIRE", "").replace(",", " ").split())


def check_required():
    for word in REQUIRED - set(NEEDS):
        raise pytest.UsageError(f"KENYON_REQUIRE takes {', '.join(NEEDS)}, not '{word}'")


def lack(need, why):
    assert need in NEEDS
    if need in REQUIRED:
        pytest.fail(f"KENYON_REQUIRE lists {need}, but: {why}", pytrace=False)
    pytest.skip(why)


def import_peer(name):
    try:
        return importlib.import_module(name)
    except ImportError as error:
        lack("peers", str(error))


def find_program(name):
    """One that only CI installs, since its package would start a service on a user's machine."""
    path = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    return path or lack("programs", f"{name} is not installed")

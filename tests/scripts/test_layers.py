"""No files of the pipeline or the server call each other, by the symbols of their objects."""

import graphlib
import json
import subprocess
from pathlib import Path

import pytest

from driver import PROGRAM

ROOT = Path(__file__).resolve().parents[2]


def symbols(path, *flags):
    listing = subprocess.check_output(["nm", "-P", "--extern-only", *flags, path], text=True)
    return {line.split()[0] for line in listing.splitlines()}


@pytest.mark.parametrize("folder", ["pipeline", "net"])
def test_calls_between_files_go_one_way(folder):
    objects = {}
    for entry in json.loads((PROGRAM.parent / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if source.is_relative_to(ROOT / folder) and "kenyon_core.dir" in entry["command"]:
            objects[source] = Path(entry["directory"], entry["command"].split(" -o ")[1].split()[0])
    homes = {
        name: source for source, path in objects.items() for name in symbols(path, "--defined-only")
    }
    calls = {
        source: {homes[name] for name in symbols(path, "--undefined-only") & homes.keys()}
        for source, path in objects.items()
    }
    assert sum(map(len, calls.values())) > len(calls)
    graphlib.TopologicalSorter(calls).prepare()  # names the cycle, if there is one

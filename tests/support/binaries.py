"""Where programs and libraries tell the loader to look."""

import os
import re
import subprocess
from pathlib import Path


def is_linked(path):
    """An ELF program or shared library, and not an object file."""
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(18)
    return header[:4] == b"\x7fELF" and header[16:] in (b"\2\0", b"\3\0")


def binaries(top):
    """Other builds and environments may lie in a build folder, and are passed over."""
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if not is_foreign(Path(folder, name))]
        yield from filter(is_linked, (Path(folder, name) for name in names))


def is_foreign(folder):
    marks = ("CMakeCache.txt", "pyvenv.cfg", "conda-meta")
    return folder.name in ("CMakeFiles", "sysroot") or any((folder / m).exists() for m in marks)


def search_path(binary):
    listing = subprocess.check_output(["readelf", "--dynamic", "--wide", binary], text=True)
    paths = re.findall(r"\((?:RUN|R)PATH\).*?\[(.*)\]", listing)
    return [entry for path in paths for entry in path.split(":")]


def check_search_paths(top, *expected_names):
    """An empty or relative entry would load libraries from the working folder. One that climbs out
    of the tree would load them from wherever the tree was put, such as /tmp/lib."""
    top = Path(top).resolve()
    found = list(binaries(top))
    assert {binary.name for binary in found} >= set(expected_names)
    for binary in found:
        for entry in search_path(binary):
            assert re.match(r"/|\$ORIGIN(/|$)", entry), f"{binary} searches '{entry}'"
            folder = Path(entry.replace("$ORIGIN", str(binary.parent))).resolve()
            assert entry[0] == "/" or folder.is_relative_to(top), f"{binary} searches {folder}"

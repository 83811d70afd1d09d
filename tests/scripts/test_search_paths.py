"""Nothing in the build folder loads a library from the working folder."""

import re
import subprocess
from pathlib import Path

import pytest

from binaries import check_search_paths
from driver import PROGRAM, kenyon


def test_every_binary_of_the_build():
    check_search_paths(PROGRAM.parent, "kenyon")


def test_the_command_ignores_libraries_in_the_working_folder():
    for name in re.findall(r"(\S+) =>", subprocess.check_output(["ldd", PROGRAM], text=True)):
        Path(name).write_text("not a library")
    assert Path("libc.so.6").exists()
    assert kenyon("--version").out.startswith("kenyon ")


@pytest.mark.parametrize("path", ["$ORIGIN:", ":/usr/lib", "lib", "$ORIGIN/../lib"])
@pytest.mark.parametrize("tag", ["--enable-new-dtags", "--disable-new-dtags"])
def test_the_check_sees_a_bad_entry(path, tag):
    link = ["cc", "-shared", "-xc", "/dev/null", f"-Wl,{tag},-rpath,{path}", "-o", "a.so"]
    subprocess.run(link, check=True)
    with pytest.raises(AssertionError, match="searches"):
        check_search_paths(".", "a.so")

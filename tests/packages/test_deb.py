"""The .deb, installed by dpkg into a folder, so that this machine's packages stay as they are."""

import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import user
from binaries import check_search_paths
from user import PATIENCE, environment, run


@pytest.fixture
def deb(built):
    (path,) = built.glob(f"kenyon_{user.VERSION}_*.deb")
    return path


def dpkg(root, *arguments):
    private = (f"--root={root}", f"--log={root}.log", "--force-script-chrootless,not-root")
    run("dpkg", *private, *arguments, env=environment(PATH="/usr/sbin:/usr/bin:/sbin:/bin"))


@pytest.fixture
def root(deb, tmp_path):
    """With a copy of this machine's list of packages, dpkg checks the dependencies."""
    database = tmp_path / "root/var/lib/dpkg"
    database.mkdir(parents=True)
    shutil.copy("/var/lib/dpkg/status", database)
    dpkg(tmp_path / "root", "--install", deb)
    return tmp_path / "root"


def test_it_learns_reads_and_can_be_removed(root, photo):
    user.learn_and_read(photo, root / "usr/bin/kenyon")
    user.read_video(photo, root / "usr/bin/kenyon")
    for name in ("man/man1/kenyon.1.gz", "doc/kenyon/copyright", "zsh/vendor-completions/_kenyon"):
        assert (root / "usr/share" / name).is_file()
    dpkg(root, "--purge", "kenyon")
    assert [path for path in root.glob("usr/**/*") if not path.is_dir()] == []


def test_no_library_is_sought_in_the_working_folder(root):
    check_search_paths(root, "kenyon", f"libkenyon.so.{user.VERSION}", "libkenyon-video.so")


def test_systemd_finds_no_fault_in_the_unit(root):
    """It looks for the command, so it is told where that is."""
    text = (root / "usr/lib/systemd/system/kenyon.service").read_text()
    Path("kenyon.service").write_text(text.replace("ExecStart=", f"ExecStart={root}/usr/bin/"))
    said = run("sh", "-c", "systemd-analyze verify --man=no ./kenyon.service 2>&1")
    assert "kenyon" not in said


def test_a_project_builds_against_it(root, consumer, photo):
    user.check_consumer_project(consumer, photo, f"-DCMAKE_PREFIX_PATH={root}/usr")


def test_it_depends_on_just_the_libraries_that_it_links(deb, root):
    programs = [root / "usr/bin/kenyon", *root.glob("usr/lib/**/libkenyon*.so")]
    needed = {name for path in programs for name in user.dynamic_names(path, "NEEDED")}
    needed.remove("libkenyon.so.0")
    triplet = run("cc", "-print-multiarch").strip()
    owners = run("dpkg", "--search", *(f"*/lib/{triplet}/{name}" for name in needed))
    choices = run("dpkg-deb", "--field", deb, "Depends").split(",")
    depends = [{choice.split()[0] for choice in each.split("|")} for each in choices]
    packages = set(re.findall(r"^([^\s:]+):", owners, re.MULTILINE))
    assert [name for name in packages if not any(name in each for each in depends)] == []
    assert [each for each in depends if not each & packages] == []


def serve_once(unit, root):
    """Runs the unit's commands as systemd would, sends the server frames, and stops it."""
    path = environment(PATH=f"{root}/usr/bin:/usr/bin:/bin")
    run(*shlex.split(unit["ExecStartPre"]), env=path)
    start = shlex.split(unit["ExecStart"].replace("$KENYON_OPTIONS", "--listen ipc://socket"))
    with subprocess.Popen(start, env=path, stdin=subprocess.DEVNULL) as server:
        try:
            run("kenyon", "send", "pen", "--frames", 10, "--connect", "ipc://socket", env=path)
            server.send_signal(signal.SIGTERM)
            assert server.wait(PATIENCE) == 0
        finally:
            server.kill()


def test_the_unit_starts_from_the_bundled_model_and_keeps_its_own(root):
    text = (root / "usr/lib/systemd/system/kenyon.service").read_text()
    unit = dict(re.findall(r"^(\w+)=(.*)", text, re.MULTILINE))
    kenyon, frames = root / "usr/bin/kenyon", ("pen", "--augment", "--frames", 2000)
    model = ("--model", "digits.kenyon")
    bundled = user.summary(kenyon, "read", *frames)["model_hash"]
    serve_once(unit, root)
    assert user.summary(kenyon, "read", *frames, *model)["model_hash"] == bundled
    taught = user.summary(kenyon, "learn", *frames, *model)["model_hash"]
    serve_once(unit, root)
    assert user.summary(kenyon, "read", *frames, *model)["model_hash"] == taught != bundled

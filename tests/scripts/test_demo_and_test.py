"""scripts/demo and scripts/test, on a PATH whose installers and build tools only note calls."""

import shutil
import subprocess
from pathlib import Path

import pytest

REAL_TOOLS = ("bash", "cat", "dirname", "env", "nproc", "realpath", "rm")
FAKE_TOOLS = ("apt-get", "c++", "cc", "cmake", "ctest", "curl", "make", "python3")
FAKE_TOOLS += ("ffmpeg", "heif-enc", "lz4", "pdftoppm", "pkg-config", "xzcat")


class System:
    def __init__(self, scratch):
        self.scratch, self.bin, self.log = scratch, scratch / "bin", scratch / "log"
        self.root = scratch / "my checkout"
        shutil.copytree(Path(__file__).parents[2] / "scripts", self.root / "scripts")
        (self.root / "build").mkdir()
        self.bin.mkdir()
        self.log.touch()
        for name in REAL_TOOLS:
            (self.bin / name).symlink_to(shutil.which(name))
        for name in (*FAKE_TOOLS, self.root / "build/kenyon"):
            self.fake(name)
        self.fake("id", "echo 0")

    def fake(self, name, body=""):
        path = self.bin / name
        path.write_text(f'#!/bin/sh\nIFS="|"; echo "${{0##*/}}|$*" >>"{self.log}"\n{body}\n')
        path.chmod(0o755)

    def remove(self, *names):
        for name in names:
            (self.bin / name).unlink()

    def run(self, script, *arguments, **variables):
        return subprocess.run(
            [self.root / "scripts" / script, *arguments],
            cwd=self.scratch,
            env={"PATH": str(self.bin), "KENYON_PYTHON": "python3", **variables},
            capture_output=True,
            text=True,
        )

    def calls(self, name):
        calls = (line.split("|") for line in self.log.read_text().splitlines())
        return [call[1:] for call in calls if call[0] == name]


@pytest.fixture
def system(tmp_path):
    return System(tmp_path)


@pytest.mark.parametrize("script", ["demo", "test"])
def test_nothing_is_installed_when_nothing_is_missing(system, script):
    assert system.run(script).returncode == 0
    assert system.calls("apt-get") == []


@pytest.mark.parametrize(
    ("script", "packages"),
    [("demo", ["ninja-build", "liblz4-dev"]), ("test", ["ninja-build", "liblz4-dev", "g++"])],
)
def test_only_what_is_missing_is_installed(system, script, packages):
    system.remove("make", "c++")
    system.fake("cc", 'case "$(cat)" in *lz4.h*) exit 1; esac')
    assert system.run(script).returncode == 0
    update, install = system.calls("apt-get")
    assert update[-1] == "update"
    assert [word for word in install[install.index("install") + 1 :] if word[0] != "-"] == packages


def test_a_user_installs_through_sudo(system):
    system.remove("make")
    system.fake("id", "echo 1000")
    system.fake("sudo")
    assert system.run("demo").returncode == 0
    assert system.calls("sudo")[-1][-1] == "ninja-build"
    assert system.calls("apt-get") == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda system: system.remove("apt-get"), "these Debian packages: ninja-build"),
        (lambda system: system.fake("id", "echo 1000"), "run: apt-get install ninja-build"),
        (lambda system: system.fake("apt-get", "exit 100"), "could not install ninja-build"),
    ],
)
def test_a_package_that_cannot_be_installed_is_named(system, change, message):
    system.remove("make")
    change(system)
    result = system.run("demo")
    assert result.returncode == 1
    assert message in result.stderr
    assert system.calls("cmake") == []


def test_demo_learns_from_the_pen_into_a_fresh_model(system):
    model = system.root / "build/demo.kenyon"
    model.write_text("an earlier demo")
    result = system.run("demo")
    assert result.returncode == 0 and not model.exists()
    assert system.calls("kenyon") == [
        ["learn", "pen", "--frames", "100000", "--net", "edge", "--model", str(model)],
        ["read", "pen", "--frames", "10000", "--model", str(model), "--format", "none"],
        ["read", str(system.root / "examples/display.png"), "--quiet"],
    ]
    assert result.stderr.endswith("\n  my\\ checkout/build/kenyon view\n")


def make_mnist(system, pattern):
    names = [
        "my digits/" + pattern.format(f"{part}-{content}", kind)
        for part in ("train", "t10k")
        for content, kind in (("images", "idx3"), ("labels", "idx1"))
    ]
    for name in names:
        (system.scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (system.scratch / name).touch()
    return names


@pytest.mark.parametrize(
    "pattern",
    [
        "{}-{}-ubyte",
        "{}-{}-ubyte.gz",
        "{}.{}-ubyte",
        "{}.{}-ubyte.gz",
        "{0}-{1}-ubyte/{0}.{1}-ubyte",
    ],
)
def test_demo_finds_mnist_under_its_usual_names(system, pattern):
    names = make_mnist(system, pattern)
    assert system.run("demo", "my digits").returncode == 0
    learn, read, _ = system.calls("kenyon")
    assert learn[:4] == ["learn", names[0], "--labels", names[1]]
    assert read[:4] == ["read", names[2], "--labels", names[3]]


def test_demo_names_a_missing_file_before_it_builds(system):
    (system.scratch / make_mnist(system, "{}-{}-ubyte")[3]).unlink()
    result = system.run("demo", "my digits")
    assert result.returncode == 1
    assert "my digits has no t10k-labels-idx1-ubyte" in result.stderr
    assert system.calls("cmake") == []


@pytest.mark.parametrize("tool", ["cmake", "ctest", "python3"])
def test_a_failure_in_any_part_fails_the_tests(system, tool):
    system.fake(tool, "exit 1")
    assert system.run("test").returncode == 1


def test_tests_get_absolute_paths(system):
    (system.scratch / "data").mkdir()
    (system.scratch / "out").mkdir()
    system.fake("python3", 'echo "$KENYON"; echo "$KENYON_DATA"')
    result = system.run("test", "--build", "out", KENYON_DATA="data")
    assert result.stdout.splitlines() == [f"{system.scratch}/out/kenyon", f"{system.scratch}/data"]


def test_mistyped_data_folder_is_not_a_reason_to_skip(system):
    result = system.run("test", KENYON_DATA="nowhere")
    assert result.returncode == 1
    assert "nowhere, which is not a folder" in result.stderr


def test_slow_tests_are_left_out_only_when_asked(system):
    system.run("test")
    system.run("test", "--quick")
    runs = [call for call in system.calls("python3") if "pytest" in call]
    assert ["not slow" in call for call in runs] == [False, True]

"""What `cmake --install` gives, and FetchContent."""

import json
import shlex
from pathlib import Path

import pytest

import user
from binaries import check_search_paths
from user import VERSION, environment, run


@pytest.fixture
def libraries(prefix):
    return next(prefix.glob("lib*/libkenyon.so")).parent


def test_the_command_learns_and_reads(prefix, photo):
    user.learn_and_read(photo, prefix / "bin/kenyon")
    user.read_video(photo, prefix / "bin/kenyon")


def test_no_library_is_sought_in_the_working_folder(prefix):
    check_search_paths(prefix, "kenyon", f"libkenyon.so.{VERSION}", "libkenyon-video.so")


def test_the_soname_is_versioned(libraries):
    assert user.dynamic_names(libraries / "libkenyon.so", "SONAME") == ["libkenyon.so.0"]
    assert (libraries / "libkenyon.so.0").resolve().name == f"libkenyon.so.{VERSION}"


def test_the_model_file_is_the_bundled_model(prefix):
    read = (prefix / "bin/kenyon", "read", "pen", "--frames", 1)
    from_file = user.summary(*read, "--model", prefix / "share/kenyon/bundled.kenyon")
    assert from_file["model_hash"] == user.summary(*read)["model_hash"]


def test_find_package(prefix, consumer, photo):
    user.check_consumer_project(consumer, photo, f"-DCMAKE_PREFIX_PATH={prefix}")


def test_pkg_config(libraries, consumer, photo):
    paths = environment(PKG_CONFIG_LIBDIR=libraries / "pkgconfig", LD_LIBRARY_PATH=libraries)
    assert run("pkg-config", "--modversion", "kenyon", env=paths) == VERSION + "\n"
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "kenyon >= 0.1", env=paths))
    run("cc", consumer / "main.c", "-o", "program", *flags)
    user.check_consumer("./program", photo, env=paths)


def test_fetch_content(repository, consumer, photo):
    url = f"-DKENYON_URL={repository.as_uri()}"
    user.check_consumer_project(
        consumer, photo, url, *user.BUILD_SETTINGS, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
    )
    compiled = json.loads(Path("build/compile_commands.json").read_text())
    flags = {Path(entry["file"]): set(entry["command"].split()) for entry in compiled}
    assert not {"-O3", "-Wall"} & flags.pop(consumer / "main.c")
    assert flags and all("-O3" in each for each in flags.values())
    assert not Path("build/_deps/kenyon-build/kenyon").exists()
    run("cmake", "--install", "build", "--prefix", "installed")
    assert not Path("installed").exists()


def test_the_man_page_is_sound(prefix):
    page = prefix / "share/man/man1/kenyon.1"
    assert page.read_text() == run(prefix / "bin/kenyon", "help", "--man")
    assert run("sh", "-c", 'groff -man -ww -z -Tutf8 "$0" 2>&1', page) == ""


# Each of these types $LINE and a tab, and prints the candidates.
BASH = """source "$SHARE/bash-completion/completions/kenyon"
read -ra COMP_WORDS <<<"${LINE//=/ = }"
[[ $LINE != *" " ]] || COMP_WORDS+=("")
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
read -r _ _ _ _ function _ < <(complete -p kenyon)
"$function" kenyon
printf '%s\\n' "${COMPREPLY[@]}"
"""
FISH = "source $SHARE/fish/vendor_completions.d/kenyon.fish; complete -C $LINE | cut -f1"
ZSH = r"""zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell 'fpath=($SHARE/zsh/site-functions $fpath); autoload compinit; compinit -uD'
zpty -w shell 'compadd() { local -a all; builtin compadd "$@"; (($@[(I)-[ODA]])) && return'\
'; builtin compadd -O all "$@"; print -rl -- $all >>found }; comppostfuncs=(exit)'
zpty -w -n shell "$LINE"$'\t'
while zpty -r shell line; do :; done
sort -u found
"""


@pytest.mark.parametrize(
    ("shell", "script"), [("bash", BASH), ("fish", FISH), ("zsh", ZSH)], ids=["bash", "fish", "zsh"]
)
@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("kenyon rec", ["record"]),
        ("kenyon learn pen --cell", ["--cell-kind", "--cells"]),
        ("kenyon read --format ", ["csv", "jsonl", "none", "text"]),
        ("kenyon read --format=j", ["jsonl"]),
    ],
)
def test_completion(prefix, shell, script, line, wanted):
    path = f"{prefix}/bin:{environment()['PATH']}"
    shared = environment(PATH=path, SHARE=prefix / "share", LINE=line, HOME=Path.cwd(), TERM="dumb")
    found = run(shell, "-c", script, env=shared).split()
    assert sorted(word.removeprefix("--format=") for word in found) == wanted

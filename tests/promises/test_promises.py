"""Checks this build against each release's folder: see docs/reference/compatibility.md."""

import json
import os
import re
import shlex
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import lz4.frame
import pytest
import zmq

from driver import PATIENCE, kenyon, summarize
from promised import LIBRARY, ROOT, answers_of, exports, flags, spoken, transcribe
from unreleased import look_at

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))
CC = shlex.split(os.environ.get("CC", "cc"))
TODAY = ("-I", ROOT / "include", "-include", "kenyon/kenyon.h")


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def expected(release):
    return json.loads((release / "expected.json").read_text())


def test_each_format_of_today_has_a_sample():
    def today(header, name):
        return int(re.search(rf"define {name} (\d+)", (ROOT / "include" / header).read_text())[1])

    def samples(pattern, unpack):
        files = Path(__file__).parent.glob(f"*/{pattern}")
        return {struct.unpack_from("<I", unpack(path.read_bytes()), 8)[0] for path in files}

    assert samples("*.kenyon", bytes) == set(
        range(1, today("kenyon/model.h", "KN_MODEL_FORMAT") + 1)
    )
    assert samples("*.lz4", lz4.frame.decompress) == set(
        range(1, today("kenyon/recording.h", "KN_RECORDING_FORMAT") + 1)
    )


def test_old_models_answer_and_go_on_as_they_did(release, expected):
    digits = release / "digits.images", "--labels", release / "digits.labels"
    for name, promised in expected["models"].items():
        assert {
            "answers": answers_of(digits[0], release / name),
            "hash": summarize("read", digits[0], "--model", release / name)["model_hash"],
            "hash_after_more": summarize(
                "learn", *digits, "--from", release / name, "--model", name
            )["model_hash"],
        } == promised, name


def test_old_recordings_give_their_frames_and_replay(release, expected):
    start = release / "local.kenyon"
    for name, promised in expected["recordings"].items():
        assert answers_of(release / name, start) == promised["answers"], name
        if promised["hash"]:
            replayed = summarize("learn", release / name, "--from", start, "--model", name)
            assert replayed["model_hash"] == promised["hash"], name


@pytest.mark.parametrize("mode", ["live", "exact"])
def test_old_journals_are_recovered(rig, mode):
    samples = Path(__file__).with_name("journals")
    shutil.copy(RELEASES[0] / "local.kenyon", "m")
    Path("m.journal").mkdir()
    shutil.copy(samples / f"{mode}.lz4", "m.journal/1.lz4")
    promised = json.loads((samples / "hashes.json").read_text())[mode]
    assert rig.serve("--model", "m").stop()["model_hash"] == promised


def test_the_provisional_samples_of_format_2_open_and_replay():
    samples = Path(__file__).with_name("provisional")
    promised = json.loads((samples / "hashes.json").read_text())
    assert look_at(samples) == promised


def test_a_recording_from_an_earlier_bundled_model_replays():
    samples = Path(__file__).with_name("bundled")
    for release, promised in json.loads((samples / "hashes.json").read_text()).items():
        for start in ("bundled", f"bundled-{release}"):
            replay = ("learn", samples / f"{release}.lz4", "--from", start, "--model", f"{start}.m")
            assert summarize(*replay)["model_hash"] == promised


def test_files_of_a_newer_format_are_refused_by_name(release):
    def as_format_99(content):
        return content[:8] + struct.pack("<I", 99) + content[12:]

    model = as_format_99((release / "local.kenyon").read_bytes())[:-4]
    Path("model").write_bytes(model + struct.pack("<I", zlib.crc32(model)))
    recording = as_format_99(lz4.frame.decompress((release / "live.lz4").read_bytes()))
    Path("recording").write_bytes(lz4.frame.compress(recording))
    for name in ("model", "recording"):
        assert re.search(rf"{name}.*format 99", kenyon("info", name, status=1).err)


def test_every_function_is_still_exported(release):
    assert set((release / "exports.txt").read_text().split()) - exports() == set()


def test_every_flag_is_still_taken(expected):
    today = flags()
    for name, promised in expected["flags"].items():
        assert set(promised.split()) - set(today[name]) == set(), name


def built_and_run(source, *options, arguments=()):
    subprocess.run([*CC, "-std=c11", "-Werror", source, "-o", "program", *options], check=True)
    return subprocess.check_output(["./program", *arguments], text=True, timeout=PATIENCE)


def layout_questions(header):
    """C expressions for each constant, and each member's place and size. A struct that does not
    carry its size, or is not passed with it, may not grow either."""
    for body in re.findall(r"\benum \w+ \{(.*?)\}", header, re.DOTALL):
        yield from re.findall(r"\b(KN_\w+)\s*(?:,|=|$)", body)
    yield from re.findall(r"X\((KN_\w+),", header)
    for name, body in re.findall(r"\bstruct (\w+) \{(.*?)\}", header, re.DOTALL):
        is_sized = "size_t size;" in body or re.search(rf"{name} \*\w+,\s+size_t size", header)
        yield from () if is_sized else (f"sizeof({name})",)
        plain = re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", body, flags=re.DOTALL)
        for member in re.findall(r"\b([a-z]\w*)(?:\[[^]]*\])*[,;]", plain):
            yield from (f"offsetof({name}, {member})", f"sizeof((({name} *)0)->{member})")


def test_types_and_constants_keep_their_shape(release):
    header = (release / "kenyon.h").read_text()
    questions = list(layout_questions(header))
    assert {"KN_ERR_LIMIT", "sizeof(kn_answer)", "offsetof(kn_reward, verdict)"} <= set(questions)
    prototypes = re.findall(r"^KN_API [^;]*;", header, re.MULTILINE)
    lines = [f'printf("{each} %zu\\n", (size_t){each});' for each in questions]
    Path("shape.c").write_text(
        "\n".join(["#include <stdio.h>", *prototypes, "int main(void) {", *lines, "}"])
    )
    old = built_and_run("shape.c", "-include", release / "kenyon.h")
    assert built_and_run("shape.c", *TODAY).splitlines() == old.splitlines()


@pytest.mark.slow
@pytest.mark.parametrize("headers", [(), TODAY], ids=["its own headers", "today's"])
def test_an_old_program_runs_on_this_library(release, expected, headers):
    linking = ("-I", ROOT, LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}")
    files = [release / name for name in ("local.kenyon", "digits.images", "digits.labels")]
    out = built_and_run(release / "program.c", *headers, *linking, arguments=files)
    promised = expected["models"]["local.kenyon"]
    assert out.splitlines() == [promised["answers"], promised["hash_after_more"]]


def cut_to(promised, given):
    """What is given, less the keys that it has gained. An error's wording may change."""
    if isinstance(promised, dict) and isinstance(given, dict):
        given = given | {key: promised[key] for key in given.keys() & promised.keys() & {"error"}}
        return {key: cut_to(promised[key], given[key]) for key in promised if key in given}
    if isinstance(promised, list) and isinstance(given, list) and len(promised) == len(given):
        return list(map(cut_to, promised, given))
    return given


def test_the_server_replies_as_in_the_transcript(release, rig):
    client = rig.client(rig.serve("--from", release / "local.kenyon", "--model", "m"), zmq.DEALER)
    run = int(client.ask("hello")["run"], 16)
    for line in map(json.loads, (release / "protocol.jsonl").read_text().splitlines()):
        today = transcribe(client, run, [spoken(part, run) for part in line["request"]])
        assert cut_to(line, today) == line

"""Checks this build against each release's folder: see docs/reference/compatibility.md."""

import json
import re
import shutil
import struct
import zlib
from pathlib import Path

import lz4.frame
import pytest
import zmq

import promised
import promised_site
from driver import kenyon, summarize
from promised import ROOT, built_and_run, cut_to, learned_hash, starting_from
from rig import is_sanitized

HERE = Path(__file__).parent
EXPECTED = {path.parent: json.loads(path.read_text()) for path in HERE.glob("*/expected.json")}
TODAY = ("-I", ROOT / "include", "-include", "kenyon/kenyon.h")

each_release = pytest.mark.parametrize("release", sorted(EXPECTED), ids=lambda path: path.name)


def each_release_with(key):
    """Gives a test the folder, and that part of its expected.json."""
    parts = [
        (folder, EXPECTED[folder][key]) for folder in sorted(EXPECTED) if key in EXPECTED[folder]
    ]
    assert parts
    return pytest.mark.parametrize(
        ("release", "expected"), parts, ids=[each[0].name for each in parts]
    )


def assert_kept(expected, today):
    assert cut_to(expected, today) == expected


def unpacked(file):
    """Also a journal's file, which has no end mark."""
    return lz4.frame.LZ4FrameDecompressor().decompress(file, max_length=1 << 20)


# The samples


def test_this_version_has_a_folder():
    assert HERE / re.search(r"\d+\.\d+", kenyon("--version").out)[0] in EXPECTED


def test_each_format_of_today_has_a_sample():
    def today(header, name):
        return int(re.search(rf"define {name} (\d+)", (ROOT / "include" / header).read_text())[1])

    def samples(pattern, unpack):
        files = HERE.rglob(pattern)
        return {struct.unpack_from("<I", unpack(path.read_bytes()), 8)[0] for path in files}

    assert samples("*.kenyon", bytes) == set(
        range(1, today("kenyon/model.h", "KN_MODEL_FORMAT") + 1)
    )
    assert samples("*.lz4", unpacked) == set(
        range(1, today("kenyon/recording.h", "KN_RECORDING_FORMAT") + 1)
    )


def entry_types(recording):
    """By the sizes in docs/reference/recordings.md."""
    content = unpacked(recording.read_bytes())
    width, height, levels = struct.unpack_from("<3I", content, 16)
    pixels, packed = width * height, 8 * height * levels
    sizes = (8 + pixels, 8 + packed, 8, 16, 64, 8, 8, 4 + pixels, 4 + packed, 8, 788, 4, 8, 4096, 8)
    at = 64
    while at < len(content):
        yield content[at]
        at += 1 + sizes[content[at] - 1]
    assert at == len(content)


def test_each_entry_type_of_a_recording_has_a_sample():
    header = (ROOT / "producers/recording/recording.h").read_text()
    count = len(re.findall(r"^    KN_ENTRY_", header, re.MULTILINE))
    sampled = {each for path in HERE.rglob("*.lz4") for each in entry_types(path)}
    assert sampled == set(range(1, count + 1))


# Stored files


@each_release_with("models")
def test_old_models_answer_and_go_on_as_they_did(release, expected):
    assert_kept(expected, {name: promised.model_facts(release, name) for name in expected})


@each_release_with("recordings")
def test_old_recordings_give_their_frames_and_replay(release, expected):
    for name, facts in expected.items():
        assert promised.recorded_answers(release, name) == facts["answers"], name
        for start in facts.get("starts", ["local.kenyon"]) if facts["hash"] else ():
            replayed = learned_hash(release / name, *starting_from(release, start))
            assert replayed == facts["hash"], (name, start)


@each_release_with("journals")
def test_old_journals_are_recovered(release, expected, rig):
    assert {name: promised.recovered_hash(release, name, rig) for name in expected} == expected


@each_release_with("checkpoints")
def test_old_checkpoints_are_listed_and_restored(release, expected):
    assert {name: promised.checkpoint_hashes(release, name) for name in expected} == expected


@each_release_with("form")
def test_an_old_form_is_read_and_its_table_is_learned(release, expected):
    assert_kept(expected, promised_site.form_facts(release))
    assert expected["table"] == Path("corrected.csv").read_text().splitlines()
    lesson = ("page.png", "--config", "form.yaml", "--labels", "corrected.csv")
    assert "not taught" not in kenyon("learn", *lesson, "--from", "bundled", "--model", "m").err
    table = kenyon("read", *lesson[:3], "--model", "m", "--format", "csv", "--min-confidence", 0)
    assert table.out.splitlines() == expected["table"]


@pytest.mark.slow
@each_release_with("bench")
def test_an_old_benchmark_is_compared_with_a_new_one(release, expected):
    old = json.loads((release / "bench.json").read_text())
    new = summarize("bench", *expected["options"].split())
    assert old.keys() <= new.keys() and old["rows"][0].keys() <= new["rows"][0].keys()
    Path("summary.json").rename("new.json")
    compared = summarize("bench", "--compare", release / "bench.json", "new.json")["rows"]
    assert len(compared) == len(old["rows"]) > 0
    for row, earlier, later in zip(compared, old["rows"], new["rows"], strict=True):
        assert row["earlier_frames_per_second"] == earlier["frames_per_second"]
        assert row["frames_per_second"] == later["frames_per_second"]


@each_release
def test_files_of_a_newer_format_are_refused_by_name(release):
    def as_format_99(content):
        return content[:8] + struct.pack("<I", 99) + content[12:]

    model = as_format_99((release / "local.kenyon").read_bytes())[:-4]
    Path("model").write_bytes(model + struct.pack("<I", zlib.crc32(model)))
    recording = as_format_99(lz4.frame.decompress((release / "live.lz4").read_bytes()))
    Path("recording").write_bytes(lz4.frame.compress(recording))
    for name in ("model", "recording"):
        assert re.search(rf"{name}.*format 99", kenyon("info", name, status=1).err)


# Interfaces


@each_release
def test_every_function_is_still_exported(release):
    assert set((release / "exports.txt").read_text().split()) - promised.exports() == set()


@each_release_with("flags")
def test_every_flag_is_still_taken(release, expected):
    today = promised.flags()
    for name, flags in expected.items():
        assert set(flags.split()) - set(today[name]) == set(), name


def layout_questions(header):
    """C expressions for each constant, and each member's place and size. A struct that does not
    carry its size, or is not passed with it, may not grow either. Limits and formats may."""
    numbers = re.findall(r"#define (KN_\w+) \d\w*$", header, re.MULTILINE)
    yield from (name for name in numbers if not re.search("_MAX_|_MIN_|_FEWEST_|_FORMAT", name))
    for body in re.findall(r"\benum \w+ \{(.*?)\}", header, re.DOTALL):
        yield from re.findall(r"\b(KN_\w+)\s*(?:,|=|$)", body)
    yield from re.findall(r"X\((KN_\w+),", header)
    for name, body in re.findall(r"\bstruct (\w+) \{(.*?)\}", header, re.DOTALL):
        is_sized = "size_t size;" in body or re.search(rf"{name} \*\w+,\s+size_t size", header)
        yield from () if is_sized else (f"sizeof({name})",)
        plain = re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", body, flags=re.DOTALL)
        for member in re.findall(r"\b([a-z]\w*)(?:\[[^]]*\])*[,;]", plain):
            yield from (f"offsetof({name}, {member})", f"sizeof((({name} *)0)->{member})")


@each_release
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
@each_release
def test_an_old_program_runs_on_this_library(release, headers):
    local = EXPECTED[release]["models"]["local.kenyon"]
    of_0_1 = {
        "arguments": ("local.kenyon", "digits.images", "digits.labels"),
        "output": [local["answers"], local["hash_after_more"]],
    }
    expected = EXPECTED[release].get("c", of_0_1)
    assert promised.c_output(release, expected["arguments"], *headers) == expected["output"]


def takes_the_calls_of(old, new):
    """Both are as promised.parameters gives them."""
    old, new = old.split(), new.split()
    count = old.index("*")
    are_optional = all("=" in each or "*" in each for each in set(new) - set(old))
    return new[:count] == old[:count] and set(old) <= set(new) and are_optional


@each_release_with("python")
def test_python_keeps_its_names_and_parameters(release, expected):
    today = promised.python_interface()
    for name, members in expected["classes"].items():
        assert set(members.split()) - set(today["classes"][name].split()) == set(), name
    for name, parameters in expected["functions"].items():
        assert takes_the_calls_of(parameters, today["functions"][name]), name


@each_release_with("python")
def test_an_old_python_program_prints_the_same(release, expected):
    if is_sanitized():
        pytest.skip("Python cannot load a library that was built with a sanitizer")
    assert promised.python_output(release) == expected["output"]


# Servers


@each_release
def test_the_server_replies_as_in_the_transcript(release, rig):
    client = rig.client(rig.serve("--from", release / "local.kenyon", "--model", "m"), zmq.DEALER)
    run = int(client.ask("hello")["run"], 16)
    for line in map(json.loads, (release / "protocol.jsonl").read_text().splitlines()):
        parts = [promised.spoken(part, run) for part in line["request"]]
        assert_kept(line, promised.transcribe(client, run, parts))


@each_release_with("site")
def test_every_key_of_a_sites_file_is_still_taken(release, expected):
    shutil.copytree(release / "site", ".", dirs_exist_ok=True)
    for name in ("authority.pem", "client.pem", "client.key"):
        Path(name).touch()
    read = kenyon("read", "48.0.png", "--config", "every-key.yaml", "--camera", "meter")
    assert read.out.split() == ["total", "48.0"]


@each_release_with("site")
def test_an_old_site_goes_on_from_its_state_and_keeps_its_routes(release, expected, rig, has_page):
    assert_kept(expected, promised_site.site_facts(release, rig))


@each_release_with("mqtt")
def test_an_old_site_publishes_the_same_topics(release, expected, rig, has_page, broker):
    assert_kept(expected, promised_site.mqtt_facts(release, rig, broker()))

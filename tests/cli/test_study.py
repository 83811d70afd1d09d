"""What all studies share: their options, reports and refusals."""

import csv
import json
import os
import re
import resource
import subprocess
from pathlib import Path

import pytest

from driver import PATIENCE, PROGRAM, kenyon

QUICK = ("study", "reduce", "--size", "5000,70000", "--seconds", 0.001)


def test_every_report_has_the_same_checked_rows():
    done = kenyon(*QUICK, "--summary", "s.json", "--csv", "s.csv", "--html", "s.html")
    rows = json.loads(Path("s.json").read_text())["rows"]
    with open("s.csv") as file:
        assert [line["schedule"] for line in csv.DictReader(file)] == [
            row["schedule"] or "" for row in rows
        ]
    on_cpu = [row for row in rows if row["backend"] == "cpu"]
    assert {row["schedule"] for row in on_cpu} == {"lockstep", "pipelined", "queue", "queue-follow"}
    assert {row["size"] for row in on_cpu} == {5000, 70000}
    assert all(row["check"] == "ok" and row["step_us"] > 0 for row in on_cpu)
    assert done.out.count("queue-follow") >= 2
    assert "<svg" in Path("s.html").read_text()


def test_the_cortex_is_compared_with_the_papers_equation_and_not_its_table():
    line = ("study", "cortex", "--part", "schedules", "--size", 16, "--backend", "cpu")
    kenyon(*line, "--schedule", "queue", "--seconds", 0.001, "--summary", "s.json")
    report = json.loads(Path("s.json").read_text())
    (row,) = report["rows"]
    rate = 31 * 32 * 64 / row["step_us"] * 1e6  # hypercolumns, minicolumns, inputs
    animals = [each for each in report["findings"] if "in real time" in each["what"]]
    assert [each["paper"].split()[0] for each in animals] == ["0.48", "9.6", "199", "369"]
    assert [each["value"] for each in animals] == pytest.approx(
        [neurons * 1e4 / rate for neurons in (15e6, 300e6, 6200e6, 11500e6)]
    )
    (gain,) = (each for each in report["findings"] if "C1060's peak" in each["what"])
    assert gain["value"] == pytest.approx(rate / 312e9)


def test_lists_choose_the_rows():
    done = kenyon(*QUICK, "--backend", "cpu", "--schedule", "queue", "--format", "jsonl")
    rows = [json.loads(line) for line in done.out.splitlines()]
    assert {(row["backend"], row["schedule"]) for row in rows} == {("cpu", "queue")}


def test_a_reader_that_leaves_ends_the_run_and_the_report_is_saved():
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        assert kenyon(*QUICK, "--summary", "s.json", stdout=pipe).err == ""
    assert len(json.loads(Path("s.json").read_text())["rows"]) == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "name a study"),
        (("cortex,brain",), "no study 'brain'"),
        (("reduce", "--part", "nothing"), "no part 'nothing'"),
        (("reduce", "--backend", "cpu,"), "no back end ''"),
        (("reduce", "--schedule", "soon"), "no schedule 'soon'"),
        (("reduce", "--size", "-5"), "--size takes"),
        (("reduce", "--size", "1e6"), "--size takes"),
        (("reduce", "--size", ",".join(["9000"] * 17)), "up to 16"),
        (("cortex", "--blocks", 33), "from 1 to 32"),
        (("reduce", "--seconds", 0), "--seconds takes"),
    ],
)
def test_misuse_is_named_before_anything_runs(arguments, words):
    done = kenyon("study", *arguments, status=2)
    assert words in done.err and done.out == ""


def test_a_folder_without_mnist_is_named_before_anything_runs():
    done = kenyon("study", "all", "--data", ".", status=1)
    assert "has no train-images-idx3-ubyte" in done.err and done.out == ""


def test_naming_cuda_without_a_card_is_an_error(has_gpu):
    if has_gpu:
        pytest.skip("there is a card")
    assert "cuda back end" in kenyon(*QUICK, "--backend", "cuda", status=1).err


@pytest.mark.slow
def test_the_size_that_a_refusal_offers_runs():
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))

    # `repeated` only makes more passes over the arrays of `once`.
    parts = ("--part", "once,resident,crossing")
    line = ("study", "dendrite", *parts, "--backend", "scalar", "--seconds", 0.001, "--size")
    refusal = kenyon(*line, 25_000_000, status=1, preexec_fn=cap).err
    fits = int(re.search(r"up to (\d+) would fit", refusal)[1])
    assert 100_000 < fits < 25_000_000
    kenyon(*line, fits, preexec_fn=cap)


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_the_example_workload_gives_one_count_on_every_schedule(backend, require_gpu):
    program = PROGRAM.with_name("three_stages")
    if backend == "cuda":
        require_gpu()
    elif not program.exists():
        pytest.skip("built without CUDA")
    out = subprocess.check_output([program, backend], text=True, timeout=PATIENCE)
    assert out.count(" 8235515 hits: pi is about 3.1416\n") == (5 if backend == "cuda" else 4)

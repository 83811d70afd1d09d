"""`kenyon bench`: what it measures, checks and writes. No test here depends on speed."""

import csv
import gzip
import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

from driver import idx, kenyon, shapes, summarize, write_set

ROOT = Path(__file__).parents[2]
QUICK = ("--cells", 256, "--frames", 300, "--seconds", 0.01, "--rounds", 3, "--backend", "cpu")

# Spoils what the library tells the command, on the pipelined schedule alone.
SPOILER = """
#include <dlfcn.h>
#include <string.h>
#include "kenyon/pipeline.h"
static int spoiled;
kn_status kn_pipeline_poll(kn_pipeline *pipeline, kn_answer *answers, size_t capacity,
                           size_t *count, int timeout, kn_error *error) {
    __typeof__(kn_pipeline_poll) *real = dlsym(RTLD_NEXT, "kn_pipeline_poll");
    kn_status status = real(pipeline, answers, capacity, count, timeout, error);
    kn_pipeline_settings settings;
    kn_pipeline_describe(pipeline, &settings, sizeof settings);
    spoiled = strcmp(settings.schedule, "pipelined") == 0;
    for (size_t i = 0; i < *count; i++)
        if (spoiled && answers[i].tag == FRAME)
            answers[i].confidence += 1;
    return status;
}
uint64_t kn_model_hash(const kn_model *model) {
    __typeof__(kn_model_hash) *real = dlsym(RTLD_NEXT, "kn_model_hash");
    return real(model) + (spoiled && FRAME < 0);
}
"""

# Tells of each pipeline that is opened with a batch of 7, and fails the FAILING-th.
WATCHER = """
#include <dlfcn.h>
#include <stdio.h>
#include "kenyon/pipeline.h"
kn_status kn_pipeline_open(kn_model *model, const kn_pipeline_settings *settings,
                           kn_pipeline **opened, kn_error *error) {
    static int count;
    __typeof__(kn_pipeline_open) *real = dlsym(RTLD_NEXT, "kn_pipeline_open");
    if (settings->batch == 7)
        fprintf(stderr, "opened %s\\n", settings->schedule);
    if (settings->batch != 7 || ++count != FAILING)
        return real(model, settings, opened, error);
    *error = (kn_error){KN_ERR_SYSTEM, "the disk is on fire"};
    return KN_ERR_SYSTEM;
}
"""


def bench(*arguments, **options):
    return summarize("bench", *QUICK, *arguments, **options)


def column(report, *keys):
    return [tuple(row[key] for key in keys) if keys[1:] else row[keys[0]] for row in report["rows"]]


def preloading(code, *flags):
    """An environment in which this code stands between the command and the library."""
    if not shutil.which("cc"):
        pytest.skip("no C compiler")
    Path("spoil.c").write_text(code)
    flags = ["-shared", "-fPIC", "-D_GNU_SOURCE", *flags, f"-I{ROOT}/include"]
    subprocess.run(["cc", *flags, "spoil.c", "-o", "spoil.so", "-ldl"], check=True)
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return os.environ | {"LD_PRELOAD": str(Path("spoil.so").resolve()), "ASAN_OPTIONS": sanitizer}


def spoiling(frame):
    """An environment in which one frame's answer, or with -1 the hash, is wrong."""
    return preloading(SPOILER, f"-DFRAME={frame}")


def test_rows_are_the_cross_product_with_the_baseline_first():
    report = bench("--schedule", "queue,lockstep", "--batch", "1,64", "--rate", 200)
    assert column(report, "batch", "schedule", "check") == [
        (batch, schedule, "ok") for batch in (1, 64) for schedule in ("lockstep", "queue")
    ]
    for baseline, row in zip(report["rows"][::2], report["rows"][1::2], strict=True):
        ratio = row["frames_per_second"] / baseline["frames_per_second"]
        assert row["speedup"] == pytest.approx(ratio)
        assert row["seconds"] >= 0.01 and 0 < row["cells_share"] <= 1
        assert (row["one_frame_p50_us"] is None) == (row["batch"] > 1)
        if row["frames_per_second"] > 200:
            assert 0 < row["p50_us"] <= row["p99_us"]


def test_rows_take_their_samples_in_turns():
    options = ("--schedule", "lockstep,queue", "--batch", 7, "--no-latency", "--summary", "r.json")
    done = kenyon("bench", *QUICK, *options, env=preloading(WATCHER, "-DFAILING=0"))
    assert re.findall(r"opened (.*)", done.err) == ["lockstep", "queue"] * 3
    baseline, row = json.loads(Path("r.json").read_text())["rows"]
    assert (baseline["samples"], row["samples"], baseline["speedup_interval"]) == (3, 3, None)
    assert row["speedup_interval"] > 0.5 * max(row["interval"], baseline["interval"]) >= 0.005


def test_a_failure_keeps_the_samples_so_far():
    options = ("--schedule", "lockstep,queue", "--batch", 7)
    report = bench(*options, env=preloading(WATCHER, "-DFAILING=4"), status=1)
    assert column(report, "schedule", "samples") == [("lockstep", 2), ("queue", 1)]


def test_more_rows_than_take_turns_are_all_measured():
    batches = range(1, 45)
    lists = ("--schedule", "lockstep,pipelined,queue", "--batch", ",".join(map(str, batches)))
    report = bench(*lists, "--seconds", 0.001, "--rounds", 2, "--no-latency", "--threads", 1)
    assert column(report, "batch") == [batch for batch in batches for _ in range(3)]
    assert None not in column(report, "speedup")


def test_a_report_says_how_it_was_made():
    arguments = [*write_set("it's a set", *shapes(300)), *QUICK, "--schedule", "queue"]
    arguments = ["bench", *map(str, arguments), "--summary", "-"]
    report = json.loads(kenyon(*arguments).out)
    assert shlex.split(report["command"]) == ["kenyon", *arguments]
    assert abs(datetime.fromisoformat(report["date"]) - datetime.now(UTC)) < timedelta(minutes=10)
    assert re.fullmatch(r"[0-9a-f]{12,}(-dirty)?|unknown", report["commit"])
    assert (
        report["processor"].split(", in")[0]
        in Path("/proc/cpuinfo").read_text() + os.uname().machine
    )
    assert os.uname().release in report["system"] and re.match(r"\d+\.\d\d, ", report["load"])
    assert re.fullmatch(r"none|NVIDIA [\d.]+, CUDA \d+\.\d+", report["driver"])


def test_a_report_leaves_out_a_password():
    report = bench("--schedule", "queue", "--csv", "r.csv", "--tuning", "rtsp://me:secret@camera/1")
    assert "rtsp://me@camera/1" in report["command"] and "secret" not in report["command"]


def test_a_busy_machine_is_noticed():
    if not any(map(int, Path("/proc/stat").read_text().split()[1:8])):
        pytest.skip("this kernel does not count the cores' time")
    core = {min(os.sched_getaffinity(0))}
    pinned = {"preexec_fn": lambda: os.sched_setaffinity(0, core)}
    options = ("--schedule", "queue", "--seconds", 0.5, "--no-latency", "--summary", "-")
    with subprocess.Popen([sys.executable, "-c", "while True: pass"], **pinned) as rival:
        try:
            done = kenyon("bench", *QUICK, *options, **pinned)
        finally:
            rival.kill()
    report = json.loads(done.out)
    assert 0.1 < report["rows"][0]["contention"] <= 1 and "programs took" in report["contention"]
    assert "machine was busy" in report["conclusions"][0] and "machine was busy" in done.err


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_the_page_opens_with_findings_and_has_timelines(backend, require_gpu):
    if backend == "cuda":
        require_gpu()
    report = bench("--backend", backend, "--batch", "16,64", "--html", "r.html")
    text = Path("r.html").read_text()
    page = Page(text)
    first = page.texts.index(report["conclusions"][0])
    assert first < page.texts.index("version") and set(report["conclusions"]) <= set(page.texts)
    for words in ("Overlap ", "The queue ", "The highest throughput "):
        assert any(sentence.startswith(words) for sentence in report["conclusions"])
    panels = re.split(r'font-weight="600">', text.split("</figure>")[0])[1:]
    assert [panel.split(":")[0] for panel in panels] == ["lockstep", "pipelined", "queue"]
    assert all("<rect" in panel and ">producer<" in panel for panel in panels)
    assert text.count('class="interval"') == len(report["rows"])
    assert re.findall(r"<th(?: [^>]*)?>(.*?)</th>", text) == re.findall(
        r"<dt>(.*?)</dt>", text.split("<details")[1]
    )


def test_a_sweep_of_rates_is_summed_up_by_latency():
    report = bench("--schedule", "lockstep,queue", "--rate", "20,1000000000", "--batch", 50)
    (sentence,) = [each for each in report["conclusions"] if "latency" in each]
    quickest = min(report["rows"][:2], key=lambda row: row["p50_us"])["schedule"]
    assert re.match(rf"At offered/s 20, .* from \S+ µs with {quickest} to", sentence)


def test_a_pages_figures_can_be_exported():
    bench("--batch", "16,64", "--no-latency", "--html", "r.html")
    subprocess.run([sys.executable, ROOT / "bench/export_figures.py", "r.html", "out"], check=True)
    timelines, plot = (ElementTree.parse(path) for path in sorted(Path("out").iterdir()))
    assert "producer" in timelines.getroot().itertext()
    assert "schedule queue" in plot.getroot().itertext()


def test_coverage_counts_intervals_that_hold_the_other_runs_mean():
    coverage = runpy.run_path(ROOT / "bench/interval_coverage.py")
    runs = [[{"frames_per_second": rate, "interval": 0.1}] for rate in (100, 104, 96, 125)]
    assert list(coverage["covers"](runs)) == [True, True, False, False]
    assert list(coverage["disjoint"](runs)) == [False, False, True]


def test_a_row_that_cannot_keep_up_has_no_latency():
    assert column(bench("--schedule", "queue", "--rate", 10**9), "p50_us") == [None]


def test_early_answers_are_compared_with_all_cells():
    options = ("--sweep", "early", "--backend", "cpu", "--seconds", 0.001, "--frames", 100)
    rows = summarize("bench", *options, "--batch", 50, "--check", 20, "--no-latency")["rows"]
    assert [(row["early"], row["schedule"]) for row in rows] == [
        (early, schedule) for early in ("on", "off") for schedule in ("lockstep", "queue")
    ]
    assert all(row["check"] == "ok" and row["net"] == "bundled" for row in rows)
    assert rows[1]["early_share"] > 0.5 and rows[3]["early_share"] == 0


@pytest.mark.parametrize("net", ["local", "paper", "edge"])
def test_learning_gives_what_the_learn_command_does(net):
    source = write_set("a", *shapes(300))
    settings = ("--net", net, "--lag", 8)
    learned = summarize("learn", *source, *settings, "--cells", 256, "--model", "m")
    lists = ("--memory", "pinned,pageable,file", "--batch", "4,37", "--schedule", "queue")
    report = bench(*source, *settings, "--task", "learn", *lists)
    assert set(column(report, "model_hash", "frames")) == {(learned["model_hash"], 300)}
    assert column(report, "accuracy") == [pytest.approx(learned["accuracy"])] * 6
    # Nine buffers of 37 hold the pass, but no depth allowed does with batches of 4.
    assert column(report, "memory")[:2] == ["pageable", "pinned"]
    assert column(report, "depth")[1] == 9


def test_reading_agrees_from_every_memory_and_on_scalar():
    lists = ("--memory", "pinned,pageable,file", "--backend", "scalar,cpu", "--batch", 130)
    report = bench(*lists, "--schedule", "lockstep", "--no-latency")
    assert column(report, "check", "p50_us") == [("ok", None)] * 6


def test_costs_come_from_a_traced_run():
    report = bench("--sweep", "costs", "--task", "read,learn", "--batch", 50)
    for row in report["rows"]:
        assert row["traced_frames"] >= 300 and row["check"] == "ok"
        assert 0 < row["kernel_share"] <= 1
        assert (row["launches"], row["bytes_in"], row["hidden_copy_share"]) == (0, 0, None)
    assert column(bench("--schedule", "queue"), "kernel_share") == [None]


def test_packed_input_gives_the_same_answers():
    report = bench("--sweep", "binarize", "--task", "read,learn", "--batch", 130)
    assert column(report, "input", "check") == [("bytes", "ok"), ("packed", "ok")] * 4


def test_whole_paths_read_the_source_itself():
    Path("frames.gz").write_bytes(gzip.compress(idx(shapes(150)[0])))
    options = ("--backend", "cpu", "--seconds", 0.001, "--check", 20, "--no-latency")
    report = summarize("bench", "frames.gz", "frames.gz", "--sweep", "paths", *options)
    assert column(report, "schedule", "memory", "net", "frames", "check") == [
        (schedule, "source", "bundled", 300, "ok")
        for schedule in ("lockstep", "pipelined", "queue")
    ]


def test_zeromq_gives_the_same_answers_and_model():
    report = bench("--sweep", "link")
    assert (
        column(report, "link", "frames", "check") == [("ring", 300, "ok"), ("zmq", 300, "ok")] * 2
    )
    ring, zmq = column(report, "model_hash", "accuracy")[2:]
    assert ring == zmq and None not in ring


@pytest.mark.parametrize(
    ("frame", "arguments", "checks"),
    [
        (299, "--check 5", ["ok", "answers differ", "ok"]),
        (299, "--check 5 --task learn", ["ok", "answers differ", "ok"]),
        (-1, "--task learn", ["ok", "hash differs", "ok"]),
        (4, "--check 5 --schedule pipelined", ["answers differ"]),
    ],
)
def test_a_row_that_differs_fails_the_run(frame, arguments, checks):
    schedules = ("--schedule", "lockstep,pipelined,queue", "--no-latency")
    report = bench(*schedules, *arguments.split(), env=spoiling(frame), status=1)
    assert column(report, "check") == checks


def test_refused_rows_are_skipped_with_one_note():
    done = kenyon("bench", *QUICK, "--schedule", "soon,queue", "--batch", "8,9", "--format=jsonl")
    assert [json.loads(line)["batch"] for line in done.out.splitlines()] == [8, 9]
    assert done.err.count("skipped") == 1 and "'soon'" in done.err
    done = kenyon("bench", *QUICK, "--schedule", "soon", "--quiet", status=1)
    assert "no row could run" in done.err and "'soon'" in done.err


def test_sweeps_fill_in_what_the_user_leaves_open():
    report = bench("--sweep", "depth,lag,copy,depth", "--schedule", "queue", "--no-latency")
    assert column(report, "sweep") == ["depth"] * 6 + ["lag"] * 6
    assert column(report, "depth")[:6] == [1, 2, 3, 4, 8, 16]
    assert column(report, "lag")[6:] == [0, 16, 256, 1024, 4096, 16384]


def test_the_papers_experiment_fits_its_own_runs():
    np = pytest.importorskip("numpy")
    report = bench("--sweep", "paper", "--backend", "scalar,cpu")
    assert [fit["program"] for fit in report["paper_fits"]] == ["scalar", "serial", "OpenMP"]
    serial = report["paper_fits"][1]
    for index, fit in enumerate(report["paper_fits"]):
        frames, seconds = zip(*column(report, "frames", "seconds")[6 * index :][:6], strict=True)
        slope, offset = np.polyfit(frames, seconds, 1)
        assert (fit["fewest_frames"], fit["most_frames"]) == (frames[0], frames[-1])
        assert fit["slope_us"] == pytest.approx(slope * 1e6, rel=1e-4)
        assert fit["offset_ms"] == pytest.approx(offset * 1e3, abs=1e-4)
        assert fit["speedup"] == pytest.approx(serial["slope_us"] / fit["slope_us"])


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.texts.append(data)


def test_every_output_has_the_rows_and_keeps_text_as_text():
    name, tunings = "<script>&'\"", ["=1+2,<img>", "\x1b[2J"]
    source = write_set(name, *shapes(300))
    lists = ("--tuning", ";".join(tunings), "--batch", "8,64", "--schedule", "queue")
    files = ("--csv", "r.csv", "--html", "r.html", "--summary", "r.json")
    done = kenyon("bench", *source, *QUICK, *lists, *files)
    report = json.loads(Path("r.json").read_text())
    assert column(report, "tuning")[::2] == tunings and name in report["source"]
    assert "\x1b" not in done.out and done.out.count(" ok\n") == 4
    rows = list(csv.DictReader(Path("r.csv").read_text().splitlines()))
    assert list(rows[0])[-3:] == ["early_share", "speedup_interval", "contention"]
    assert [row["tuning"] for row in rows[::2]] == ["'=1+2,<img>", "\\x1b[2J"]
    assert [float(row["frames_per_second"]) for row in rows] == column(report, "frames_per_second")
    page = Page(Path("r.html").read_text())
    assert not {"script", "img", "link"} & set(page.tags) and not {"src", "href"} & page.attributes
    assert report["source"] in page.texts and tunings[0] in page.texts
    assert (page.tags.count("figure"), page.tags.count("circle")) == (1, 4)


def test_json_has_whole_numbers_nine_digits_and_any_text():
    arguments = ("--schedule", "queue", "--tuning", b"\xff\xc2\x9b", "--format", "jsonl")
    line = kenyon("bench", *QUICK, *arguments).out
    row = json.loads(line)
    assert row["tuning"] == "\ufffd\x9b" and "\x9b" not in line
    assert '"cells": 256,' in line
    assert row["seconds"] == float(f"{row['seconds']:.9g}")


def test_a_report_on_stdout_has_it_to_itself():
    done = kenyon("bench", *QUICK, "--schedule", "queue", "--summary", "-")
    assert len(json.loads(done.out)["rows"]) == 1


def test_leaves_no_temporary_file():
    Path("temporary").mkdir()
    bench("--memory", "file", "--schedule", "queue", env=os.environ | {"TMPDIR": "temporary"})
    assert os.listdir("temporary") == []


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("--batch 1,,2", 2, "--batch takes up to 64 values"),
        ("--batch 0", 2, "1 to 65536, not '0'"),
        ("--lag -1", 2, "not '-1'"),
        ("--net local,deep", 2, "edge or bundled, not 'deep'"),
        ("--memory disk", 2, "pinned, pageable, file or source"),
        ("--backend tpu", 2, "'tpu'"),
        ("--rounds 1", 2, "2 to 1,000"),
        ("--seconds nan", 2, "0.001 to 3600"),
        ("--sweep depth,wide", 2, "no sweep 'wide'"),
        ("--lag N --batch N --depth N", 2, "over 10000 rows"),
        ("a.images", 2, "needs --labels"),
        ("missing --labels a.labels", 1, "missing"),
        ("a.images --labels a.labels --csv a.labels", 2, "would overwrite a.labels"),
        ("--html r --csv ./r", 2, "two reports"),
        ("--html nowhere/r", 1, "cannot write the report nowhere/r"),
    ],
)
def test_bad_requests_are_refused_before_any_work(line, status, cause):
    write_set("a", *shapes(3))
    many = ",".join(map(str, range(1, 31)))
    done = kenyon("bench", *line.replace("N", many).split(), status=status)
    assert cause in done.err and len(done.err.splitlines()) == 1
    assert done.out == "" and sorted(os.listdir()) == ["a.images", "a.labels"]


def test_the_manual_has_every_option_and_key():
    manual = (ROOT / "docs/reference/bench.md").read_text()
    options = re.findall(r"^ +--([a-z-]+)", kenyon("help", "bench").out, re.MULTILINE)
    keys = [key for key in bench("--schedule", "queue")["rows"][0] if "_share" not in key]
    assert len(options) > 20
    assert [name for name in options if f"`--{name}" not in manual] == []
    assert [key for key in keys if f"`{key}`" not in manual] == []

"""`kenyon bench --compare`: which rows it pairs, and which changes it calls real."""

import json
from pathlib import Path

import pytest

from driver import kenyon, summarize

ROW = {"sweep": "custom", "net": "local", "task": "read", "schedule": "queue", "threads": 2}


def row(batch, rate, interval=0.02, **more):
    timing = {"frames_per_second": rate, "interval": interval, "samples": 10}
    return ROW | {"batch": batch} | timing | more


def save(path, rows, **facts):
    Path(path).write_text(json.dumps({"date": "2026-01-01T00:00:00Z", **facts, "rows": rows}))
    return path


def compare(earlier, later):
    return summarize("bench", "--compare", save("a.json", earlier), save("b.json", later))


def verdicts(report):
    return [each["verdict"] for each in report["rows"]]


def test_only_changes_beyond_noise_count():
    earlier = [row(1, 1000), row(2, 1000), row(4, 1000), row(8, 1000, 0.2)]
    report = compare(earlier, [row(8, 1100), row(4, 900), row(2, 1010), row(1, 1100)])
    assert verdicts(report) == ["within noise", "slower", "within noise", "faster"]
    assert [each["change"] for each in report["rows"]] == pytest.approx([0.1, -0.1, 0.01, 0.1])
    assert report["conclusions"] == ["Of 4 rows in common: 1 faster, 1 slower, 2 within noise."]


def test_many_rows_need_a_larger_change():
    # Alone, the noise is 2.306 * sqrt(2) * 0.02 / 2.776 in the logarithm, from five stretches.
    alone = compare([row(1, 1000)], [row(1, 1035)])
    assert verdicts(alone) == ["faster"]
    assert alone["rows"][0]["change_noise"] == pytest.approx(0.02377, rel=0.01)
    rest = [row(batch, 1000) for batch in range(2, 21)]
    assert set(verdicts(compare([row(1, 1000), *rest], [row(1, 1035), *rest]))) == {"within noise"}


def test_rows_pair_across_machines_but_exact_partners_come_first():
    earlier = [row(1, 100, threads=1), row(1, 200, threads=2), row(2, 300)]
    report = compare(earlier, [row(1, 800, threads=8), row(1, 100, threads=1), row(3, 300)])
    assert [
        (each["earlier_frames_per_second"], each["changed_settings"]) for each in report["rows"]
    ] == [
        (200, "threads 8"),
        (100, None),
    ]
    assert "1 row of the first report, and 1 row of the second" in report["conclusions"][1]


def test_rows_that_cannot_be_judged_say_so():
    earlier = [row(1, 100, frames=300), row(2, 100, None)]
    report = compare(earlier, [row(1, 900, frames=1200), row(2, 900)])
    assert verdicts(report) == ["other pass", "no interval"]
    assert "2 rows cannot be judged" in report["conclusions"][1]


def test_doubts_about_a_report_are_passed_on():
    Path("old.json").write_text(json.dumps({"version": "0.1.0", "rows": [row(1, 100)]}))
    save(
        "b.json",
        [row(1, 50, contention=0.5, check="answers differ")],
        version="\x1b[2J",
        processor="Z80, in a virtual machine",
    )
    out = kenyon("bench", "--compare", "old.json", "b.json", "--html", "r.html").out
    assert "0.1.0 → \\x1b[2J" in out and "first report is from release 0.1" in out
    assert "busy during 1 row of the second" in out and "gave other results" in out
    assert "the host's load can move every row" in out
    assert "slower" in Path("r.html").read_text()


def test_a_real_report_is_unchanged_against_itself():
    quick = ("--cells", 256, "--frames", 300, "--seconds", 0.01, "--rounds", 2, "--backend", "cpu")
    kenyon("bench", *quick, "--batch", "8,64", "--no-latency", "--summary", "a.json")
    report = summarize("bench", "--compare", "a.json", "a.json")
    assert [(each["change"], each["verdict"]) for each in report["rows"]] == [
        (0, "within noise")
    ] * 8


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "line 1"),
        ("sweep,net\n", "is not a report from 'kenyon bench --summary'"),
        ('{"rows": []}', "it has no rows"),
        ('{"rows": [{"per_second": 5}]}', "row 1 has no valid frames_per_second"),
        (json.dumps({"rows": [row(1, 5), row("many", 5)]}), "row 2 has no valid batch"),
        (json.dumps({"rows": [row(1, 5, -1)]}), "row 1 has no valid interval"),
        (json.dumps({"rows": [row(2, 5)]}), "no row in common"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_report_is_an_error(text, cause):
    Path("b.json").write_text(text)
    done = kenyon("bench", "--compare", save("a.json", [row(1, 5)]), "b.json", status=1)
    assert cause in done.err and "b.json" in done.err and done.out == ""


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("a.json", 2, "two reports"),
        ("a.json a.json --batch 4", 2, "measures nothing"),
        ("a.json a.json --summary a.json", 2, "would overwrite"),
        ("a.json missing", 1, "cannot read missing"),
        ("a.json .", 1, "Is a directory"),
    ],
)
def test_bad_requests_are_refused(line, status, cause):
    save("a.json", [row(1, 5)])
    assert cause in kenyon("bench", "--compare", *line.split(), status=status).err

"""Early answers, through the command."""

import json
import re

import numpy as np
import pytest

from driver import kenyon, last_summary, summarize, write_set

TWO_TIERS = ("--net", "edge", "--cells", 1536, "--early-cells", 512, "--sample", 256)
DIGITS = ("pen", "--frames", 600)


def answers(*arguments):
    out = kenyon("read", *arguments, "--format", "jsonl", "--summary", "summary.json").out
    return [(line["answer"], line["confidence"]) for line in map(json.loads, out.splitlines())]


def test_the_lead_decides_which_cells_answer():
    read, early = {}, {}
    for lead in (0.01, 1, 4096):
        model = ("--model", f"{lead}.kenyon")
        kenyon(
            "learn", "pen", "--frames", 1500, "--teach", *TWO_TIERS, "--early-lead", lead, *model
        )
        read[lead] = answers(*DIGITS, *model)
        early[lead] = last_summary()["answered_early"]
    assert 0 == early[4096] < early[1] < early[0.01] <= 600
    assert answers(*DIGITS, "--model", "1.kenyon", "--no-early") == read[4096]
    assert last_summary()["answered_early"] is None
    for (answer, confidence), by_early, by_main in zip(
        read[1], read[0.01], read[4096], strict=True
    ):
        assert (answer, confidence) == by_main or (answer == by_early[0] and confidence > 0.99)


def test_the_report_gives_the_share_unless_the_option_turns_it_off():
    assert re.search(r"^early +\d+\.\d\d% \(\d+ of 600", kenyon("read", *DIGITS).err, re.MULTILINE)
    assert "early" not in kenyon("read", *DIGITS, "--no-early").err
    learned = summarize("learn", *DIGITS, "--from", "bundled", "--model", "m")
    assert learned["answered_early"] is None


def test_most_noise_and_all_blank_frames_go_on_to_the_main_cells():
    frames = np.random.default_rng(0).integers(0, 256, (300, 28, 28))
    noise = write_set("noise", frames, [0] * 300)[0]
    assert summarize("read", noise, "--ink", "light")["answered_early"] < 45
    assert summarize("read", write_set("blank", 0 * frames, [0] * 300)[0])["answered_early"] == 0


@pytest.mark.parametrize("mode", [(), ("--live",)], ids=["exact", "live"])
def test_lessons_reach_the_early_cells_too(mode):
    """Otherwise they would go on being sure of the old answer."""
    kenyon("record", "pen", "--frames", 1500, "--output", "digits")
    swapped = [{"1": 7, "7": 1}.get(answer, int(answer)) for answer, _ in answers("digits")]
    np.save("swapped.npy", np.array(swapped, np.uint8))
    relabelled = ("digits", "--labels", "swapped.npy", "--model", "m")
    kenyon("learn", *relabelled, "--teach", "--from", "bundled", *mode)
    after = summarize("read", *relabelled)
    assert after["accuracy"] > 0.97 and after["answered_early"] > 750


@pytest.mark.parametrize("option", [(), ("--no-early",)], ids=["early", "not early"])
def test_a_live_run_replays_with_the_option_that_it_had(option):
    kenyon("learn", "pen", "--frames", 300, *TWO_TIERS, "--early-lead", 0.05, "--model", "start")
    run = ("learn", *DIGITS, "--live", "--batch", 16, "--from", "start", "--record", "run")
    learned = summarize(*run, *option, "--model", "m")
    assert bool(learned["answered_early"]) != bool(option)
    assert summarize("learn", "run", "--model", "again")["model_hash"] == learned["model_hash"]

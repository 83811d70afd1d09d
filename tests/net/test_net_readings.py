"""Numbers in replies, and rewards on a reading's id."""

import json
import time

import pytest

from driver import summarize
from papers import display, encoded, paper, printed_line


def show(client, picture, **header):
    (reply,) = client.exchange([json.dumps(header).encode(), encoded(picture)])
    return json.loads(reply)


def odd(text):
    """Its 9 lacks a segment, and so looks like a 3."""
    return display(text, other_forms={"9": 0x4F})


@pytest.fixture
def server(rig):
    return rig.serve("--from", "bundled", "--model", "own.kenyon", "--record", "run.lz4")


@pytest.fixture
def client(rig, server):
    return rig.client(server)


def test_a_reply_has_the_numbers_beside_their_digits(client):
    reply = show(client, printed_line("-12.5     307"))
    assert [answer["answer"] for answer in reply["answers"]] == list("125307")
    assert [(r["text"], r["value"], r["answers"]) for r in reply["readings"]] == [
        ("-12.5", -12.5, [0, 3]),
        ("307", 307, [3, 6]),
    ]
    assert reply["readings"][1]["id"] == reply["answers"][3]["id"] + "r"


def test_a_small_crop_is_a_number_as_in_read(client):
    (reading,) = show(client, printed_line("17", 40).crop((34, 40, 90, 88)))["readings"]
    assert reading["text"] == "17"


def test_a_pattern_stays_text(client):
    (reading,) = show(client, paper("2035"), pattern='##"<##')["readings"]
    assert (reading["text"], reading["value"]) == ('20"<35', None)
    assert "no placeholder for a digit" in show(client, paper("2"), pattern="kg")["error"]
    assert "must be a string" in show(client, paper("2"), pattern=5)["error"]


def correct_until_right(client):
    for corrections in range(12):
        (reading,) = show(client, odd("292"))["readings"]
        if reading["text"] == "292":
            return corrections
        assert client.reward(reading, label="292") == "learned"
        assert client.reward(reading, label="292") == "duplicate"
    return pytest.fail(f"it still reads {reading['text']}")


def test_a_corrected_reading_makes_no_class_and_is_replayed_exactly(server, client):
    assert correct_until_right(client) > 0
    assert client.ask("hello")["classes"] == list("0123456789")
    ended = server.stop()["model_hash"]
    assert summarize("learn", "run.lz4", "--from", "bundled", "--model", "b")["model_hash"] == ended


def test_corrections_survive_a_crash(rig):
    server = rig.serve("--from", "bundled", "--model", "own.kenyon")
    client = rig.client(server)
    assert correct_until_right(client) > 0
    time.sleep(1)  # the journal is written every 200 ms
    server.kill()
    assert correct_until_right(rig.client(rig.serve("--model", "own.kenyon"))) == 0


def test_a_correction_that_does_not_fit_is_refused_and_may_be_given_again(client):
    (reading,) = show(client, display("20583"))["readings"]
    for label, words in (("2058", "more digits"), ("abc", "more than digits"), (20583, "a string")):
        assert words in client.ask("reward", id=reading["id"], label=label)["error"]
    assert client.reward(reading, reward=1) == "learned"
    assert client.ask("stats")["rewards"]["learned"] == 5


def test_only_a_numbers_first_digit_names_a_reading(client):
    answers = show(client, display("20"))["answers"]
    for id_ in answers[1]["id"] + "r", answers[0]["id"] + "9r", "rr":
        assert client.ask("reward", id=id_, label="20")["status"] == "unknown"

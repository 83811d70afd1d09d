"""Cameras of each kind in one server, their events, and corrections."""

import json
import re
import time
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
import zmq
from PIL import ImageDraw

from papers import encoded
from rig import eventually, frame_parts
from sites import BOX, dotted, free_port, jpeg, scene, watching, write_config
from videos import h264_units, needs_ffmpeg, needs_module, rtsp, server


def send(client, text, camera="scale"):
    (reply,) = client.exchange([json.dumps({"camera": camera}).encode(), jpeg(text)])
    return json.loads(reply)


def show(running, client, text):
    """Sends one picture, and gives its settled reading."""
    count = len(running.events()) + 1
    send(client, text)
    return running.awaited(count=count)


def test_each_change_is_one_event_with_its_time(site, camera, rig):
    scale = camera("99")
    running = site({"scale": watching(scale.url)}, "--publish", 0)
    feed = rig.socket(zmq.SUB)
    feed.subscribe(b'{"event":"reading"')
    feed.connect(running.program.said(r"publishing on (\S+)\n")[1])
    running.awaited(text="99")
    for text in ("100", "", "-12.5"):
        scale.picture, changed_at = jpeg(text), time.time()
        event = running.awaited(text=text)
        assert changed_at - 0.1 < event["time"] < time.time()
        assert datetime.fromisoformat(event["date"]).timestamp() == pytest.approx(
            event["time"], abs=1e-3
        )
    assert [(e["text"], e["value"]) for e in running.events(camera="scale", field="weight")] == [
        ("99", 99),
        ("100", 100),
        ("", None),
        ("-12.5", -12.5),
    ]
    eventually(lambda: feed.recv_json() == event)
    running.program.stop()
    said = [line for line in running.program.err.splitlines() if "kenyon: " in line]
    assert all(re.match(r"\d{4}-\d\d-\d\dT[\d:.]{12}Z kenyon: ", line) for line in said)
    assert any("camera 'scale': alive" in line for line in said)


@needs_module
@needs_ffmpeg
def test_every_kind_of_source(site, camera, rig):
    Path("still.jpg").write_bytes(jpeg("31"))
    polled, publisher = camera("32"), rig.socket(zmq.PUB)
    port = publisher.bind_to_random_port("tcp://127.0.0.1")
    with server(rtsp(h264_units())) as address:
        running = site(
            {
                "file": watching("still.jpg"),
                "snapshot": watching(polled.url + "snapshot", interval=0.1),
                "publisher": watching(f"tcp://127.0.0.1:{port}"),
                "imagezmq": watching("sender"),
                "rtsp": {
                    "source": f"rtsp://{address}/",
                    "fields": {"all": {"box": [20, 10, 340, 110]}},
                },
            }
        )
        running.awaited(camera="rtsp", text="2035")
    rig.client(running).exchange(frame_parts(np.array(scene("34")), msg="imagezmq"))
    eventually(
        lambda: publisher.send_multipart([b"{}", jpeg("33")]) or running.events(camera="publisher")
    )
    polled.picture = jpeg("35")
    for name, text in {"file": "31", "snapshot": "35", "publisher": "33", "imagezmq": "34"}.items():
        running.awaited(camera=name, text=text)
    assert running.texts(camera="snapshot") == ["32", "35"]
    running.program.stop()


def test_a_dead_camera_shows_and_comes_back_while_the_others_go_on(site, camera):
    first, second = camera("17"), camera("28")
    running = site({"a": watching(first.url, timeout=1), "b": watching(second.url)})
    running.awaited(count=2)
    eventually(lambda: running.request("GET", "/health").status == 200)
    first.stop()
    eventually(lambda: first.url in str(running.call("stats")["cameras"][0]["cause"]))
    assert running.awaited("camera", camera="a", state="dead")["cause"]
    health = running.request("GET", "/health")
    assert health.status == 503
    assert json.loads(health.body) == {"status": "degraded", "cameras": {"a": "dead", "b": "alive"}}
    first.picture, second.picture = jpeg("18"), jpeg("29")
    running.awaited(camera="b", text="29")
    first.start()
    running.awaited(camera="a", text="18")
    assert running.request("GET", "/health").status == 200


def test_a_password_is_never_told(site, camera):
    running = site({"a": watching(f"http://me:secret@127.0.0.1:{free_port()}/", timeout=0.5)})
    assert "me@127.0.0.1" in running.awaited("camera", state="dead")["cause"]
    assert "secret" not in running.program.err + running.log.read_text() + str(
        running.call("stats")
    )


def test_a_senders_reply_names_the_camera_and_the_fields(site, rig):
    fields = {"weight": {"box": BOX, "pattern": "#.#"}, "none": {"box": [10, 200, 90, 80]}}
    Path("still.jpg").write_bytes(jpeg("31"))
    running = site({"scale": {"source": "sender", "fields": fields}, "file": watching("still.jpg")})
    client = rig.client(running)
    reply = send(client, "42")
    assert reply["camera"] == "scale"
    assert [(a["camera"], a["field"], a["answer"]) for a in reply["answers"]] == [
        ("scale", "weight", "4"),
        ("scale", "weight", "2"),
    ]
    assert [(r["field"], r["text"], r["id"] is None) for r in reply["readings"]] == [
        ("weight", "4.2", False),
        ("none", "", True),
    ]
    assert "no camera 'other'" in send(client, "42", "other")["error"]
    assert "source of its own" in send(client, "42", "file")["error"]
    plain = json.loads(client.exchange([b"{}", jpeg("42")])[0])
    assert [reading["text"] for reading in plain["readings"]] == ["42", "5151"]


def test_a_field_outside_the_picture_is_the_cameras_fault(site, rig):
    running = site({"scale": watching("sender", box=[390, 0, 300, 90], timeout=0.5)})
    assert "reaches outside the picture" in send(rig.client(running), "42")["error"]
    (described,) = running.call("stats")["cameras"]
    assert described["refused"] == 1 and "outside" in described["cause"]
    assert running.call("snapshot", camera="scale")["width"] == 400


def test_fields_follow_a_camera_that_shifts(site, rig):
    def meter(text, shift):
        picture = scene(text)
        draw, places = ImageDraw.Draw(picture), np.random.default_rng(1).integers(0, 380, (60, 2))
        for x, y in places:
            draw.rectangle((x, 135 + y * 0.4, x + 6 + y % 9, 141 + y * 0.4 + x % 9), int(x % 120))
        return picture.rotate(shift / 15, translate=(shift, shift), fillcolor=225)

    meter("1234", 0).save("reference.png")
    running = site(
        {"scale": {**watching("sender", box=[40, 42, 130, 62]), "reference": "reference.png"}}
    )
    client = rig.client(running)
    for text, shift in (("2468", 0), ("1357", 24), ("9075", -15)):
        client.exchange([b'{"camera":"scale"}', encoded(meter(text, shift))])
        running.awaited(text=text)


def test_limits_hold_across_a_restart_and_yield_to_a_correction(site, rig):
    running = site({"scale": watching("sender", never_falls=True, range=[0, 9000])})
    client = rig.client(running)
    assert show(running, client, "500")["implausible"] is None
    assert show(running, client, "9999")["implausible"] == "out of range"
    running.program.stop()
    running = site()
    client = rig.client(running)
    fallen = show(running, client, "400")
    assert fallen["implausible"] == "falls"
    assert [each["text"] for each in client.ask("review")["readings"]] == ["9999", "400"]
    assert client.ask("reward", id=fallen["id"], reward=1)["status"] == "learned"
    assert show(running, client, "401")["implausible"] is None


def test_the_review_queue_is_bounded_and_outlasts_a_kill(site, rig):
    running = site({"scale": watching("sender", unsure_below=1, settle=0)}, review=3)
    client = rig.client(running)
    for text in ("12", "23", "34", "23", "45"):
        assert show(running, client, text)["unsure"]
    waiting = client.ask("review")["readings"]
    assert [each["text"] for each in waiting] == ["23", "34", "45"]
    assert len(client.ask("history", camera="scale", field="weight")["readings"]) == 5
    state = Path("site.kenyon.state")
    eventually(
        lambda: {path.stem for path in state.glob("*-s*")} == {each["id"] for each in waiting}
    )
    running.program.kill()
    (state / "damaged.json").write_text("{")

    running = site()
    client = rig.client(running)
    assert "damaged.json: is damaged" in running.program.err
    assert client.ask("review")["readings"] == waiting
    assert client.ask("reward", id=waiting[0]["id"], reward=None)["status"] == "learned"
    assert client.ask("reward", id=waiting[0]["id"], label="23")["status"] == "expired"
    for label, cause in (("3456789012", "reading"), (34, "as a string"), ("x" * 256, "255")):
        assert cause in client.ask("reward", id=waiting[1]["id"], label=label)["error"]
    assert client.ask("reward", id=waiting[1]["id"], label="34")["status"] == "learned"
    assert running.awaited("correction")["id"] == waiting[1]["id"]
    assert client.ask("review")["readings"] == waiting[2:]
    assert len(client.ask("hello")["classes"]) == 10


@pytest.mark.slow
def test_a_correction_outlasts_a_kill(site, rig):
    def read(running):
        rig.client(running).exchange([b'{"camera":"scale"}', dotted("84492", 0)])
        return running.awaited()

    running = site({"scale": watching("sender")})
    misread = read(running)
    assert misread["text"] != "84492"
    assert running.call("reward", id=misread["id"], label="84492")["status"] == "learned"
    time.sleep(1)  # what the journal promises
    running.program.kill()
    assert read(site())["text"] == "84492"


def test_a_hang_up_reloads_and_a_bad_file_changes_nothing(site, camera):
    first, second = camera("17"), camera("28")
    running = site({"a": watching(first.url), "gone": watching(second.url)})
    running.awaited(count=2)
    Path("site.yaml").write_text("cameras:\n  a:\n    sauce: x\n")
    assert "not reloaded: site.yaml:3: a camera has no key 'sauce'" in running.reload()
    write_config({"a": watching(first.url), "b": watching(second.url)}, log="new.jsonl", review=5)
    assert "only with a restart" in running.reload()
    running.log = Path("new.jsonl")
    running.awaited(camera="b", text="28")
    first.picture = jpeg("18")
    running.awaited(camera="a", text="18")
    assert running.texts(camera="a") == ["18"] and first.visits == 1
    assert [each["name"] for each in running.call("stats")["cameras"]] == ["a", "b"]
    running.program.stop()

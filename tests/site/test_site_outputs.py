"""MQTT against a real mosquitto, and /metrics against promtool."""

import json
import subprocess
from pathlib import Path

import pytest

from needs import find_program
from rig import eventually
from sites import jpeg, watching, write_config

CAMERA, FIELD = 'Zähler/#1 "+" \\', "=a%b\ufdd0"
TOPIC = 'kenyon/Zähler%2F%231 "%2B" \\'
VALUE = "kenyon/scale/weight/value"


def test_readings_go_on_when_the_broker_or_the_server_is_killed(site, camera, broker):
    mosquitto, scale = broker(), camera("12.5")
    running = site({"scale": watching(scale.url, range=[0, 100])}, mqtt=mosquitto.config)
    mosquitto.await_last(VALUE, "12.5")
    for text in ("999", ""):
        scale.picture = jpeg(text)
        running.awaited(text=text)
    mosquitto.await_last(VALUE, "None")
    assert mosquitto.payloads(VALUE) == ["12.5", "None"]
    readings = mosquitto.payloads("kenyon/scale/weight/reading")
    assert list(map(json.loads, readings)) == running.events()

    mosquitto.stop()
    running.program.said("MQTT: lost")
    scale.picture = jpeg("47")
    running.awaited(text="47")
    mosquitto.start()
    for topic, payload in (
        (VALUE, "47"),
        ("kenyon/status", "online"),
        ("kenyon/scale/status", "online"),
    ):
        mosquitto.await_last(topic, payload)
    scale.picture = jpeg("48")
    mosquitto.await_last(VALUE, "48")
    running.program.kill()
    mosquitto.await_last("kenyon/status", "offline")


def test_discovery_names_topics_that_exist_and_is_withdrawn(site, camera, broker):
    mosquitto, meter = broker(), camera("42")
    entry = watching(
        meter.url, FIELD, unit="m³", device_class="gas", state_class="total_increasing", timeout=1
    )
    running = site({CAMERA: entry}, mqtt=mosquitto.config)
    mosquitto.await_last(f"{TOPIC}/=a%25b%EF%B7%90/value", "42")
    ((topic, payload),) = [
        each for each in mosquitto.messages() if each[0].startswith("homeassistant/")
    ]
    sensor = json.loads(payload)
    assert topic.isascii() and topic.count("/") == 4 and topic.endswith("/config")
    assert (sensor["device"]["name"], sensor["name"], sensor["unit_of_measurement"]) == (
        CAMERA,
        FIELD,
        "m³",
    )
    assert mosquitto.payloads(sensor["state_topic"]) == ["42"]
    assert [each["topic"] for each in sensor["availability"]] == [
        "kenyon/status",
        f"{TOPIC}/status",
    ]
    for each in sensor["availability"]:  # a camera that was slow to start has been offline first
        mosquitto.await_last(each["topic"], "online")
    meter.stop()
    mosquitto.await_last(f"{TOPIC}/status", "offline")

    write_config({"other": {"source": "sender"}}, mqtt=mosquitto.config)
    running.reload()
    mosquitto.await_last(topic, "")
    running.program.stop()
    mosquitto.await_last("kenyon/status", "offline")
    mosquitto.subscribe()
    assert [each for each, _ in mosquitto.messages() if not each.startswith("$")] == [
        "kenyon/status"
    ]


def test_credentials_and_tls(site, broker, keys):
    subprocess.run(
        [find_program("mosquitto_passwd"), "-c", "-b", "passwords", "me", "secret"], check=True
    )
    own = {"tls_certificate": f"{keys}/right.pem", "tls_key": f"{keys}/right.key"}
    mosquitto = broker(
        f"cafile {keys}/ca.pem",
        f"certfile {keys}/right.pem",
        f"keyfile {keys}/right.key",
        "require_certificate true",
        "password_file passwords",
        client=(
            "-u",
            "me",
            "-P",
            "secret",
            "--cafile",
            keys / "ca.pem",
            "--cert",
            own["tls_certificate"],
            "--key",
            own["tls_key"],
        ),
    )
    Path("still.jpg").write_bytes(jpeg("31"))
    cameras = {"scale": watching("still.jpg")}
    right = {
        **mosquitto.config,
        "username": "me",
        "password": "secret",
        "tls_ca": f"{keys}/ca.pem",
        **own,
    }
    running = site(cameras, mqtt={**right, "tls_ca": f"{keys}/unsigned.pem"})
    running.program.said("MQTT: cannot connect.*certificate")
    running.awaited(text="31")
    write_config(cameras, mqtt={**right, "password": "wrong"})
    running.reload()
    running.program.said("MQTT: cannot connect.*not authorised")
    assert mosquitto.payloads(VALUE) == []
    write_config(cameras, mqtt=right)
    running.reload()
    mosquitto.await_last(VALUE, "31")
    assert json.loads(mosquitto.payloads("kenyon/scale/weight/reading")[0])["text"] == "31"
    assert "secret" not in running.program.err


@pytest.mark.parametrize("address", ["0", "127.0.0.1:0"])
def test_metrics(site, address):
    Path("still.jpg").write_bytes(jpeg("-3.5"))
    running = site(
        {CAMERA: watching("still.jpg", FIELD), "idle": watching("sender")}, metrics=address
    )
    running.awaited(text="-3.5")
    running.port = int(running.program.said(r"also on port (\d+)")[1])
    metrics = running.request("GET", "/metrics", Host="monitored.invalid").body
    label = r'camera="Zähler/#1 \"+\" \\"'
    assert {
        f'kenyon_field_value{{{label},field="{FIELD}"}} -3.5',
        f"kenyon_camera_up{{{label}}} 1",
        'kenyon_camera_up{camera="idle"} 0',
    } <= set(metrics.decode().splitlines())
    assert running.request("GET", "/").status == 404
    running.call("stats", status=404)
    subprocess.run([find_program("promtool"), "check", "metrics"], input=metrics, check=True)


def test_a_log_that_cannot_be_written_is_told_once(site):
    Path("still.jpg").write_bytes(jpeg("31"))
    running = site({"scale": watching("still.jpg")}, log="/dev/full")
    eventually(lambda: running.call("stats")["cameras"][0]["fields"][0]["value"] == 31)
    assert running.program.err.count("cannot write the log of readings: No space") == 1

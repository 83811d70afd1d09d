"""Observes a release's site and form: events, HTTP routes, metrics, MQTT topics and tables.

The bundled model reads them, and a later one may give other boxes and confidences. So every key is
promised, but only the values that follow from what the pictures show."""

import json
import re
import shutil
from pathlib import Path

from driver import kenyon
from promised import ANY
from rig import eventually
from sites import Site

PROMISED_VALUES = {
    *("event", "camera", "field", "name", "pattern", "text", "value", "was", "implausible"),
    *("state", "status", "has_reference", "corners", "width", "height", "protocol", "mode"),
    *("unique_id", "state_topic", "topic", "availability_mode", "identifiers"),
    *("unit_of_measurement", "device_class", "state_class"),
}
LISTS_OF_ONE_KIND = {"answers", "stages", "worker_stages", "by_judge"}


def outline(value, key=None):
    if isinstance(value, dict):
        return {key: outline(each, key) for key, each in value.items() if key != "ref"}
    if key in LISTS_OF_ONE_KIND:
        return ANY
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [outline(each) for each in value]
    return value if key in PROMISED_VALUES else ANY


def start(folder, rig, broker=None):
    """Serves a copy of the site, in the working folder."""
    shutil.copytree(folder / "site", ".", dirs_exist_ok=True)
    if broker:
        with open("site.yaml", "a") as file:
            file.write(f"mqtt: {json.dumps(broker.config)}\n")
    return Site(rig)


def show(site, client, text):
    """Sends the picture of that text until its reading has settled, and gives the reply."""
    parts = [b'{"camera": "meter"}', Path(f"{text}.png").read_bytes()]

    def reply_once_settled():
        (reply,) = client.exchange(parts)
        return site.events(text=text) and json.loads(reply)

    return eventually(reply_once_settled)


def page(site, path):
    response = site.request("GET", path)
    assert response.status == 200, path
    return response.getheader("Content-Type").split(";")[0], response.body.decode()


def site_facts(folder, rig):
    """The state folder holds 47.5, both as the stored value and in the review queue."""
    site = start(folder, rig)
    client, field = rig.client(site), {"camera": "meter", "field": "total"}
    facts = {"/api/review": site.call("review")}
    show(site, client, "12.5")
    facts["picture"] = show(site, client, "48.0")
    facts["/api/history"] = site.call("history", **field)
    facts["/api/snapshot"] = site.call("snapshot", camera="meter")
    for name in ("about", "hello", "stats"):
        facts[f"/api/{name}"] = site.call(name)
    facts["/health"] = json.loads(page(site, "/health")[1])
    series = re.findall(r"^(kenyon_\S+) ", page(site, "/metrics")[1], re.MULTILINE)
    facts["/metrics"] = dict.fromkeys(series)
    facts["/"] = {"value": page(site, "/")[0]}

    (stored,) = facts["/api/review"]["readings"]
    facts["/api/reward"] = site.call("reward", id=stored["id"], label="47.5", undoable=True)
    facts["events"] = [site.awaited("camera"), *site.events(), site.awaited("correction")]
    for name in ("undo", "save"):
        facts[f"/api/{name}"] = site.call(name)
    for name in ("picture", "symbol"):
        facts[f"/api/{name}"] = site.call(name, Path("48.0.png").read_bytes())
    facts["/api/cells"] = site.call("cells", frame=facts["/api/symbol"]["answers"][0]["frame"])
    for name in ("/api/symbol", "/api/picture"):  # how these are read depends on the model
        facts[name] = dict.fromkeys(facts[name])
    facts["/api/watch"] = {"answers": site.call("watch")["answers"]}
    facts["/api/edit"] = site.call("edit", **field, pattern="###")
    site.program.stop()
    return outline(facts)


def mqtt_facts(folder, rig, broker):
    """The last payload of each topic."""
    site = start(folder, rig, broker)
    broker.await_last("kenyon/status", "online")
    show(site, rig.client(site), "48.0")
    broker.await_last("kenyon/meter/status", "online")
    eventually(lambda: broker.payloads("kenyon/meter/total/value"))
    last = dict(broker.messages())
    site.program.stop()
    return {
        topic: outline(json.loads(text)) if text.startswith("{") else text
        for topic, text in sorted(last.items())
        if not topic.startswith("$")
    }


def form_facts(folder):
    """The records of a scanned page, in each format."""
    shutil.copytree(folder / "form", ".", dirs_exist_ok=True)
    read = ("read", "page.png", "--config", "form.yaml", "--format")
    readings = kenyon(*read, "jsonl", "--readings").out.splitlines()
    return {
        "table": kenyon(*read, "csv", "--min-confidence", 0).out.splitlines(),
        "page": outline(json.loads(kenyon(*read, "jsonl").out)),
        "readings": [outline(json.loads(line)) for line in readings],
    }

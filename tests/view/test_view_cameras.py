"""The cameras' page in headless Chromium."""

import json
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from rig import eventually
from sites import BOX, dotted, watching
from viewer import HOSTILE

pytestmark = pytest.mark.slow


def drag(page, start, end):
    """In the pixels of a picture that is 400 wide."""
    expect(page.locator("#picture")).to_have_attribute("width", "400")
    sheet = page.locator("#picture").bounding_box()
    for point, act in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(*np.array(point) * sheet["width"] / 400 + [sheet["x"], sheet["y"]])
        act()


def test_five_corrections_teach_a_display_for_good(site, broker, visit, rig):
    mosquitto = broker()
    running = site({"pump": {"source": "sender"}}, mqtt=mosquitto.config, settle=0)
    numbers = map(str, np.random.default_rng(3).permutation(np.arange(10000, 100000)))

    def show(client):
        text = next(numbers)
        reply = client.exchange([b'{"camera":"pump"}', dotted(text, int(text))])
        return text, [reading["text"] for reading in json.loads(reply[0])["readings"]]

    client = rig.client(running)
    show(client)
    page = visit(running)
    drag(page, BOX[:2], np.add(BOX[:2], BOX[2:]))
    page.keyboard.type("litres\n")
    expect(page.locator("#fields button")).to_have_text(["litres"])
    assert "litres: {box: [30, 30, 340, 90]}" in Path("site.yaml").read_text()

    for correction in range(5):
        # Mistakes grow rare. If none comes, the last reading is confirmed instead.
        for _ in range(20):
            text, read = show(client)
            if read != [text]:
                break
        assert correction > 0 or read != [text]
        row = page.locator(f'#history li[data-id="{running.events()[-1]["id"]}"]')
        row.locator("input").fill(text)
        page.keyboard.press("Enter")
        expect(row.locator(".outcome")).to_have_text("learned")
    running.program.stop()

    before = len(mosquitto.payloads("kenyon/pump/litres/reading"))
    running = site()
    client = rig.client(running)
    texts = [show(client)[0] for _ in range(200)]
    eventually(lambda: len(mosquitto.payloads("kenyon/pump/litres/reading")) == before + 200)
    arrived = map(json.loads, mosquitto.payloads("kenyon/pump/litres/reading")[before:])
    assert sum(each["text"] == text for each, text in zip(arrived, texts, strict=True)) >= 190
    assert len(client.ask("hello")["classes"]) == 10


def test_choosing_reviewing_and_editing_keep_names_as_text(site, camera, visit):
    cameras = {
        "first": watching(camera("17").url),
        HOSTILE: watching(camera("28").url, HOSTILE, unsure_below=1),
    }
    running = site(cameras)
    page = visit(running)
    expect(page.locator("#cameras button")).to_have_text(["first", HOSTILE])
    expect(page.locator("#history .text")).to_have_text(["17"])
    page.locator("#cameras button").last.click()
    expect(page.locator("#fields button")).to_have_text([f"{HOSTILE}: 28"])
    expect(page.locator("#history .text")).to_have_text(["28"])
    expect(page.locator("#review .about")).to_contain_text(f"{HOSTILE} / {HOSTILE}")
    page.locator("#review input").fill("3456789012")
    page.keyboard.press("Enter")
    expect(page.locator("#review .outcome")).to_contain_text("not learned: the reading")
    page.locator("#review .skip").click()
    expect(page.locator("#review li")).to_have_count(0)

    page.locator("#fields button").click()
    drag(page, (370, 30), (350, 20))
    page.click("#save-field")
    corners = [30, 30, 350, 20, 370, 120, 30, 120]
    eventually(lambda: running.call("stats")["cameras"][1]["fields"][0]["corners"] == corners)
    page.click("#follow")
    expect(page.locator("#follow")).to_be_hidden()
    page.locator("#fields button").click()
    page.click("#remove-field")
    expect(page.locator("#fields button")).to_have_count(0)
    assert page.title() == "Kenyon's cameras" and not page.locator("main img").count()


def test_a_correction_is_undone(site, camera, visit):
    running = site({"scale": watching(camera("17").url)})
    before = running.call("save")["model_hash"]
    page = visit(running)
    expect(page.locator("#undo")).to_be_disabled()
    page.locator("#history input").fill("11")
    page.keyboard.press("Enter")
    expect(page.locator("#history .outcome").last).to_have_text("learned")
    assert running.call("save")["model_hash"] != before
    page.click("#undo")
    expect(page.locator("#undone")).to_contain_text("is undone")
    assert running.call("save")["model_hash"] == before

"""The page in headless Chromium. Every wait is for a state, and none for a time."""

import base64
import json
import re
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from driver import shapes, summarize
from papers import encoded
from rig import eventually
from symbols import strokes
from viewer import HOSTILE, frames_of, printed, read_by_command, sideways

pytestmark = pytest.mark.slow

FRAMES = shapes(200)[0].astype(np.uint8)


def draw(page, lines):
    """`lines` lie in the unit square, which is as high as the pad."""
    pad = page.locator("#pad").bounding_box()
    corner = np.array([pad["x"] + (pad["width"] - pad["height"]) / 2, pad["y"]])
    for first, *rest in (corner + np.array(line) * pad["height"] for line in lines):
        page.mouse.move(*first)
        page.mouse.down()
        for point in rest:
            page.mouse.move(*point)
        page.mouse.up()


def drop(page, name, file):
    data = page.evaluate_handle(
        """([name, text]) => {
            const data = new DataTransfer();
            data.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))], name));
            return data;
        }""",
        [name, base64.b64encode(file).decode()],
    )
    page.dispatch_event("#easel", "drop", {"dataTransfer": data})


def expect_reading(page, text):
    expect(page.locator("#reading")).to_have_text(text)


def expect_logged(page, count, outcome):
    expect(page.locator("#log li")).to_have_count(count)
    expect(page.locator("#log .outcome").first).to_have_text(re.compile(outcome))


def boxes_in_pixels(page, width):
    sheet = page.locator("#picture").bounding_box()
    boxes = [box.bounding_box() for box in page.locator("#boxes > div").all()]
    places = [[b["x"] - sheet["x"], b["y"] - sheet["y"], b["width"], b["height"]] for b in boxes]
    return np.array(places) * width / sheet["width"]


def test_a_symbol_drawn_and_named_ten_times_is_recognised(view, visit, request):
    viewer = view("--model", "m")
    page = visit(viewer)
    page.fill("#name", "star")
    for number in range(10):
        draw(page, strokes("star", number))
        page.keyboard.press("Enter")
        expect_logged(page, number + 1, "learned, rehearsed")
    expect(page.locator("#verdicts")).to_have_text("10 answers judged")
    expect(page.locator("#score")).to_have_text(re.compile(r"[1-9]0% right of the last 10"))
    read = []
    for number in range(100, 110):
        page.keyboard.press("c")
        expect_reading(page, "")
        draw(page, strokes("star", number))
        expect_reading(page, re.compile("Read: "))
        read.append(page.inner_text("#reading"))
    assert read.count("Read: star") >= 8
    page.click("#save")
    expect(page.locator("#saved")).to_have_text("Saved in m")
    viewer.program.kill()
    mnist = request.getfixturevalue("mnist")
    before, after = (
        summarize("read", *mnist, "--format", "none", "--model", model)["accuracy"]
        for model in ("bundled", "m")
    )
    print(f"\n{read.count('Read: star')} of 10; MNIST {before:.2%} before and {after:.2%} after")
    assert before - after < 0.01


def test_undo_takes_back_a_name_and_a_verdict(view, visit):
    viewer = view()
    page = visit(viewer)
    expect(page.locator("#undo")).to_be_disabled()
    drop(page, "seven.png", encoded(printed("7"), "PNG"))
    expect_reading(page, "Read: 7")
    page.keyboard.press("1")
    expect_logged(page, 1, "learned")
    page.click("#undo")
    expect_logged(page, 1, "undone")
    page.keyboard.press("y")
    expect_logged(page, 2, "learned")
    page.fill("#name", "slip")
    drop(page, "four.png", encoded(printed("4"), "PNG"))
    expect_reading(page, "Read: 4")
    page.click("#tell")
    expect(page.locator("#classes button")).to_have_count(11)
    page.click("#undo")
    expect_logged(page, 3, "undone")
    expect(page.locator("#classes button")).to_have_count(10)
    assert viewer.call("stats")["restored"] == 2


def test_a_dropped_photo_gives_the_frames_and_boxes_of_read(view, visit):
    file = sideways(printed("4 0 7"))
    wanted, frames = read_by_command(file)
    page = visit(view())
    with page.expect_response("**/api/picture") as response:
        drop(page, "phone.jpg", file)
    expect_reading(page, "Read: 407")
    assert np.array_equal(frames_of(response.value.json()["answers"]), frames)
    assert np.abs(boxes_in_pixels(page, 640) - [line["box"] for line in wanted]).max() < 1.5
    shown = page.locator("#frames canvas").evaluate_all(
        "(all) => all.map((c) => [...c.getContext('2d').getImageData(0, 0, 28, 28).data])"
    )
    reds = np.reshape(shown, (3, 28, 28, 4))[..., 0]
    assert np.abs((reds - reds.min()) * 255 / (255 - reds.min()) - frames).max() < 1
    expect(page.locator("#fired")).to_have_text(re.compile(r"\d,\d{3} of 17,408 cells fired"))
    for kind, text in (("WEBP", "2 6"), ("PPM", "8 3")):  # each of which only one side decodes
        drop(page, "other", encoded(printed(text), kind))
        expect_reading(page, "Read: " + text.replace(" ", ""))
    drop(page, "notes.txt", b"no picture")
    expect(page.locator("#fault")).to_contain_text("not a picture that this browser can read")


def test_the_camera_is_read_and_holds_still_for_a_name(view, visit):
    viewer = view()
    page = visit(viewer, permissions=["camera"])
    page.get_by_label("Camera").check()
    expect_reading(page, "Read: 407")
    eventually(lambda: viewer.call("stats")["answers"] >= 9)
    page.keyboard.press("t")
    expect(page.locator("#pause")).to_have_attribute("aria-pressed", "true")
    page.locator("#boxes > div").nth(2).click()
    page.fill("#name", "7")
    page.press("#name", "Enter")
    expect_logged(page, 1, "learned")
    expect(page.locator("#boxes bdi")).to_have_text(["4", "0", "→ 7"])
    page.click("#pause")
    expect(page.locator("#boxes bdi")).to_have_text(["4", "0", "7"])


def test_a_camera_that_is_denied_is_explained(view, visit, small):
    page = visit(view("--from", small), permissions=[])
    page.get_by_label("Camera").check()
    expect(page.locator("#hint")).to_contain_text("The camera cannot be used")


def tab_to(page, selector):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.locator(f"{selector}:focus").count():
            return
    pytest.fail(f"Tab does not reach {selector}")


def test_it_works_by_keyboard_alone(view, visit):
    viewer = view()
    page = visit(viewer)
    page.on("filechooser", lambda _: None)  # now, or a key press may outrun the listening
    tab_to(page, "#pad")
    for key in ["Space", *["ArrowDown"] * 9, "Space"]:
        page.keyboard.press(key)
    expect_reading(page, "Read: 1")
    for count, (key, outcome) in enumerate(
        [("n", "^learned$"), ("1", "^learned$"), ("y", "duplicate")]
    ):
        page.keyboard.press(key)
        expect_logged(page, count + 1, outcome)
    tab_to(page, "#modes input")
    page.keyboard.press("ArrowRight")
    tab_to(page, "#choose")
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Enter")
    Path("row.png").write_bytes(encoded(printed("4 0 7")))
    chooser.value.set_files("row.png")
    expect_reading(page, "Read: 407")
    page.keyboard.type("yt")
    page.keyboard.type("any\n")
    expect_logged(page, 5, "rehearsed")
    for key in ("Escape", "ArrowLeft", "s"):
        page.keyboard.press(key)
    expect(page.locator("#frames bdi")).to_have_text(["✓ 4", "→ any", "7"])
    expect(page.locator("#frames [aria-checked=true]")).to_have_text("→ any")
    expect(page.locator("#saved")).to_contain_text("Saved in taught-")
    assert viewer.call("stats")["rewards"]["received"] == 5


def test_names_stay_text_and_fit_a_phone(view, visit, small):
    page = visit(view("--from", small, "--model", HOSTILE), width=320, has_touch=True)
    drop(page, HOSTILE, encoded(printed("7")))
    expect_reading(page, re.compile("Read: "))
    page.fill("#name", HOSTILE)
    for count in (1, 2, 3):
        page.tap("#tell")
        expect_logged(page, count, "learned")
        page.tap("#again")
        expect(page.locator("#frames bdi")).not_to_contain_text("→")
    places = "#origin #saved #reading #answer #boxes #frames #classes #log"
    for place in places.split():
        expect(page.locator(place)).to_contain_text(HOSTILE)
    assert page.title() == "Kenyon" and page.locator("img").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    for control in page.locator("button:visible, input:visible").all():
        box = control.bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= 320
    page.fill("#name", "x" * 64)
    page.tap("#tell")
    expect_logged(page, 4, "failed: a class name has 1 to 63 bytes")


def test_it_watches_a_server_and_tells_of_late_rewards(rig, view, visit, small):
    server = rig.serve("--from", small, "--model", "m", "--keep", 50, listen="ipc://socket")
    camera, page = rig.client(server), visit(view("--connect", "ipc://socket"))

    def shows_a_picture():
        wanted = [answer["box"] for answer in camera.show(np.array(printed("4 0 7", (1280, 720))))]
        return page.locator("#boxes > div").count() == 3 and wanted

    wanted = eventually(shows_a_picture)
    page.keyboard.press("p")
    assert np.abs(boxes_in_pixels(page, 1280) - wanted).max() < 3
    camera.show(FRAMES)
    page.keyboard.press("y")
    expect_logged(page, 1, "expired")
    expect(page.locator("#stages .dropped").last).to_have_text("1")
    page.keyboard.press("p")
    expect(page.locator("#boxes > div")).to_have_count(24)
    page.keyboard.press("p")
    server.stop()
    expect(page.locator("#link")).to_contain_text("Not connected")
    rig.serve("--model", "m", listen="ipc://socket")
    expect(page.locator("#link")).to_contain_text("attached to ipc://socket")
    page.keyboard.press("y")
    expect_logged(page, 2, "unknown")


def test_an_exact_learner_waits_for_the_page(rig, view, visit, small):
    learner = rig.start("learn", "pen", "--from", small, "--model", "m", "--listen", 0)
    page = visit(view("--connect", learner.endpoint))
    expect(page.get_by_label("Draw", exact=True)).to_be_disabled()
    expect(page.locator(".bottleneck .name")).to_have_text("reward")
    expect(page.locator("#boxes > div")).to_have_count(24)
    for count in (1, 2, 3):
        page.keyboard.press("y")
        expect_logged(page, count, "learned")
    assert learner.stop()["model_sequence"] == 3003


def test_the_busiest_stage_is_the_bottleneck(view, visit, small):
    viewer = view("--from", small)
    page, stats = visit(viewer), viewer.call("stats")
    expect(page.locator(".bottleneck .name")).to_have_text("producer")

    def a_second_later(route):
        stats["seconds"] += 1
        for stage, busy in zip(stats["stages"], (0.1, 0.1, 0.9, 0.6, 0), strict=True):
            stage.update(frames=stage["frames"] + 25000, working=stage["working"] + busy)
            stage.update(queued=stage["room"] // 2)
        find = next(stage for stage in stats["worker_stages"] if stage["name"] == "find")
        find.update(working=find["working"] + 0.4, thread_seconds=find["thread_seconds"] + 1.2)
        route.fulfill(json=stats)

    page.route("**/api/stats", a_second_later)
    slowest = page.locator(".bottleneck")
    expect(slowest).to_contain_text(re.compile(r"cells bottleneck\s*25K frames/s\s*Busy90%"))
    assert slowest.locator(".queue-bar").get_attribute("style") == "width: 50%;"
    expect(page.locator("#workers")).to_have_text("Workers: find 40% busy on 3.0 threads")


def test_a_page_of_another_origin_cannot_send_a_reward(view, visit, small):
    viewer = view("--from", small)
    page = visit(viewer)
    reward = json.dumps({"id": viewer.read(encoded(printed("7")))["id"], "reward": 1})
    # The same server under its other name, as a page that has no policy of its own.
    page.route("**/other", lambda route: route.fulfill(body="other", content_type="text/html"))
    page.goto(f"http://localhost:{viewer.port}/other")
    send = "([url, body]) => fetch(url, {method: 'POST', mode: 'no-cors', body}).catch(() => {})"
    page.context.grant_permissions(["local-network-access"])
    page.evaluate(send, [f"{viewer.url}/api/reward", reward])
    assert viewer.call("stats")["rewards"]["received"] == 0
    page.evaluate(send, ["/api/reward", reward])
    assert viewer.call("stats")["rewards"]["received"] == 1


def test_a_typed_number_corrects_the_reading_and_makes_no_class(view, visit):
    viewer = view("--model", "m")
    page = visit(viewer)
    drop(page, "scale.png", encoded(printed("1234.5")))
    expect_reading(page, "Read: 1234.5")
    page.fill("#name", "1234.5")
    page.keyboard.press("Enter")
    expect_logged(page, 1, "^learned")
    expect(page.locator("#log p").first).to_have_text("Read 1234.5, corrected to 1234.5")
    assert len(viewer.call("hello")["classes"]) == 10

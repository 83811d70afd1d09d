"""Mistakes in a site's file, and the page's changes to it."""

import json
from pathlib import Path

import pytest

from driver import kenyon
from sites import BOX, jpeg

CAMERA = "cameras:\n  a:\n    source: sender\n"
FIELD = CAMERA + "    fields:\n      f:\n"
BOXED = FIELD + "        box: [0, 0, 50, 50]\n"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("%TAG ! a\n---\n" + CAMERA, 1, "%TAG"),
        ("", 1, "at least one camera"),
        (CAMERA + "  b: [\n", 5, "not valid YAML"),
        (CAMERA + "\ttimeout: 3\n", 4, "not valid YAML"),
        (CAMERA + "  a:\n    source: x\n", 4, "'a' twice"),
        (CAMERA + "    timeout: soon\n", 4, "'timeout' must be a number"),
        (CAMERA + "    reference: missing.png\n", 4, "missing.png"),
        (CAMERA + "mqtt:\n  host: mqtt://x\n", 5, "a name or an address alone"),
        (CAMERA + "mqtt:\n  host: x\n  topic: a/+\n", 5, "without +"),
        (CAMERA + "camers: 1\n", 4, "no key 'camers'"),
        ("cameras:\n  a:\n    source: ftp://x\n", 2, "starts with"),
        ('cameras:\n  "a\\nb":\n    source: x\n', 2, "control"),
        (FIELD, 5, "needs a box"),
        (FIELD + "        box: [0, 0, 50]\n", 6, "four corners"),
        (BOXED + "        pattern: ###.#\n", 7, "needs quotes"),
        (BOXED + "        pattern: 'kg'\n", 5, "pattern"),
        (BOXED + "        range: [5, 1]\n", 7, "[LOW, HIGH]"),
    ],
)
@pytest.mark.one_thread
def test_a_mistake_is_told_with_its_line(text, line, words):
    Path("site.yaml").write_text(text)
    err = kenyon("serve", "--config", "site.yaml", "--listen", 0, "--port", 0, status=2).err
    assert f"site.yaml:{line}: " in err and words in err
    assert not Path("site.kenyon").exists()


WRITTEN = """\ufeff# Küche
cameras:
  scale:  # the big one
    source: sender
    fields:
      weight:
        box:
          - 1
          - 2
          - 30
          - 40  # tall
        unit: "µg"

    # more to come
  bare:
    source: sender
  flow: {source: sender, fields: {ä: {box: [1, 1, 9, 9]}, b: {box: [2, 2, 9, 9]}}}
# The end"""

EDITED = """\ufeff# Küche
cameras:
  scale:  # the big one
    source: sender
    fields:
      weight:
        box: [30, 30, 340, 90]  # tall
        unit: "µg"
        pattern: "##.#"

    # more to come
  bare:
    source: sender
    fields:
      "a: #\\"x":
        box: [30, 30, 340, 90]
  flow: {source: sender, fields: {b: {box: [2, 2, 9, 9]}, new: {box: [30, 30, 340, 90]}}}
# The end"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_edit_changes_nothing_else(site, line_end):
    path = Path("site.yaml")
    path.write_bytes(WRITTEN.replace("\n", line_end).encode())
    running = site()
    running.call("edit", camera="scale", field="weight", box=BOX, pattern="##.#")
    running.call("edit", camera="scale", field="brief", box=BOX, pattern="#")
    running.call("edit", camera="scale", field="brief", remove=True)
    running.call("edit", camera="bare", field='a: #"x', box=BOX, pattern="")
    running.call("edit", camera="flow", field="new", box=BOX)
    running.call("edit", camera="flow", field="ä", remove=True)
    for keys, cause in (
        ({"camera": "none", "field": "f"}, "no camera 'none'"),
        ({"camera": "bare", "field": "f", "box": [0, 0, 2, 2]}, "8 pixels"),
        ({"camera": "bare", "field": "f\nlog: x", "box": BOX}, "control"),
        ({"camera": "bare", "field": "f", "box": BOX, "pattern": "kg"}, "pattern"),
        ({}, "must name a camera"),
    ):
        assert cause in running.call("edit", status=400, **keys)["error"]
    assert path.read_bytes().decode() == EDITED.replace("\n", line_end)
    fields = [[f["name"] for f in each["fields"]] for each in running.call("stats")["cameras"]]
    assert fields == [["weight"], ['a: #"x'], ["b", "new"]]


def test_a_reference_goes_beside_the_file_and_replaces_none(site):
    Path("site.yaml").write_text(BOXED)
    Path("a-reference-1.jpg").write_text("mine")
    running, header = site(), json.dumps({"camera": "a"}).encode()
    assert "not a JPEG" in running.call("edit", header + b"text", status=400)["error"]
    running.call("edit", header + jpeg("42"))
    assert Path("site.yaml").read_text() == BOXED + '    reference: "a-reference-2.jpg"\n'
    assert sorted(path.stat().st_size for path in Path().glob("*.jpg")) == [4, len(jpeg("42"))]
    assert running.call("stats")["cameras"][0]["has_reference"]


def test_shared_fields_are_left_to_the_user(site):
    text = BOXED.replace("fields:", "fields: &all") + "  b:\n    source: sender\n    fields: *all\n"
    Path("site.yaml").write_text(text)
    running = site()
    for camera in "ab":
        assert (
            "alias" in running.call("edit", camera=camera, field="g", box=BOX, status=400)["error"]
        )
    assert Path("site.yaml").read_text() == text


def test_an_edit_leaves_the_next_field_alone(site):
    path, following = Path("site.yaml"), "      g: {box: [0, 0, 9, 9]}\n"
    path.write_text(BOXED + "        unit: >\n          kg\n" + following)
    running = site()
    running.call("edit", camera="a", field="f", remove=True)
    assert path.read_text() == CAMERA + "    fields:\n" + following
    # YAML counts U+2028 as a line break, and editors do not.
    text = "#\u2028\n" + CAMERA + "    fields:\n" + following.replace("g", "f") + following
    path.write_text(text)
    running.call("edit", camera="a", field="f", remove=True, status=400)
    assert path.read_text() == text

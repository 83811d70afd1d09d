"""A running `kenyon view`, called as its page calls it, and pictures to show it."""

import base64
import http.client
import json
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from driver import PATIENCE, kenyon
from papers import encoded

HOSTILE = '<img src=x onerror="document.title=1">&amp;'


class Viewer:
    def __init__(self, program):
        self.program = program
        self.url, port = program.said(r"the page is at (http://127.0.0.1:(\d+))/").groups()
        self.port = int(port)

    def request(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            response.body = response.read()
            return response
        finally:
            connection.close()

    def call(self, name, body=None, status=200, **keys):
        body = json.dumps(keys) if body is None else body
        response = self.request("POST", f"/api/{name}", body, Origin=self.url)
        assert response.status == status, response.body
        return json.loads(response.body)

    def read(self, file):
        (answer,) = self.call("symbol", file)["answers"]
        return answer

    def teach(self, file, name):
        return self.call("reward", id=self.read(file)["id"], label=name, rehearse=True)


def printed(text, size=(640, 480), height=120):
    picture = Image.new("L", size, 225)
    middle, font = (size[0] / 2, size[1] / 2), ImageFont.load_default(height)
    ImageDraw.Draw(picture).text(middle, text, 30, font, anchor="mm")
    return picture


def sideways(picture):
    """A JPEG file as a phone writes it, which is upright only by its EXIF data."""
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(picture.rotate(90, expand=True).convert("RGB"), "JPEG", exif=exif)


def unpacked(text, *shape):
    return np.frombuffer(base64.b64decode(text, validate=True), np.uint8).reshape(shape or -1)


def frames_of(answers):
    return np.array([unpacked(answer["frame"], 28, 28) for answer in answers])


def read_by_command(file):
    """The answers of `kenyon read`, and its frames, which --seen draws twice as large."""
    Path("picture").write_bytes(file)
    lines = kenyon("read", "picture", "--format", "jsonl", "--seen", "seen.png").out.splitlines()
    sheet = np.array(Image.open("seen.png"))
    frames = [sheet[2:58:2, 2 + 58 * i : 58 + 58 * i : 2] for i in range(len(lines))]
    return [json.loads(line) for line in lines], np.array(frames)

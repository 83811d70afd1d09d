"""`kenyon view` without a browser: what it serves and refuses, and what it saves."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from driver import PROGRAM, kenyon, summarize
from papers import encoded
from rig import eventually
from symbols import UNSEEN, drawing
from viewer import frames_of, printed, read_by_command, sideways

SOURCES = Path(__file__).parents[2] / "net/view/page"
SEVEN = encoded(printed("7"))


def test_it_serves_each_file_of_the_page_and_nothing_else(view, small):
    viewer = view("--from", small)
    for path in SOURCES.iterdir():
        response = viewer.request("GET", "/" if path.name == "index.html" else f"/{path.name}")
        assert response.body == path.read_bytes()
        policy = response.headers["Content-Security-Policy"]
        assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy
        assert not re.search(r"https?://(?!www.w3.org/2000/svg)|innerHTML", path.read_text())
    for method, path in [
        ("GET", "/../m"),
        ("GET", "/api/save"),
        ("POST", "/"),
        ("PUT", "/api/save"),
    ]:
        assert viewer.request(method, path, Origin=viewer.url).status == 404
    viewer.call("judge", status=404)
    assert "sequence" in viewer.call("hello", op="judge")
    listeners = Path("/proc/net/tcp").read_text()
    assert re.findall(rf" (\w+):{viewer.port:04X} 0+:0000 0A", listeners) == ["0100007F"]


def test_another_site_cannot_send_rewards(view, small):
    viewer = view("--from", small)
    reward = json.dumps({"id": viewer.read(SEVEN)["id"], "label": "x"})
    ours = f"127.0.0.1:{viewer.port}"

    def post(**headers):
        return viewer.request("POST", "/api/reward", reward, **headers).status

    assert post() == 403
    for origin in (
        "null",
        "http://example.org",
        "http://127.0.0.1",
        f"https://{ours}",
        f"http://{ours}0",
    ):
        assert post(Origin=origin) == 403
    for host in (
        "example.org",
        "localhost.example.org",
        "127.0.0.1:1@example.org",
        "127.0.0.10",
        "",
    ):
        assert post(Host=host, Origin=f"http://{host}") == 403
        assert viewer.request("GET", "/", Host=host).status == 403
    assert viewer.call("stats")["rewards"]["received"] == 0
    for host in (ours, "localhost:9", "[::1]:9"):  # a tunnel's near end may have any port
        assert post(Host=host, Origin=f"http://{host}") == 200
    assert viewer.call("stats")["rewards"]["received"] == 3


def test_bad_calls_are_told_their_cause(view, small):
    viewer = view("--from", small)
    for body in (b"[]", b"{", b'{"label": "\xff"}'):
        assert "JSON object" in viewer.call("reward", body, status=400)["error"]
    for body in (b"", b"no picture"):
        assert "not a JPEG, PNG" in viewer.call("picture", body)["error"]
    assert "error" in viewer.call("picture", SEVEN[:100])
    assert "1 to 63 bytes" in viewer.teach(SEVEN, "x" * 64)["error"]
    for path, limit in (("/api/picture", 1 << 26), ("/api/reward", 16384)):
        response = viewer.request("POST", path, Origin=viewer.url, Content_Length=limit + 1)
        assert response.status == 413 and str(limit) in response.body.decode()
    chunked = viewer.request("POST", "/api/stats", Origin=viewer.url, Transfer_Encoding="chunked")
    assert chunked.status == 411
    assert viewer.teach(SEVEN, "x" * 63)["status"] == "learned"


@pytest.mark.one_thread
def test_it_makes_the_frames_that_read_makes(view):
    viewer = view()
    a_frame = printed("5", (28, 28), 24).point(lambda grey: 225 - grey)
    for file, digits in [
        (encoded(printed("4 0 7")), 3),
        (sideways(printed("2 6")), 2),
        (encoded(printed("8 3", (5000, 3600), 500), "PPM"), 2),
        (encoded(printed("3", (40, 50), 40), "BMP"), 1),
        (encoded(a_frame), 1),
    ]:
        wanted, frames = read_by_command(file)
        answers = viewer.call("picture", file)["answers"]
        assert len(answers) == digits
        assert np.array_equal(frames_of(answers), frames)
        assert [a["answer"] for a in answers] == [a["answer"] for a in wanted]


def test_what_is_taught_is_saved_without_being_asked(view, small):
    idle = view("--from", small)
    idle.read(SEVEN)
    idle.program.stop()
    assert not list(Path().glob("*.kenyon"))
    viewer = view("--from", small, "--checkpoint", 0)
    viewer.teach(SEVEN, "seven")
    viewer.program.process.send_signal(signal.SIGINT)
    viewer.program.end()
    (saved,) = Path().glob("taught-*.kenyon")
    assert f"saved 1 reward in {saved}" in viewer.program.err
    assert "seven" in view("--model", saved).call("hello")["classes"]


def test_a_checkpoint_outlives_a_kill_and_frames_alone_cause_none(view, small):
    idle, viewer = (view("--from", small, "--model", name, "--checkpoint", 1) for name in "ab")
    idle.read(SEVEN)
    for count, name in enumerate(("one", "two"), 1):
        viewer.call("reward", id=viewer.read(SEVEN)["id"], label=name)
        eventually(lambda: viewer.call("stats")["unsaved"] == 0)
        assert viewer.call("stats")["checkpoints"] == count
    viewer.program.kill()
    assert view("--model", "b").call("hello")["classes"][10:] == ["one", "two"]
    assert not Path("a").exists()


def test_a_models_name_need_not_be_utf8(view, small):
    viewer = view("--from", small, "--model", b"caf\xe9", "--quiet")
    assert viewer.call("about") == {"server": None, "model": "caf?"}
    viewer.call("save")
    assert os.path.exists(b"caf\xe9")


def test_a_recorded_session_replays(view, small):
    viewer = view("--from", small, "--model", "m", "--record", "run.lz4")
    for number in range(3):
        assert viewer.teach(drawing("cross", number), "cross")["rehearsed"] > 0
    ended = viewer.program.stop()
    again = summarize("learn", "run.lz4", "--from", "run.lz4.start", "--model", "again")
    assert again["model_hash"] == ended["model_hash"]


def test_it_attaches_with_keys_and_outlives_a_restart(rig, view, small):
    kenyon("keygen", "server", "us")
    keys = "--key", "server.key_secret", "--allow", "us.key"
    viewer = view(
        "--connect", "ipc://socket", "--key", "us.key_secret", "--server-key", "server.key"
    )
    assert "no server" in viewer.call("stats", status=503)["error"]

    def is_up():
        return viewer.request("POST", "/api/hello", "{}", Origin=viewer.url).status == 200

    server = rig.serve("--from", small, "--model", "m", *keys, listen="ipc://socket")
    eventually(is_up)
    answer = viewer.read(SEVEN)
    server.stop()
    assert not is_up()
    rig.serve("--model", "m", "--exact", *keys, listen="ipc://socket")
    eventually(is_up)
    assert viewer.call("reward", id=answer["id"], reward=1)["status"] == "unknown"
    assert "only be watched" in viewer.call("picture", SEVEN, status=409)["error"]
    viewer.program.stop()


def test_misuse_and_failures(view, small):
    port = view("--from", small).port
    for arguments, status, cause in [
        (("photo.jpg",), 2, "takes no source"),
        (("--connect", "ipc://socket", "--model", "m"), 2, "are the server's"),
        (("--key", "k"), 2, "need --connect"),
        (("--from", "bundled", "--model", small), 2, "would replace"),
        (("--model", "nowhere/m"), 1, "nowhere/m"),
        (("--from", small, "--port", port), 1, f"port {port}: Address already in use"),
    ]:
        assert cause in kenyon("view", *arguments, status=status).err


def test_the_library_does_not_need_the_http_server(has_page):
    def needs(path):
        return subprocess.run(["readelf", "-d", path], capture_output=True, check=True).stdout

    assert b"microhttpd" in needs(PROGRAM)
    assert b"microhttpd" not in needs(PROGRAM.with_name("libkenyon.so"))


@pytest.mark.slow
@pytest.mark.parametrize("names", [*([name] for name in UNSEEN), list(UNSEEN)], ids="+".join)
def test_ten_drawings_teach_a_symbol_and_spare_the_digits(view, mnist, names):
    viewer = view("--model", "m")
    for name in names:
        for number in range(10):
            viewer.teach(drawing(name, number), name)
    right = {
        name: sum(viewer.read(drawing(name, 100 + i))["answer"] == name for i in range(50))
        for name in names
    }
    viewer.program.stop()
    accuracy = summarize("read", *mnist, "--model", "m", "--format", "none")["accuracy"]
    print(f"\nof 50 new drawings {right}; MNIST {accuracy:.2%}")
    assert min(right.values()) >= 40
    assert accuracy > 0.9953 - 0.01  # the bundled model's, which test_real_digits.py checks

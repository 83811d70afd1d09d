"""Sources are read one after another, so a live one keeps the rest waiting."""

from pathlib import Path

from driver import interrupt, kenyon, read_until
from papers import encoded, paper
from videos import MOVING, mjpeg, needs_module, server, y4m


@needs_module
def test_a_source_behind_a_live_one_is_named(start):
    Path("later.png").write_bytes(encoded(paper("7")))
    with server(mjpeg("20", 25, then_hang=True)) as address:
        process = start("read", f"http://me:secret@{address}/", "later.png")
        told = read_until(process.stderr, b"later.png will not be read").decode()
        read_until(process.stdout, b"\t20\n")
        interrupt(process)
    assert "is live" in told and "secret" not in told


@needs_module
def test_a_paced_file_has_an_end():
    Path("clip").write_bytes(y4m(MOVING[:2]))
    assert "will not be read" not in kenyon("read", "clip", "clip", "--pace").err

"""A server that is killed loses no reward, and a restart cuts no recording."""

import shutil
import socket
import struct
from pathlib import Path

import lz4.frame
import pytest

from driver import SMALL, kenyon, shapes, summarize
from rig import eventually

FRAMES, LABELS = shapes(200, seed=5)
FRAMES = FRAMES.astype("uint8")
JOURNAL = Path("model.kenyon.journal")
MODES = {
    "live": (),
    "exact": ("--lag", 16),
    "exact without lag": ("--lag", 0),
}


def teach(client, first=0, count=60):
    """Every kind of verdict, and a new class."""
    for index in range(first, first + count):
        (answer,) = client.show(FRAMES[index])
        told = [{"reward": 0}, {"reward": 1}, {"label": str(LABELS[index])}, {"label": "new"}]
        assert client.reward(answer, **told[index % 4 if index > 10 else 0]) == "learned"


def state(model="model.kenyon"):
    """The sequence that a copy of the model goes on from, and its hash a frame later."""
    Path("further").unlink(missing_ok=True)
    summary = summarize("learn", "pen", "--frames", 1, "--from", model, "--model", "further")
    return summary["model_sequence"] - 1, summary["model_hash"]


def sequence_on_disk(model="model.kenyon"):
    """What a crash at this moment would leave. A copy can be torn between two checkpoints."""
    shutil.rmtree("copy", ignore_errors=True)
    Path("copy").mkdir()
    try:
        shutil.copy(model, "copy/m")
        shutil.copytree(f"{model}.journal", "copy/m.journal")
    except OSError:
        return 0
    return state(model="copy/m")[0]


def kill_at(server, sequence, model="model.kenyon"):
    eventually(lambda: sequence_on_disk(model) >= sequence)
    server.kill()


def unpacked(path):
    return lz4.frame.LZ4FrameDecompressor().decompress(path.read_bytes(), max_length=1 << 25)


def lessons_in(folder):
    """In bytes."""
    return sum(len(unpacked(path)) - 64 for path in folder.iterdir())


@pytest.mark.parametrize("net", ["local", "paper", "edge"])
@pytest.mark.parametrize("mode", MODES)
def test_a_restart_has_the_bits_of_a_server_that_was_stopped(rig, mode, net):
    options = ("--net", net, *SMALL, "--checkpoint", 0, *MODES[mode])
    stopped = rig.serve("--model", "stopped", *options)
    teach(rig.client(stopped))
    stopped.stop()
    assert not Path("stopped.journal").exists()

    killed = rig.serve("--model", "model.kenyon", *options)
    client = rig.client(killed)
    client.ask("ping")
    saved = Path("model.kenyon").read_bytes()
    teach(client)
    kill_at(killed, 60)
    assert Path("model.kenyon").read_bytes() == saved
    again = rig.serve("--model", "model.kenyon", *options)
    assert "replayed 60 lessons" in again.err
    assert Path("model.kenyon").read_bytes() == Path("stopped").read_bytes()
    again.stop()
    assert not list(Path().glob("*.journal*"))


def test_rehearsals_and_the_lessons_after_a_checkpoint_are_replayed(rig, model):
    server = rig.serve("--model", model, "--record", "run")
    client = rig.client(server)
    teach(client)
    eventually(lambda: lessons_in(JOURNAL) > 0)
    client.ask("save")
    assert lessons_in(JOURNAL) == 0
    (answer,) = client.show(FRAMES[100])
    client.ask("reward", id=answer["id"], label="other", rehearse=True)
    teach(client, 120, 20)

    def recorded():
        Path("again").unlink(missing_ok=True)
        summary = summarize("learn", "run", "--model", "again")
        return summary["replayed_rewards"] == 81 and state(model="again")

    expected = eventually(recorded)
    assert expected[0] > 3000 + 500
    kill_at(server, expected[0])
    assert state() == expected


def test_a_crash_between_a_save_and_its_trim_teaches_nothing_twice(rig, server):
    client = rig.client(server)
    teach(client)
    eventually(lambda: sequence_on_disk() == 3060)
    shutil.copytree(JOURNAL, "earlier")
    shutil.copy("model.kenyon", "earlier.kenyon")
    client.ask("save")
    teach(client, 60, 5)
    kill_at(server, 3065)
    expected = state()
    shutil.copytree("earlier", JOURNAL, dirs_exist_ok=True)
    assert state() == expected and expected[0] == 3065
    shutil.copy("earlier.kenyon", "model.kenyon")  # and one before the save
    assert state() == expected


def test_readers_are_told_once_the_server_is_gone_and_learn_saves_the_lessons(rig, server):
    reading = ("read", "pen", "--frames", 1, "--model", "model.kenyon")
    teach(rig.client(server))
    eventually(lambda: sequence_on_disk() == 3060)
    assert state()[0] == 3000 and "journal" not in kenyon(*reading).err
    server.kill()
    saved = Path("model.kenyon").read_bytes()
    for line in (reading, ("info", "model.kenyon")):
        assert "unsaved lessons in the journal model.kenyon.journal" in kenyon(*line).err
    assert state()[0] == 3060
    assert Path("model.kenyon").read_bytes() == saved and JOURNAL.exists()
    kenyon("learn", "pen", "--frames", 1, "--model", "model.kenyon")
    assert Path("model.kenyon").read_bytes() == Path("further").read_bytes()
    assert not JOURNAL.exists()


@pytest.mark.parametrize("mode", ["live", "exact"])
def test_a_flood_of_rewards_keeps_the_journal_small_and_is_not_lost(rig, model, lesson, mode):
    server = rig.serve("--model", model, "--checkpoint", 3600, *MODES[mode])
    router, client = ("--connect", server.endpoint), rig.client(server)
    rig.start("judge", *router, "--labels", lesson[1])
    eventually(lambda: client.ask("stats")["judges"])
    rig.start("send", lesson[0], *router, "--passes", 15).end()
    eventually(lambda: client.ask("stats")["rewards"]["learned"] == 45000)
    kill_at(server, 48000)
    assert lessons_in(JOURNAL) < 45000 * 224 / 2
    assert state()[0] == 48000


def test_a_model_that_has_no_file_yet_gets_one_with_the_first_reward(rig, lesson):
    learner = rig.start("learn", lesson[0], *SMALL, "--model", "m", "--listen", 0, "--lag", 8)
    rig.start("judge", "--connect", learner.endpoint, "--labels", lesson[1], "--frames", 70).end()
    kill_at(learner, 70, "m")
    assert state(model="m")[0] == 70


def test_a_journal_that_cannot_be_written_gives_way_to_checkpoints(rig, model):
    JOURNAL.write_text("a note of the user's")
    server = rig.serve("--model", model, "--checkpoint", 0)
    teach(rig.client(server))
    server.said("the journal cannot be written")
    eventually(lambda: state()[0] == 3060)
    server.stop()
    assert JOURNAL.read_text() == "a note of the user's"


def test_without_a_journal_nothing_is_written(rig, model):
    server = rig.serve("--model", model, "--no-journal")
    teach(rig.client(server))
    server.kill()
    assert not JOURNAL.exists() and state()[0] == 3000


@pytest.mark.parametrize("change", ["removed", "replaced"])
def test_the_journal_of_another_model_is_kept_and_not_replayed(rig, change):
    options = ("--model", "model.kenyon", *SMALL)
    server = rig.serve(*options)
    teach(rig.client(server))
    kill_at(server, 60)
    size = lessons_in(JOURNAL)
    Path("model.kenyon").unlink()
    if change == "replaced":
        kenyon("learn", "pen", "--frames", 5, *options)
    again = rig.serve(*options)
    assert "is kept as model.kenyon.journal.1" in again.err
    assert again.stop()["model_sequence"] == {"removed": 0, "replaced": 5}[change]
    assert lessons_in(Path(f"{JOURNAL}.1")) == size


@pytest.mark.parametrize("tail", [b"\x40\x00", bytes(4096), b"\xff" * 99], ids=len)
def test_a_tail_that_a_power_cut_tore_costs_no_earlier_lesson(rig, server, tail):
    teach(rig.client(server))
    kill_at(server, 3060)
    with (JOURNAL / "1.lz4").open("ab") as file:
        file.write(tail)
    again = rig.serve("--model", "model.kenyon")
    assert ("is damaged after byte" in again.err) == (len(tail) > 2)
    assert again.stop()["model_sequence"] == 3060


@pytest.mark.parametrize("up, down", [(10, -1), (-2, 0), (3, 3)])
def test_a_lesson_of_no_class_is_refused(rig, server, up, down):
    teach(rig.client(server), count=1)
    kill_at(server, 3001)
    content = unpacked(JOURNAL / "1.lz4")
    changed = content[:65] + struct.pack("<hh", up, down) + content[69:]
    (JOURNAL / "1.lz4").write_bytes(lz4.frame.compress(changed))
    assert "no run could have taught" in rig.serve("--model", "model.kenyon").err


def test_the_journal_is_as_private_as_the_model(rig, model):
    model.chmod(0o600)
    rig.client(rig.serve("--model", model)).ask("ping")
    assert JOURNAL.stat().st_mode & 0o777 == 0o700


def test_a_restart_keeps_the_earlier_recording_and_its_start(rig, model):
    hashes = []
    for run in range(3):
        server = rig.serve("--model", model, "--record", "run")
        assert (f"the earlier run is kept as run.{run}" in server.err) == (run > 0)
        teach(rig.client(server), 20 * run, 20)
        hashes.append(server.stop()["model_hash"])
    for name, expected in zip(("run.1", "run.2", "run"), hashes, strict=True):
        assert summarize("learn", name, "--model", f"{name}.again")["model_hash"] == expected

    before = {path: path.read_bytes() for path in Path().glob("run*")}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        kenyon("serve", "--model", model, "--record", "run", "--listen", port, status=1)
    assert {path: path.read_bytes() for path in Path().glob("run*")} == before


@pytest.mark.parametrize(
    "line",
    [
        ("record", "pen", "--output", "run"),
        ("read", "pen", "--record", "run"),
        ("learn", "pen", *SMALL, "--model", "m", "--record", "run"),
    ],
    ids=lambda line: line[0],
)
def test_no_command_cuts_a_recording(line):
    kenyon("learn", "pen", "--frames", 30, *SMALL, "--model", "first", "--record", "run")
    earlier = Path("run").read_bytes(), Path("run.start").read_bytes()
    assert "the earlier run is kept as run.1" in kenyon(*line, "--frames", 5).err
    assert (Path("run.1").read_bytes(), Path("run.1.start").read_bytes()) == earlier

import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import driver
import kenyon
from kenyon import Outcome
from papers import paper


@pytest.fixture
def server(rig, model):
    return rig.serve("--model", "model.kenyon")


@pytest.mark.parametrize("options", [{}, {"raw": True, "lz4": True}])
def test_a_client_gets_the_models_answers(options, rig, model, frames):
    server = rig.serve("--model", "model.kenyon", "--read-only")
    many = np.tile(frames, (13, 1, 1))[::-1]
    with kenyon.Client(server.endpoint, **options) as client:
        theirs, ours = client.answer(many), model.answer(many)
        assert np.array_equal(
            theirs.records[["tag", "confidence"]], ours.records[["tag", "confidence"]]
        )
        assert np.array_equal(theirs.names, ours.names)
        assert client.read(paper("12")).text == model.read(paper("12")).text
        assert client.predict([]).shape == (0,)
        with pytest.raises(ValueError, match="read-only"):
            client.reward(theirs, True)
        with pytest.raises(ValueError, match="a tag must be from 0"):
            client.answer(frames[0], tags=[-1])
        assert client.ask("stats")["frames"] == len(many) + 2
    with pytest.raises(kenyon.ClosedError):
        client.predict(frames)


@pytest.mark.filterwarnings("ignore:all 300 verdicts")
def test_rewards_teach_a_server_what_they_teach_a_learner(server, model, frames, labels):
    client, before = kenyon.Client(server.endpoint), model.hash
    for peer in (client, model.live()):
        answers = peer.answer(frames)
        assert not peer.reward(answers[:700], answers[:700].match(labels[:700])).any()
        assert not peer.reward(answers[700:], labels=[None, *labels[:799]]).any()
        assert peer.reward(answers[0], True) == [Outcome.DUPLICATE]
    assert client.ask("save")["model_hash"] == model.hash != before


def test_a_judge_teaches_what_the_labels_would(rig, frames, labels):
    images, _, truth = driver.write_set("a", frames, labels)
    theirs = driver.summarize("learn", images, "--labels", truth, *driver.SMALL, "--model", "a")
    learner = rig.start("learn", images, *driver.SMALL, "--model", "b", "--listen", 0)
    with kenyon.Judge(learner.endpoint, credit=100) as judge:
        for answers in judge:
            assert not judge.reward(answers, answers.match(labels[answers.tags])).any()
    assert learner.end()["model_hash"] == theirs["model_hash"]


def test_a_judge_sees_frames_and_tags_and_closing_ends_its_loop(server, frames):
    client, judge = (
        kenyon.Client(server.endpoint, raw=True),
        kenyon.Judge(server.endpoint, frames=True),
    )
    assert judge.receive(0.01) is None
    client.answer(frames[0], tags=[2**63 + 1])
    seen = next(judge)
    assert seen.tags == [2**63 + 1] and np.array_equal(seen.frames, frames[:1])
    assert judge.reward(seen, labels="ж") == [Outcome.LEARNED]
    assert client.ask("hello")["classes"][-1] == "ж"
    threading.Timer(0.1, judge.close).start()
    assert next(judge, None) is None


def test_both_outlive_a_restart(rig, server, frames):
    client, judge = kenyon.Client(server.endpoint), kenyon.Judge(server.endpoint)
    old = client.answer(frames[0])
    assert len(next(judge)) == 1
    server.kill()
    rig.serve("--model", "model.kenyon", listen=server.endpoint)
    new = client.answer(frames[0])
    assert new.sequence == old.sequence
    assert client.reward(old, True) == [Outcome.UNKNOWN]
    assert judge.reward(next(judge), True) == [Outcome.LEARNED]


def test_a_late_reply_is_not_taken_for_the_next(server, frames, labels):
    client = kenyon.Client(server.endpoint)
    usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
    for request in (lambda: client.answer(frames[:5]), lambda: client.ask("ping")):
        server.process.send_signal(signal.SIGSTOP)
        os.waitpid(server.process.pid, os.WUNTRACED)
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            request()
        server.process.send_signal(signal.SIGCONT)
        assert client.answer(frames[5:7]).match(labels[5:7]).all()
    signal.signal(signal.SIGALRM, usual)


def test_threads_share_a_client(server, frames, labels):
    client = kenyon.Client(server.endpoint)
    with ThreadPoolExecutor(4) as pool:
        assert min(pool.map(lambda n: client.score(frames[n::9], labels[n::9]), range(9))) > 0.9


def test_silence_and_bad_endpoints_are_named():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(TimeoutError, match=r"no server answered within 0\.1 s"):
            kenyon.Client(ours.getsockname()[1], timeout=0.1)
    with pytest.raises(ValueError, match="not an endpoint"):
        kenyon.Client("not an endpoint")


def test_keys_let_in_only_those_who_have_them(rig, model, frames):
    for name in ("server", "us"):
        driver.kenyon("keygen", name)
    server = rig.serve("--model", "model.kenyon", "--key", "server.key_secret", "--allow", "us.key")
    client = kenyon.Client(server.endpoint, key="us.key_secret", server_key="server.key")
    assert len(client.predict(frames[:3])) == 3
    with pytest.raises(kenyon.UnavailableError, match="requires keys"):
        kenyon.Client(server.endpoint)

"""Threads, fork, Ctrl-C, closing and garbage collection."""

import gc
import os
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

import driver
import kenyon
from python_rig import script
from rig import eventually


def threads():
    return len(os.listdir("/proc/self/task"))


def test_threads_share_a_model(model, frames, labels):
    alone = model.copy()

    def work(turn):
        if turn % 2:
            return model.partial_fit(frames, labels).match(labels).mean()
        return model.score(frames, labels)

    with ThreadPoolExecutor(4) as pool:
        assert min(pool.map(work, range(12))) > 0.95
    for _ in range(6):
        alone.partial_fit(frames, labels)
    assert model.to_bytes() == alone.to_bytes()


@pytest.fixture
def model(model):
    """Its buffers hold only a part of `frames`, so that a call always has a middle."""
    return kenyon.Model.from_bytes(model.to_bytes(), batch=256)


@contextmanager
def amid_the_work(monkeypatch, act):
    """Acts when frames are in flight, as a signal's handler would: between two calls to C."""
    call = kenyon._pipeline.call

    def watched(name, *arguments):
        status = call(name, *arguments)
        if name == "kn_run_frames" and status == kenyon._abi.KN_AGAIN and not acted:
            acted.append(True)
            act()
        return status

    acted = []
    with monkeypatch.context() as patch:
        patch.setattr("kenyon._pipeline.SLICE_MS", 0)
        patch.setattr("kenyon._pipeline.call", watched)
        yield
    assert acted


def ctrl_c():
    signal.default_int_handler(signal.SIGINT, None)


def test_ctrl_c_leaves_the_model_as_it_was(model, taught, frames, labels, monkeypatch):
    other = model.copy()
    with amid_the_work(monkeypatch, ctrl_c), pytest.raises(KeyboardInterrupt):
        model.partial_fit(frames, ["new"] * len(frames))
    assert model.to_bytes() == taught
    for each in (model, other):
        each.partial_fit(frames, labels[::-1])
    assert model.to_bytes() == other.to_bytes()


def test_a_learner_goes_on_after_ctrl_c(model, frames, labels, monkeypatch):
    with model.live() as learner:
        before = learner.answer(frames[:3])
        with amid_the_work(monkeypatch, ctrl_c), pytest.raises(KeyboardInterrupt):
            learner.answer(frames)
        assert not learner.reward(before, True).any()
        assert learner.score(frames[::-1], labels[::-1]) > 0.95


def test_closing_amid_a_call_lets_it_finish(model, frames, labels, monkeypatch):
    with amid_the_work(monkeypatch, lambda: (model.close(), gc.collect())):
        assert model.score(frames, labels) > 0.95


def test_a_signal_handler_that_uses_the_model_gets_an_error(model, frames, monkeypatch):
    with amid_the_work(monkeypatch, model.to_bytes), pytest.raises(kenyon.Error, match="in use"):
        model.predict(frames)


def test_a_real_ctrl_c_ends_a_long_call():
    done = script("""
        import os, signal, sys, threading, time, numpy as np, kenyon
        signal.signal(signal.SIGINT, signal.default_int_handler)
        model = kenyon.load(backend="scalar", batch=8)
        long = np.zeros((1_000_000, 784), np.uint8)
        def interrupt():
            main = threading.main_thread().ident
            while "run" not in (sys._current_frames()[main].f_back or sys._getframe()).f_locals:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)
        threading.Thread(target=interrupt).start()
        try:
            model.predict(long)
        except KeyboardInterrupt:
            print(len(model.predict(long[:2])))
    """)
    assert done.stdout == "2\n"


def test_ctrl_c_gets_through_a_silent_pipe_and_loses_no_frame(frames):
    reader, writer = os.pipe()
    data = driver.idx(frames[:2])
    os.write(writer, data[:-784])
    source = kenyon.Source(f"/dev/fd/{reader}")
    assert len(next(source)) == 1
    usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        next(source)
    signal.signal(signal.SIGALRM, usual)
    os.write(writer, data[-784:])
    assert np.array_equal(next(source).frames, frames[1:2])
    os.close(writer)
    os.close(reader)


def test_use_after_close_is_an_error(model, frames):
    learner, source = model.live(), kenyon.Source("pen")
    answers = learner.answer(frames[:2])
    for thing in (source, model, learner) * 2:
        thing.close()
    uses = [model.live, model.to_bytes, lambda: model.predict(frames), lambda: list(source)]
    for use in [*uses, lambda: learner.reward(answers, True), lambda: pickle.dumps(model)]:
        with pytest.raises(kenyon.ClosedError, match="closed"):
            use()
    assert len(answers.names) == 2 and "closed" in repr(model)
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(source)


def test_garbage_collection_frees_threads_in_any_order(taught, frames):
    gc.collect()
    before = threads()
    learner = kenyon.Model.from_bytes(taught, schedule="queue", threads=8).live()
    cycle = [learner, learner.model, learner.stream("pen", batch=2)]
    cycle.append(cycle)
    del learner
    gc.collect()
    assert len(next(cycle[2])[1]) == 2 and threads() > before
    del cycle
    gc.collect()
    eventually(lambda: threads() <= before)


def test_a_program_ends_quietly_with_everything_open_and_busy(model):
    done = script("""
        import threading, kenyon
        model = kenyon.load("model.kenyon")
        learner, started = model.copy().live(), threading.Event()
        def work():
            for _ in model.stream("pen", batch=500):
                started.set()
        threading.Thread(target=work, daemon=True).start()
        started.wait()
    """)
    assert done.stderr == ""


@pytest.mark.parametrize("schedule", ["auto", "lockstep"])
def test_a_child_uses_the_model_that_a_thread_was_using_at_the_fork(schedule, model):
    done = script(f"""
        import os, signal, threading, kenyon
        model = kenyon.load("model.kenyon", schedule="{schedule}", threads=2)
        source, learner = kenyon.Source("pen", batch=2000), model.copy().live()
        frames = next(source).frames
        wanted = model.predict(frames).tolist()
        def work():
            while True:
                model.predict(frames)
        threading.Thread(target=work, daemon=True).start()
        for _ in range(3):
            if os.fork():
                print(os.wait()[1], model.predict(frames).tolist() == wanted, flush=True)
                continue
            signal.alarm(100)
            assert model.predict(frames).tolist() == wanted
            assert learner.model.predict(frames).tolist() == wanted
            for use in (source.__next__, lambda: learner.predict(frames)):
                try:
                    use()
                    os._exit(3)
                except kenyon.ClosedError as error:
                    assert "fork" in str(error)
            source.close(), learner.close(), model.close()
            raise SystemExit
    """)
    assert done.stdout == "0 True\n" * 3, done.stderr

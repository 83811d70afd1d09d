"""Fixtures for the tests of a site, and of its page."""

import contextlib

import pytest

from driver import kenyon
from sites import Broker, Camera, Site, jpeg, write_config
from videos import MODULE


@pytest.fixture
def site(rig, has_page):
    """Starts a server on site.yaml, which it writes first if it is given cameras."""

    def start(cameras=None, *arguments, **more):
        if cameras:
            write_config(cameras, **more)
        return Site(rig, *arguments)

    return start


@pytest.fixture
def camera():
    if not MODULE.exists():
        pytest.skip("built without FFmpeg")
    with contextlib.ExitStack() as stack:

        def start(text):
            started = Camera(jpeg(text))
            stack.callback(started.stop)
            return started

        yield start


@pytest.fixture
def broker():
    write_config({"any": {"source": "sender"}}, mqtt={"host": "127.0.0.1"}, model="/dev/null/m")
    if "this build has no MQTT" in kenyon("serve", "--config", "site.yaml", status=1).err:
        pytest.skip("this build has no MQTT")
    with contextlib.ExitStack() as stack:

        def start(*settings, **more):
            started = Broker(*settings, **more)
            stack.callback(started.stop)
            return started

        yield start

"""Idle connections to the page."""

import contextlib
import http.client
import json
import resource
import socket

from driver import PATIENCE
from papers import encoded
from rig import eventually
from viewer import printed


def test_idle_connections_leave_descriptors_for_saves(view, small):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (96, 96))

    viewer = view("--from", small, "--model", "m", preexec_fn=limit_files)
    viewer.teach(encoded(printed("7")), "7")
    kept = http.client.HTTPConnection("127.0.0.1", viewer.port, timeout=PATIENCE)

    def call(name):
        kept.request("POST", f"/api/{name}", "{}", {"Origin": viewer.url})
        return json.loads(kept.getresponse().read())

    with contextlib.closing(kept), contextlib.ExitStack() as stack:
        assert call("stats")["refused_connections"] == 0
        for _ in range(120):
            stack.enter_context(socket.create_connection(("127.0.0.1", viewer.port)))
        eventually(lambda: call("stats")["refused_connections"] > 40)
        assert call("save")["status"] == "saved"

    def is_served():
        with contextlib.suppress(ConnectionError):
            return viewer.call("about")

    eventually(is_served)

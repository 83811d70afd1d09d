"""The systemd unit's settings, applied by hand to a server as systemd.exec(5) describes them."""

import os
import re
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from driver import PATIENCE, SMALL, command, kenyon

TEXT = (Path(__file__).parents[2] / "packaging/kenyon.service").read_text()
UNIT = dict(re.findall(r"^(\w+)=(.*)", TEXT, re.MULTILINE))


@pytest.fixture
def model():
    kenyon("learn", "pen", "--frames", 10, *SMALL, "--model", "digits.kenyon")
    return "digits.kenyon"


def test_the_key_is_a_credential_and_the_socket_is_open_to_the_group(rig, model):
    name, source = UNIT["LoadCredential"].split(":")
    assert UNIT["SetCredential"].startswith(f"{name}:")
    kenyon("keygen", Path(source).stem, "camera")
    Path("credentials").mkdir()
    key = Path(shutil.copy(Path(source).name, f"credentials/{name}"))
    key.chmod(0o400)
    Path(UNIT["RuntimeDirectory"]).mkdir()
    socket = Path(UNIT["RuntimeDirectory"], "socket")
    options = ("--model", model, "--key", key, "--allow", "camera.key")
    server = rig.start(
        "serve", *options, "--listen", f"ipc://{socket}", umask=int(UNIT["UMask"], 8)
    )
    keys = ("--key", "camera.key_secret", "--server-key", "server.key")
    kenyon("send", "pen", "--frames", 5, "--connect", server.endpoint, *keys)
    assert socket.stat().st_mode & (stat.S_IWGRP | stat.S_IWOTH) == stat.S_IWGRP


def test_cameras_are_in_reach():
    assert "video" in UNIT["SupplementaryGroups"].split()
    assert not {"PrivateDevices", "DevicePolicy", "DeviceAllow"} & UNIT.keys()


def test_a_key_that_cannot_be_read_points_to_the_credentials(model):
    kenyon("keygen", "server")
    Path("server.key_secret").chmod(0)
    # Root may read any file, unless it gives that right up.
    limited = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    keys = ("--key", "server.key_secret", "--allow", "server.key")
    done = subprocess.run(
        [*limited, *command("serve", "--model", model, "--listen", 0, *keys)],
        env=os.environ | {"CREDENTIALS_DIRECTORY": "/run/credentials/kenyon.service"},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 1
    assert "LoadCredential= puts in /run/credentials/kenyon.service" in done.stderr

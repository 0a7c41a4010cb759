import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from cluster_runner import sandbox
from cluster_runner.sandbox import Mount, Sandbox

pytestmark = pytest.mark.usefixtures("bubblewrap")


def inside(command, *mounts, **options):
    line = Sandbox(mounts, **options).wrap(["bash", "-c", command], Path("/"))
    return subprocess.run(line, env={"PATH": os.defpath}, capture_output=True, text=True)


def test_only_writable_mounts_take_writes_and_later_mounts_cover_earlier_ones(tmp_path):
    (tmp_path / "protected").mkdir()
    mounts = Mount(tmp_path, Path("/tree"), writable=True), Mount(tmp_path / "protected", Path("/tree/protected"))

    reply = inside("touch /tree/new /tree/protected/new /usr/new /new", *mounts)

    assert list(tmp_path.rglob("new")) == [tmp_path / "new"]
    assert reply.stderr.count("Read-only") == 3


def test_what_is_not_mounted_is_not_there(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "other").mkdir()
    paths = [tmp_path / "mine", tmp_path / "other", Path.home(), "/run", "/etc/shadow", "/etc/ssl/private"]

    reply = inside(f"ls -d {' '.join(map(str, paths))}", Mount(tmp_path / "mine"), network=True, gpus=True)

    assert reply.stdout.split() == [str(tmp_path / "mine")]


def test_temporary_folders_are_private(tmp_path):
    name = f"{tmp_path.parent.name}-{os.getpid()}"

    assert inside(f"touch /tmp/{name} /dev/shm/{name}").returncode == 0
    assert not Path("/tmp", name).exists()
    assert not Path("/dev/shm", name).exists()


def test_it_has_no_capabilities_and_sees_no_other_process():
    assert inside("grep CapEff /proc/self/status").stdout.split() == ["CapEff:", "0" * 16]
    assert inside("echo /proc/[0-9]*").stdout.split() == ["/proc/1", "/proc/2"]


@pytest.mark.parametrize("network", [False, True])
def test_the_network_is_there_only_when_asked_for(network):
    with socket.create_server(("127.0.0.1", 0)) as server:
        reply = inside(f"echo >/dev/tcp/localhost/{server.getsockname()[1]}", network=network)

    assert (reply.returncode == 0) == network


def test_a_machine_without_bubblewrap_has_no_sandbox():
    ask = [sys.executable, "-c", "from cluster_runner import sandbox; print(sandbox.available())"]

    assert sandbox.available()
    assert subprocess.check_output(ask, env={"PATH": "/nowhere"}, text=True) == "False\n"

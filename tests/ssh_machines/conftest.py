"""Machines made from the image that `twinbench build machine` exports."""

import contextlib

import pytest

from tests.appliance.machine import make_key
from tests.guests.conftest import Twinbench
from tests.ssh_machines.servers import switch_on


@pytest.fixture
def twinbench(tmp_path):
    command = Twinbench(tmp_path)
    yield command
    for run in command.json("runs")["runs"]:
        if run["state"] in ("running", "paused"):
            command("stop", run["run"])


@pytest.fixture(scope="session")
def key(tmp_path_factory):
    make_key(folder := tmp_path_factory.mktemp("images"))
    return folder / "key"


@pytest.fixture(scope="session")
def export(key):
    def export(kind):
        file = key.with_name(f"twinbench-machine.{kind}")
        if not file.exists():
            Twinbench(key.parent).json("build", "machine", "--format", kind, "--ssh-key", "key.pub")
        return file

    return export


@pytest.fixture(scope="session")
def installed(export, key):
    """A disk that has had its first boot."""
    with switch_on(key.with_name("first"), export("qcow2"), key) as server:
        server.wait_until_up()
        server.power_off()
    return server.work / "disk.qcow2"


@pytest.fixture
def start(installed, key, tmp_path):
    """Switches a server on, until the end of the test."""
    with contextlib.ExitStack() as stack:

        def start(name, *more, **options):
            return stack.enter_context(switch_on(tmp_path / name, installed, key, *more, **options))

        yield start

"""Servers' disks: the image that `twinbench build machine` exports, and one that boots sooner."""

import contextlib
from pathlib import Path

import pytest

from tests.appliance.machine import make_key
from tests.guests.conftest import Twinbench
from tests.ssh_machines.servers import switch_on
from twinbench.build.definition import find_definition
from twinbench.build.image import build_image
from twinbench.process import run_program

LEAN = Path(__file__).with_name("lean")


@pytest.fixture
def twinbench(tmp_path):
    command = Twinbench(tmp_path)
    yield command
    command.stop_all()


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


@pytest.fixture(scope="session")
def image():
    return build_image(find_definition("base"), lambda _: None)


@pytest.fixture(scope="session")
def lean(image, key):
    """The guests' image has GRUB and sshd too."""
    disk = key.with_name("lean.raw")
    run_program(["qemu-img", "convert", "-O", "raw", image.disk, disk])
    steps = ["mkdir /root/.ssh", "rm /usr/sbin/init", "rm /usr/sbin/reboot"]
    steps += [f"write {file} /usr/sbin/{file.name}" for file in LEAN.iterdir()]
    steps += [f"write {key}.pub /root/.ssh/authorized_keys"]
    steps += [f"write {key} /etc/ssh/ssh_host_ed25519_key"]
    for step in steps:
        run_program(["debugfs", "-w", "-R", step, f"{disk}?offset={1 << 20}"])
    return disk


@pytest.fixture
def start(request, image, key, tmp_path):
    """Switches a server on, until the end of the test."""
    with contextlib.ExitStack() as stack:

        def start(name, *more, disk="lean", **options):
            file = request.getfixturevalue(disk)
            options["kind"] = file.suffix[1:]
            return stack.enter_context(
                switch_on(tmp_path / name, file, key, *more, image=image, **options)
            )

        yield start

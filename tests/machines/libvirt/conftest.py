import contextlib
from types import SimpleNamespace

import libvirt
import pytest

from tests.support.runs import make_host
from twinbench.build.boot_files import BootFiles
from twinbench.machines.libvirt import guest
from twinbench.machines.libvirt.context import LabContext
from twinbench.machines.libvirt.lab import make_machine
from twinbench.machines.libvirt.links import bridge_link, udp_link
from twinbench.machines.set_up import Allocation
from twinbench.plan.model import Arm

INERT = dict.fromkeys(("pin", "set_paused"), lambda *_: None)


class PathsOnly:
    """A pool that makes nothing, and only says where a volume would be."""

    folder, relabels = "/pool", False

    def upload(self, _source, name, _on_sent=None, shared=False):
        return f"{self.folder}/{name}"

    def create_overlay(self, name, _backing_or_size, _kind=None):
        return f"{self.folder}/{name}"

    create_blank = create_overlay

    def delete(self, _name):
        pass


@pytest.fixture
def test_driver():
    """libvirt's own, which lives in this process and needs no daemon."""
    connection = libvirt.open("test:///default")
    yield connection
    connection.close()


@pytest.fixture
def started(tmp_path, monkeypatch):
    """Starts an arm's guest as far as libvirt's door. Returns it, and the machine it asks for."""
    (tmp_path / "vmlinux").touch()
    monkeypatch.setattr(
        guest, "Domain", lambda _, machine, *__: SimpleNamespace(machine=machine, **INERT)
    )

    monkeypatch.setattr(guest, "direct_device", lambda _: contextlib.nullcontext("/dev/loop7"))
    monkeypatch.setattr(guest, "count_free_bytes", lambda *_: 0)

    def started(bench=None, beside=(), disk=0, **fields):
        bench = make_host(**bench or {})
        arm = Arm(**{"name": "a", "virt": "kvm", "vcpus": 2, "memory": 1 << 30} | fields)
        image = SimpleNamespace(folder=tmp_path, digest="0" * 64)
        files = BootFiles(image, tmp_path, {"default": tmp_path}, {})
        context = LabContext(
            None, PathsOnly(), bench, "run", "tb-", (arm, *beside), files, lambda: None
        )
        network = SimpleNamespace(destroy=lambda: None)
        with bridge_link(SimpleNamespace(networkCreateXML=lambda _: network), "tb-0", 0) as bridge:
            card = (bridge if bench.link == "bridge" else udp_link(0)).arm
        allocation = Allocation("a", bench.placement.cpus_for(arm), (card,), disk)
        made = make_machine(context, arm, allocation)
        made.start()
        return made, made._domain.machine

    return started

import contextlib

import libvirt
import pytest

from twinbench.errors import HostError
from twinbench.machines.libvirt import backend


def test_a_libvirt_without_a_storage_driver_cannot_be_surveyed(monkeypatch):
    class Daemon:
        def numOfStoragePools(self):
            raise libvirt.libvirtError("this function is not supported by the connection driver")

    monkeypatch.setattr(backend, "connect", lambda _: contextlib.nullcontext(Daemon()))
    with pytest.raises(HostError, match="storage driver"):
        backend.LibvirtBackend("qemu:///system").survey()

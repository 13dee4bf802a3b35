"""The connection to libvirt, and its errors in the operator's terms."""

import contextlib
import functools
import grp
import os
import threading
from collections.abc import Iterator

import libvirt

from twinbench.errors import HostError, MachineError
from twinbench.host.facts import is_xen_dom0
from twinbench.machines.address import is_local, is_system
from twinbench.machines.libvirt.daemons import start_system_daemons, system_daemon_answers
from twinbench.machines.libvirt.remote import open_remote, refuse_lost

_STARTING = threading.Lock()


def default_uri() -> str:
    if is_xen_dom0():
        return "xen:///system"
    # Root has no session mode. Others gain bridges and vhost from the system daemon.
    if os.geteuid() == 0 or (_in_group("libvirt") and system_daemon_answers()):
        return "qemu:///system"
    return "qemu:///session"


@contextlib.contextmanager
def explained(doing: str, hint: str = "Run `twinbench doctor`.") -> Iterator[None]:
    try:
        yield
    except libvirt.libvirtError as error:
        raise HostError(f"libvirt could not {doing}: {error}", hint) from error


@contextlib.contextmanager
def connect(uri: str) -> Iterator[libvirt.virConnect]:
    with _STARTING:  # hosts are asked side by side
        _start_event_loop()
    if is_local(uri) and is_system(uri):
        start_system_daemons()
    with explained(f"connect to {uri}"):
        connection = libvirt.open(uri) if is_local(uri) else open_remote(uri)
    try:
        yield connection
    except (MachineError, HostError) as error:
        refuse_lost(connection, uri)
        if not is_local(uri):
            error.hint = error.hint and error.hint.replace("doctor`", f"doctor --connect {uri}`")
        raise
    finally:
        with contextlib.suppress(libvirt.libvirtError):
            connection.close()


@functools.cache
def _start_event_loop() -> None:
    """Streams deliver their bytes through it. It must exist before the first connection."""
    libvirt.registerErrorHandler(lambda *_: None, None)  # errors are raised; don't print them too
    libvirt.virEventRegisterDefaultImpl()

    def loop() -> None:
        while True:
            libvirt.virEventRunDefaultImpl()

    threading.Thread(target=loop, name="libvirt events", daemon=True).start()


def _in_group(name: str) -> bool:
    try:
        return grp.getgrnam(name).gr_gid in os.getgroups()
    except KeyError:
        return False

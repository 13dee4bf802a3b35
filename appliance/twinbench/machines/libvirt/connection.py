"""The connection to libvirt, and its errors in the operator's terms."""

import contextlib
import functools
import grp
import os
import re
import threading
import time
from collections.abc import Callable, Iterator

import libvirt

from twinbench.errors import HostError, MachineError
from twinbench.host.facts import is_xen_dom0
from twinbench.machines.address import is_local, is_system
from twinbench.machines.libvirt.daemons import start_system_daemons, system_daemon_answers
from twinbench.machines.libvirt.remote import open_remote, refuse_lost

_PATIENCE_SECONDS = 120
_POLL_SECONDS = 2.0
_STARTING = threading.Lock()
# One of the system's modular daemons. libvirt's error has no code of its own for that.
_ABSENT_DAEMON = re.compile(r"/run/libvirt/(virt[a-z]+d)-sock': (No such file|Connection refused)")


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
        if absent := _ABSENT_DAEMON.search(str(error)):
            hint = (
                f"Have root start it on that host: `systemctl enable --now {absent[1]}.socket`. "
                "Runs need virtstoraged and virtnetworkd beside virtqemud or virtxend."
            )
        raise HostError(f"libvirt could not {doing}: {error}", hint) from error


@contextlib.contextmanager
def connect(uri: str) -> Iterator[libvirt.virConnect]:
    with _STARTING:  # hosts are asked side by side
        _start_event_loop()
    if is_local(uri) and is_system(uri):
        start_system_daemons("xen" if uri.startswith("xen") else "qemu")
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
        return grp.getgrnam(name).gr_gid in (os.getegid(), *os.getgroups())  # sg sets the first
    except KeyError:
        return False


def patience() -> int:
    chosen = os.environ.get("TWINBENCH_RECONNECT_SECONDS", "")
    return int(chosen) if chosen.isdecimal() else _PATIENCE_SECONDS


@contextlib.contextmanager
def connect_patiently(
    uri: str, checkpoint: Callable[[], None] = lambda: None
) -> Iterator[libvirt.virConnect]:
    """It sits out a restart of the daemon, or a break in the link to it."""
    deadline = time.monotonic() + patience()
    with contextlib.ExitStack() as stack:
        while True:
            try:
                connection = stack.enter_context(connect(uri))
                break
            except HostError as error:
                if time.monotonic() >= deadline:
                    hint = f"{error.hint or ''} Then `twinbench resume` continues the run."
                    error.hint, error.may_pass = hint.strip(), False
                    raise
            checkpoint()
            time.sleep(_POLL_SECONDS)
        yield connection

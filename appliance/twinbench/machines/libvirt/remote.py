"""A connection to another machine, which may be down, fall silent or go away at any moment."""

import contextlib
import queue
import re
import threading
from urllib.parse import urlsplit

import libvirt

from twinbench.errors import HostError
from twinbench.machines.libvirt.ssh import for_libvirt
from twinbench.text import printable

OPEN_SECONDS = 45.0  # ssh gives up sooner; this is for a daemon that takes the call and stays mute
KEEP_ALIVE = 5, 6  # seconds between probes, and how many may go unanswered

# libvirt's account of its pipe to ssh, around what ssh said.
_AROUND_SSH = re.compile(
    r"^(Cannot recv|End of file while reading) data: (?=.*: )"
    r"|: (Connection reset by peer|Input/output error)$"
)
_HINTS = {
    "Host key verification failed": "Check its host key, and accept it once with `{ssh}`.",
    "Permission denied (": "`{ssh}` must log in unasked: use a key, or ssh-agent.",
    "Could not resolve": "Check the host's name.",
    "not found": "Install libvirt there, with its QEMU driver and virt-ssh-helper or nc.",
    "Permission denied": "Add the user to the libvirt group there, or use /session.",
    "authentication": "Add the user to the libvirt group there, or use /session.",
    "cannot connect to '": "Start libvirt's daemon there.",
}


def open_remote(uri: str) -> libvirt.virConnect:
    """libvirt's own call has no time limit and cannot be interrupted, so a thread makes it."""
    outcomes: queue.SimpleQueue[libvirt.virConnect | libvirt.libvirtError] = queue.SimpleQueue()

    def attempt() -> None:
        try:
            outcomes.put(libvirt.open(for_libvirt(uri)))
        except libvirt.libvirtError as error:
            outcomes.put(error)

    threading.Thread(target=attempt, name="connecting", daemon=True).start()
    try:
        outcome = outcomes.get(timeout=OPEN_SECONDS)
    except queue.Empty:
        raise HostError(
            f"{uri} gave no answer for {OPEN_SECONDS:g} s.",
            "Check that the host is up, and that libvirt's daemon there is well.",
        ) from None
    if isinstance(outcome, libvirt.libvirtError):
        cause = _AROUND_SSH.sub("", " ".join(printable(str(outcome)).split()))
        error = HostError(f"Cannot reach {uri}: {cause}", _hint(uri, cause))
        # ssh names addresses and users that no report could find again to redact them.
        error.cause, error.public = f"Cannot reach {uri}", HostError("Cannot reach the host.")
        raise error from outcome
    with contextlib.suppress(libvirt.libvirtError):  # gone already: the first request says so
        outcome.setKeepAlive(*KEEP_ALIVE)
    return outcome


def refuse_lost(connection: libvirt.virConnect, uri: str) -> None:
    """Whatever else failed then is only a symptom, and no guest's fault."""
    with contextlib.suppress(libvirt.libvirtError):
        if connection.isAlive():
            return
    raise HostError(
        f"The connection to {uri} was lost.",
        "Complete rounds are kept. Once the host is back, `twinbench resume` goes on from them.",
    )


def _hint(uri: str, cause: str) -> str:
    parts = urlsplit(uri)
    if "ssh" not in parts.scheme:
        return "Check that the host is up, and that libvirt's daemon listens there."
    port = f"-p {parts.port} " if parts.port else ""
    user = f"{parts.username}@" if parts.username else ""
    hints = (hint for sign, hint in _HINTS.items() if sign in cause)
    hint = next(hints, "Check that the host is up, and that `{ssh}` logs in.")
    return hint.format(ssh=f"ssh {port}{user}{parts.hostname}")

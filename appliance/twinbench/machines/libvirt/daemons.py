"""libvirt's system daemons, started on hosts where no service manager does it."""

import os
import socket
import time
from pathlib import Path

from twinbench.host.facts import read_cpu_flags
from twinbench.process import ProgramError, find_program, run_program

_SOCKETS = Path("/run/libvirt")
_SYSTEMD = Path("/run/systemd/system")
_MONOLITH = "libvirtd"
_HELPERS = ("virtstoraged", "virtnetworkd")  # of a modular daemon: the pool, and the bridges
_START_SECONDS = 30


def system_daemon_answers() -> bool:
    return _answers("virtqemud") or _answers(_MONOLITH)


def start_system_daemons(driver: str) -> None:
    """For `driver`, qemu or xen. They stay up afterwards, as they would under a service manager."""
    if os.geteuid() != 0:
        return
    own = f"virt{driver}d"
    for daemon in ("virtlogd", *((own, *_HELPERS) if _is_modular(own) else [_MONOLITH])):
        if _answers(daemon) or not find_program(daemon):
            continue
        if _SYSTEMD.is_dir():
            run_program(["systemctl", "start", daemon])
        else:
            run_program([*_without_false_kvm(), daemon, "--daemon"])
        deadline = time.monotonic() + _START_SECONDS
        while not _answers(daemon) and time.monotonic() < deadline:
            time.sleep(0.1)


def _is_modular(own: str) -> bool:
    """A host has libvirtd, or a daemon for each driver. Starting one kind stops the other."""
    if any(map(_answers, (own, *_HELPERS))) or not find_program(_MONOLITH):
        return True
    if _answers(_MONOLITH):
        return False
    return _SYSTEMD.is_dir() and any(_is_enabled(f"{own}.{kind}") for kind in ("socket", "service"))


def _is_enabled(unit: str) -> bool:
    try:
        return run_program(["systemctl", "is-enabled", unit]).startswith("enabled")
    except ProgramError:
        return False


def _without_false_kvm() -> list[str]:
    """A software back end such as PVM offers /dev/kvm on a CPU without the means.

    libvirt would probe it, and no guest of ours runs on it, so its daemon is not shown the device.
    """
    if not Path("/dev/kvm").exists() or read_cpu_flags() & {"vmx", "svm"}:
        return []
    # Root's alone: if QEMU could open it, libvirt would probe again for every guest.
    cover = 'rm -f "$0"; mknod -m 600 "$0" c 1 3 && mount --bind "$0" /dev/kvm && exec "$@"'
    return ["unshare", "--mount", "--propagation=slave", "sh", "-c", cover, "/run/twinbench-no-kvm"]


def _answers(daemon: str) -> bool:
    name = "libvirt" if daemon == _MONOLITH else daemon
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(_SOCKETS / f"{name}-sock")) == 0

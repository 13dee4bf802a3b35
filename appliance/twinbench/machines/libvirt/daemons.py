"""libvirt's system daemons, started on hosts where no service manager does it."""

import os
import socket
import time
from pathlib import Path

from twinbench.host.facts import read_cpu_flags
from twinbench.process import find_program, run_program

_SOCKETS = Path("/run/libvirt")
_DAEMONS = {"virtlogd": ["virtlogd-sock"], "libvirtd": ["libvirt-sock", "virtqemud-sock"]}
_START_SECONDS = 30


def system_daemon_answers() -> bool:
    return _answers(_DAEMONS["libvirtd"])


def start_system_daemons() -> None:
    """They stay up afterwards, as they would under a service manager."""
    if os.geteuid() != 0:
        return
    for daemon, sockets in _DAEMONS.items():
        if _answers(sockets) or not find_program(daemon):
            continue
        if Path("/run/systemd/system").is_dir():
            run_program(["systemctl", "start", daemon])
        else:
            run_program([*_without_false_kvm(), daemon, "--daemon"])
        deadline = time.monotonic() + _START_SECONDS
        while not _answers(sockets) and time.monotonic() < deadline:
            time.sleep(0.1)


def _without_false_kvm() -> list[str]:
    """A software back end such as PVM offers /dev/kvm on a CPU without the means.

    libvirt would probe it, and no guest of ours runs on it, so its daemon is not shown the device.
    """
    if not Path("/dev/kvm").exists() or read_cpu_flags() & {"vmx", "svm"}:
        return []
    # Root's alone: if QEMU could open it, libvirt would probe again for every guest.
    cover = 'rm -f "$0"; mknod -m 600 "$0" c 1 3 && mount --bind "$0" /dev/kvm && exec "$@"'
    return ["unshare", "--mount", "--propagation=slave", "sh", "-c", cover, "/run/twinbench-no-kvm"]


def _answers(names: list[str]) -> bool:
    for name in names:
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(_SOCKETS / name)) == 0:
                return True
    return False

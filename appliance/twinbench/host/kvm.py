"""Whether this process can use KVM, and if not, what would change that."""

import grp
import os
import pwd
import stat
from pathlib import Path

from twinbench.host.facts import is_xen_dom0, read_cpu_flags
from twinbench.host.kernel_files import ROOT

_MODULES = {"vmx": "kvm_intel", "svm": "kvm_amd"}
_GROUP_ACCESS = stat.S_IRGRP | stat.S_IWGRP


def why_no_kvm(root: Path = ROOT) -> str | None:
    """The reason and its remedy, or None when guests can run under KVM."""
    # The flags come first: a software back end such as PVM offers /dev/kvm without them,
    # and cannot run an ordinary kernel at a speed worth measuring.
    flags = read_cpu_flags(root)
    module = next((module for flag, module in _MODULES.items() if flag in flags), None)
    if module is None:
        return _no_extensions(root, flags)
    device = root / "dev/kvm"
    try:
        _try_opening(device)
    except PermissionError:
        return _no_permission(device)
    except OSError as error:
        return _no_device(root, module, error)
    return None


def _try_opening(device: Path) -> None:
    os.close(os.open(device, os.O_RDWR))


def _no_extensions(root: Path, flags: frozenset[str]) -> str:
    if not flags:
        return "This is not an x86 CPU, and the guests are x86-64. Use an x86-64 host."
    if is_xen_dom0(root):
        return (
            "Xen holds the CPU's virtualization extensions. "
            "Use Xen arms, or boot this host without Xen."
        )
    if "hypervisor" in flags:
        return (
            "This host is a virtual machine without nested virtualization (no vmx or svm flag). "
            "Use a physical machine, or turn on nested virtualization for this one."
        )
    return (
        "The CPU offers no hardware virtualization (no vmx or svm flag). "
        "Turn on Intel VT-x or AMD SVM in the firmware settings."
    )


def _no_device(root: Path, module: str, error: OSError) -> str:
    if not (root / "sys/module" / module).exists():
        return (
            f"There is no KVM device: the {module} module is not loaded. "
            f"Run `sudo modprobe {module}`. If it fails, turn on virtualization in the firmware."
        )
    return (
        f"{module} is loaded, but /dev/kvm cannot be opened: {error.strerror}. "
        "In a container, pass /dev/kvm in. Otherwise run `sudo udevadm trigger`."
    )


def _no_permission(device: Path) -> str:
    status = device.stat()
    group = _find_group(status.st_gid)
    if group is None or status.st_gid == 0 or status.st_mode & _GROUP_ACCESS != _GROUP_ACCESS:
        return (
            "No permission to open /dev/kvm, and it is not shared with a kvm group. "
            "Run `sudo chgrp kvm /dev/kvm && sudo chmod g+rw /dev/kvm`, then `make setup`."
        )
    name = group.gr_name
    if group.gr_gid in (os.getegid(), *os.getgroups()):
        return (
            f"No permission to open /dev/kvm, although this login is in the {name} group. "
            "Allow the device in this container's or this host's security policy."
        )
    if _find_user_name() in group.gr_mem:
        return (
            f"No permission to open /dev/kvm: you joined the {name} group after this login began. "
            f"Log in again, or run `newgrp {name}` in this shell."
        )
    return (
        f"No permission to open /dev/kvm: you are not in the {name} group. "
        f'Run `sudo usermod -aG {name} "$USER"`, then log in again.'
    )


def _find_group(gid: int) -> grp.struct_group | None:
    try:
        return grp.getgrgid(gid)
    except KeyError:
        return None


def _find_user_name() -> str | None:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return None

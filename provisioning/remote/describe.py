"""What this machine is. It changes nothing, and asks nobody else."""

from __future__ import annotations

import contextlib
import ctypes
import mmap
import os
import re
import shutil
from pathlib import Path

from ..agent.frames import Message
from ..agent.system import read_text
from .cards import list_cards
from .once import find_loader
from .sandbox import find_groups
from .system import PATH, Refusal, at, free_space, mount_of

# The controller reads these as it does its own.
_CPU = "sys/devices/system/cpu"
_FILES = f"""
proc/cmdline proc/cpuinfo proc/loadavg proc/meminfo proc/1/status proc/irq/default_smp_affinity
proc/sys/kernel/hostname proc/sys/kernel/osrelease proc/sys/kernel/random/boot_id
proc/xen/capabilities sys/firmware/acpi/platform_profile sys/devices/cpu_*/cpus
sys/devices/virtual/workqueue/cpumask sys/devices/system/node/node*/cpulist
{_CPU}/online {_CPU}/isolated {_CPU}/nohz_full {_CPU}/smt/active {_CPU}/vulnerabilities/*
{_CPU}/intel_pstate/no_turbo {_CPU}/cpufreq/boost {_CPU}/cpu0/microcode/processor_flags
{_CPU}/cpu[0-9]*/topology/thread_siblings_list {_CPU}/cpu[0-9]*/cache/index3/id
{_CPU}/cpu[0-9]*/cpufreq/scaling_governor {_CPU}/cpu[0-9]*/cpufreq/cpuinfo_max_freq
""".split()
_SECURE_BOOT = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
_PROGRAMS = ("sh", "mount", "unshare", "nsenter", "chroot")
# void (unsigned leaf, char *out): CPUID, then EBX, ECX and EDX into `out`.
_CPUID = bytes.fromhex("53 89f8 31c9 0fa2 891e 894e04 895608 5b c3")


def describe(address: str, folder: Path) -> Message:
    if os.uname().machine != "x86_64":
        raise Refusal(f"is an {os.uname().machine} machine", "twinbench measures x86-64 only.")
    if missing := [name for name in _PROGRAMS if not shutil.which(name, path=PATH)]:
        raise Refusal(f"lacks {', '.join(missing)}", "Install util-linux and coreutils there.")
    loader, boot, why_not = find_loader(), None, None
    try:
        boot = loader.find_usual()
    except Refusal as refusal:
        why_not = refusal.args
    groups, secure = find_groups(), at(_SECURE_BOOT)
    files = (file for pattern in _FILES for file in at().glob(pattern))
    named = re.search(r'(?m)^PRETTY_NAME="?([^"\n]*)', read_text(at("etc/os-release")))
    return {
        "files": {str(x.relative_to(at())): read_text(x).partition("\n\n")[0] for x in files},
        "system": named[1] if named else "Linux",
        "hypervisors": _read_signatures(),
        "xen_type": read_text(at("sys/hypervisor/guest_type")),
        "dmi": [read_text(at("sys/class/dmi/id", x)) for x in ("sys_vendor", "product_name")],
        "loader": loader.name,
        "boot": boot,
        "why_no_boot": why_not,
        "secure_boot": secure.exists() and secure.read_bytes()[4:] == b"\1",
        "selinux": at("sys/fs/selinux/enforce").exists(),
        "cards": list_cards(address),
        "folder": str(folder),
        "file_system": mount_of(folder.resolve()).kind,
        "free_disk": free_space(folder),
        "free_boot": free_space(loader.folder),
        "can_pause": bool(groups and any(groups.glob("*/cgroup.freeze"))),
        "can_limit_memory": bool(
            groups and "memory" in read_text(groups / "cgroup.subtree_control")
        ),
    }


def _read_signatures() -> list[str]:
    """One that poses as Hyper-V gives its own name second. DMI can be made to say anything."""
    found = []
    with contextlib.suppress(OSError):  # a policy may forbid making code
        page = mmap.mmap(-1, mmap.PAGESIZE, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
        page.write(_CPUID)
        kind = ctypes.CFUNCTYPE(None, ctypes.c_uint, ctypes.c_char_p)
        cpuid = kind(ctypes.addressof(ctypes.c_char.from_buffer(page)))
        for leaf in (0x40000100, 0x40000000):
            cpuid(leaf, name := ctypes.create_string_buffer(12))
            found.append(name.value.decode("latin-1").strip())
    return found

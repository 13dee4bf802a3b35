"""What this guest really is, read from the running kernel."""

from __future__ import annotations

import os
import re
from pathlib import Path

from .commands import run
from .frames import Message
from .system import read_text

_TELLING = re.compile(
    "unknown (kernel command line|option)|malformed|failed to set sysctl"
    "|isolation|pcid|spectre|mitigation|retbleed|mds|taa|mmio|srbds|gds|speculat"
    "|hypervisor detected|^dmi: qemu",
    re.IGNORECASE,
)


def observe(env: dict[str, str]) -> Message:
    cpu = _fields(read_text("/proc/cpuinfo").partition("\n\n")[0])
    flags = cpu.get("flags", "").split()
    log = [line for line in _kernel_log() if _TELLING.search(line)]
    folder = Path("/sys/devices/system/cpu/vulnerabilities")
    return {
        "kernel": os.uname().release,
        "kernel_build": os.uname().version,
        "cmdline": read_text("/proc/cmdline"),
        "virt": _virt(flags, log),
        "cpu_model": cpu.get("model name", ""),
        "cpu_flags": flags,
        "cpu_bugs": cpu.get("bugs", "").split(),
        "vulnerabilities": {path.name: read_text(path) for path in sorted(folder.glob("*"))},
        "vcpus": os.sysconf("SC_NPROCESSORS_ONLN"),
        "threads": _count_threads(),
        "memory": int(_fields(read_text("/proc/meminfo"))["MemTotal"].split()[0]) << 10,
        "kernel_log": "\n".join(log[:200]),
        "disk_driver": _disk_driver(),
        "card_driver": _card_driver(),
        "env": _as_commands_see(env),
    }


def read_parameters(names: list[str]) -> Message:
    """What sysfs shows of each MODULE.PARAMETER, and which of their modules are loaded."""
    values, loaded = {}, set()
    for name in names:
        module, _, parameter = name.partition(".")
        folder = Path("/sys/module", module)
        if (folder / "initstate").exists():  # which a built-in one lacks
            loaded.add(module)
        for file in folder.glob("parameters/*"):
            if file.name.replace("-", "_") == parameter:
                values[name] = read_text(file)[:200]
    log = [line for line in _kernel_log() if "unknown parameter" in line]
    return {"values": values, "loaded": sorted(loaded), "log": "\n".join(log[:50])}


def is_xen_guest() -> bool:
    """dom0 has the feature bit XENFEAT_dom0."""
    features = read_text("/sys/hypervisor/properties/features")
    return read_text("/sys/hypervisor/type") == "xen" and not int(features or "0", 16) >> 11 & 1


def _virt(flags: list[str], log: list[str]) -> str:
    xen_type = read_text("/sys/hypervisor/guest_type")
    if xen_type:
        return f"xen-{xen_type.lower()}"
    if "hypervisor" not in flags:
        return "metal"
    clocks = read_text("/sys/devices/system/clocksource/clocksource0/available_clocksource")
    if "kvm-clock" in clocks or "Hypervisor detected: KVM" in log:
        return "kvm"
    # A small kernel has no such file.
    named = read_text("/sys/class/dmi/id/sys_vendor"), *(x[5:9] for x in log if x[:5] == "DMI: ")
    return "qemu" if "QEMU" in named else "unknown"


def _fields(text: str) -> dict[str, str]:
    pairs = (line.partition(":") for line in text.splitlines())
    return {name.strip(): value.strip() for name, _, value in pairs}


def _kernel_log() -> list[str]:
    return str(run("exec dmesg -t", ".", {}, 30)["stdout"]).splitlines()


def _disk_driver() -> str:
    device = Path("/").stat().st_dev
    block = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}").resolve()
    drivers = (folder / "device" / "driver" for folder in (block, block.parent))
    return next((driver.resolve().name for driver in drivers if driver.exists()), "")


def _card_driver() -> str:
    """Of those that are up."""
    listed = Path("/sys/class/net").glob("*")  # not all are cards
    cards = (card for card in listed if int(read_text(card / "flags") or "0", 16) & 1)
    drivers = (card / "device" / "driver" for card in cards)
    return " ".join(sorted({driver.resolve().name for driver in drivers if driver.exists()}))


def _count_threads() -> int:
    mask = read_text("/sys/devices/system/cpu/cpu0/topology/thread_siblings").replace(",", "")
    return bin(int(mask or "1", 16)).count("1")


def _as_commands_see(env: dict[str, str]) -> dict[str, str]:
    if not env:
        return {}
    seen = str(run("exec /usr/bin/env -0", ".", env, 30)["stdout"]).split("\0")
    pairs = (entry.partition("=") for entry in seen)
    return {name: value for name, _, value in pairs if name in env}

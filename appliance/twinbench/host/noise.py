"""What makes timings on this host wander. Nothing here changes a setting."""

import time
from pathlib import Path

from twinbench.host import facts
from twinbench.host.kernel_files import (
    CPUS,
    ROOT,
    read_fields,
    read_number,
    read_per_cpu,
    read_text,
)
from twinbench.model.check import Check, grade
from twinbench.text import plural

_SWAP_WATCH_SECONDS = 0.2


def _governor(root: Path) -> Check | None:
    if not (governors := facts.read_governors(root)):
        return None
    state = f"CPUs scale by {', '.join(governors)}"
    advice = "Hold the clock steady: `sudo cpupower frequency-set -g performance`."
    return grade("governor", governors == ["performance"], state, advice)


def _turbo(root: Path, switch: str, off: int) -> Check | None:
    if (value := read_number(root / CPUS / switch)) is None:
        return None
    state = "turbo is off" if value == off else "turbo is on, so the clock follows the temperature"
    advice = f"Turn it off: `echo {off} | sudo tee /{CPUS}/{switch}`."
    return grade("turbo", value == off, state, advice)


def _smt(root: Path) -> Check | None:
    if (active := facts.smt_active(root)) is None:
        return None
    state = "SMT is on, so other work can share a guest's core" if active else "SMT is off"
    advice = (
        "Keep other work off this host. Turn SMT off only if it is off in production too, "
        "since it changes what mitigations cost."
    )
    return grade("smt", not active, state, advice)


def _load(root: Path) -> Check | None:
    if not (averages := read_text(root / "proc/loadavg")):
        return None
    load, cpus = float(averages.split()[0]), len(facts.online_cpus(root))
    state = f"the load average is {load:.2f} on {plural(cpus, 'CPU')}"
    advice = "Stop other work before measuring; `top` shows what is running."
    return grade("load", load <= max(0.5, cpus / 10), state, advice)


def _battery(root: Path) -> Check | None:
    if not (batteries := facts.find_batteries(root)):
        return None
    state = "this host is on mains power"
    if draining := [each for each in batteries if read_text(each / "status") == "Discharging"]:
        percent = read_number(draining[0] / "capacity")
        state = "this host is on battery" + ("" if percent is None else f", at {percent}%")
    return grade("battery", not draining, state, "Plug it in: a laptop on battery slows its CPU.")


def _power_profile(root: Path) -> Check | None:
    if not (profile := read_text(root / "sys/firmware/acpi/platform_profile")):
        return None
    slow = profile in ("low-power", "quiet", "cool")
    advice = "Choose a faster one: `powerprofilesctl set performance`."
    return grade("power profile", not slow, f"the power profile is {profile}", advice)


def _throttling(root: Path) -> Check | None:
    if (count := throttle_count(root)) is None:
        return None
    state = f"the CPUs count {plural(count, 'slowdown')} since boot"
    return grade("thermal throttling", count == 0, state, "Improve the cooling, or turn turbo off.")


def _virtual_machine(root: Path) -> Check:
    virtual = facts.is_virtualized(root)
    state = f"this host is a {'virtual' if virtual else 'physical'} machine"
    advice = "Its guests are nested. To measure a virtual machine itself, use --connect ssh://HOST."
    return grade("virtual machine", not virtual, state, advice)


def _swapping(root: Path) -> Check | None:
    def count_pages() -> int | None:
        counters = read_fields(root / "proc/vmstat", separator=" ")
        counts = [int(counters[name]) for name in ("pswpin", "pswpout") if name in counters]
        return sum(counts) if counts else None

    if (before := count_pages()) is None:
        return None
    time.sleep(_SWAP_WATCH_SECONDS)
    pages = (count_pages() or before) - before
    state = f"{plural(pages, 'page')} swapped in {_SWAP_WATCH_SECONDS} s"
    return grade("swap", pages == 0, state, "Free some memory, or give the guests less.")


def _page_merging(root: Path) -> Check | None:
    if (mode := read_number(root / "sys/kernel/mm/ksm/run")) is None:
        return None
    scanning = "KSM is on: twinbench's guests are exempt, but ksmd takes CPU time and cache to scan"
    state = f"{scanning} others' memory" if mode == 1 else "KSM is off"
    advice = "Stop ksmtuned if it runs, then `echo 0 | sudo tee /sys/kernel/mm/ksm/run`."
    return grade("page merging", mode != 1, state, advice)


def find_noise(root: Path = ROOT) -> list[Check]:
    """The state of every source of noise that this host has, and shows."""
    found = (
        _governor(root),
        _turbo(root, "intel_pstate/no_turbo", off=1),
        _turbo(root, "cpufreq/boost", off=0),  # every other frequency driver
        *(read(root) for read in (_smt, _load, _battery, _power_profile, _throttling)),
        _virtual_machine(root),
        _swapping(root),
        _page_merging(root),
    )
    return list(filter(None, found))


def find_power_saving(root: Path = ROOT) -> dict[str, str]:
    """Whole sentences about what would slow the guests, by its name."""
    return {
        noise.name: f"{noise.state[0].upper()}{noise.state[1:]}. {noise.advice}"
        for noise in (_battery(root), _power_profile(root))
        if noise and noise.advice
    }


def throttle_count(root: Path = ROOT) -> int | None:
    """A count that grows whenever heat slows a CPU; None where the kernel keeps none, as on AMD."""
    cores = read_per_cpu(root, "thermal_throttle/core_throttle_count").values()
    packages = read_per_cpu(root, "thermal_throttle/package_throttle_count").values()
    if not cores and not packages:
        return None
    return sum(int(count) for count in (*cores, *packages))

"""What makes timings on this host wander. Nothing here changes a setting."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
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
from twinbench.host.power import find_batteries
from twinbench.text import plural

_SWAP_WATCH_SECONDS = 0.2


@dataclass(frozen=True)
class Noise:
    name: str
    ok: bool
    state: str
    advice: str  # empty when ok


class Source(ABC):
    name: str
    advice: str

    @abstractmethod
    def read(self, root: Path) -> Noise | None:
        """None when this host has no such thing, or does not show it."""

    def found(self, state: str, *, ok: bool) -> Noise:
        return Noise(self.name, ok, state, "" if ok else self.advice)


class Governor(Source):
    name = "governor"
    advice = "Hold the clock steady: `sudo cpupower frequency-set -g performance`."

    def read(self, root: Path) -> Noise | None:
        governors = facts.read_governors(root)
        if not governors:
            return None
        return self.found(f"CPUs scale by {', '.join(governors)}", ok=governors == ["performance"])


class Turbo(Source):
    name = "turbo"

    def __init__(self, switch: str, off: int) -> None:
        self.switch = f"{CPUS}/{switch}"
        self.off = off
        self.advice = f"Turn it off: `echo {off} | sudo tee /{self.switch}`."

    def read(self, root: Path) -> Noise | None:
        value = read_number(root / self.switch)
        if value is None:
            return None
        if value == self.off:
            return self.found("turbo is off", ok=True)
        return self.found("turbo is on, so the clock follows the temperature", ok=False)


class Smt(Source):
    name = "smt"
    advice = (
        "Keep other work off this host. Turn SMT off only if it is off in production too, "
        "since it changes what mitigations cost."
    )

    def read(self, root: Path) -> Noise | None:
        active = facts.smt_active(root)
        if active is None:
            return None
        state = "SMT is on, so other work can share a guest's core" if active else "SMT is off"
        return self.found(state, ok=not active)


class Load(Source):
    name = "load"
    advice = "Stop other work before measuring; `top` shows what is running."

    def read(self, root: Path) -> Noise | None:
        averages = read_text(root / "proc/loadavg")
        if not averages:
            return None
        load, cpus = float(averages.split()[0]), len(facts.online_cpus(root))
        quiet = load <= max(0.5, cpus / 10)
        return self.found(f"the load average is {load:.2f} on {plural(cpus, 'CPU')}", ok=quiet)


class BatteryPower(Source):
    name = "battery"
    advice = "Plug it in: a laptop on battery slows its CPU."

    def read(self, root: Path) -> Noise | None:
        batteries = find_batteries(root)
        if not batteries:
            return None
        draining = next((battery for battery in batteries if battery.discharging), None)
        if draining is None:
            return self.found("this host is on mains power", ok=True)
        charge = "" if draining.percent is None else f", at {draining.percent}%"
        return self.found(f"this host is on battery{charge}", ok=False)


class PowerProfile(Source):
    name = "power profile"
    advice = "Choose a faster one: `powerprofilesctl set performance`."

    def read(self, root: Path) -> Noise | None:
        profile = read_text(root / "sys/firmware/acpi/platform_profile")
        if not profile:
            return None
        slow = profile in ("low-power", "quiet", "cool")
        return self.found(f"the power profile is {profile}", ok=not slow)


class Throttling(Source):
    name = "thermal throttling"
    advice = "Improve the cooling, or turn turbo off."

    def read(self, root: Path) -> Noise | None:
        count = throttle_count(root)
        if count is None:
            return None
        return self.found(f"the CPUs count {plural(count, 'slowdown')} since boot", ok=count == 0)


class VirtualMachine(Source):
    name = "virtual machine"
    advice = "Measure on a physical machine, or allow more rounds: its neighbours add noise."

    def read(self, root: Path) -> Noise | None:
        virtual = facts.is_virtualized(root)
        kind = "virtual" if virtual else "physical"
        return self.found(f"this host is a {kind} machine", ok=not virtual)


class Swapping(Source):
    name = "swap"
    advice = "Free some memory, or give the guests less."

    def read(self, root: Path) -> Noise | None:
        before = self._count_pages(root)
        if before is None:
            return None
        time.sleep(_SWAP_WATCH_SECONDS)
        pages = (self._count_pages(root) or before) - before
        state = f"{plural(pages, 'page')} swapped in {_SWAP_WATCH_SECONDS} s"
        return self.found(state, ok=pages == 0)

    @staticmethod
    def _count_pages(root: Path) -> int | None:
        counters = read_fields(root / "proc/vmstat", separator=" ")
        counts = [int(counters[name]) for name in ("pswpin", "pswpout") if name in counters]
        return sum(counts) if counts else None


_SOURCES = (
    Governor(),
    Turbo("intel_pstate/no_turbo", off=1),
    Turbo("cpufreq/boost", off=0),  # every other frequency driver
    Smt(),
    Load(),
    BatteryPower(),
    PowerProfile(),
    Throttling(),
    VirtualMachine(),
    Swapping(),
)


def find_noise(root: Path = ROOT) -> list[Noise]:
    """The state of every source of noise that this host has."""
    return [noise for source in _SOURCES if (noise := source.read(root))]


def laptop_warnings(root: Path = ROOT) -> list[str]:
    """Whole sentences about power saving that would slow the guests."""
    return [
        f"{noise.state[0].upper()}{noise.state[1:]}. {noise.advice}"
        for source in (BatteryPower(), PowerProfile())
        if (noise := source.read(root)) and not noise.ok
    ]


def throttle_count(root: Path = ROOT) -> int | None:
    """A count that grows whenever heat slows a CPU; None where the kernel keeps none, as on AMD."""
    cores = read_per_cpu(root, "thermal_throttle/core_throttle_count").values()
    packages = read_per_cpu(root, "thermal_throttle/package_throttle_count").values()
    if not cores and not packages:
        return None
    return sum(int(count) for count in (*cores, *packages))

"""Totals that the kernel keeps anyway, so that reading them around a trial costs it nothing."""

from __future__ import annotations

import os

from .frames import Message
from .system import read_bytes

_TICK = 1 / os.sysconf("SC_CLK_TCK")


def read_counters() -> Message:
    """CPU times are seconds, summed over the arm's CPUs: on metal, those are not all there are."""
    stat = read_bytes("/proc/stat")
    cpus = _ticks(stat).values()
    user, nice, system, idle, iowait, irq, softirq, steal, guests = map(sum, zip(*cpus))
    return {
        "user": (user + nice - guests) * _TICK,
        "system": (system + irq + softirq) * _TICK,
        "idle": idle * _TICK,
        "waiting": iowait * _TICK,
        "steal": steal * _TICK,
        "occupied": list(map(_occupied, cpus)),
        "context_switches": _field(stat, b"\nctxt "),
        "page_faults": _field(read_bytes("/proc/vmstat"), b"\npgfault "),
    }


def read_idle() -> dict[str, float]:
    """Each CPU's seconds with nothing to run. The kernel times these, and only samples the rest."""
    cpus = _ticks(read_bytes("/proc/stat"))
    return {name.decode(): sum(ticks[3:5]) * _TICK for name, ticks in cpus.items()}


def _ticks(stat: bytes) -> dict[bytes, list[int]]:
    ours = {b"cpu%d" % cpu for cpu in os.sched_getaffinity(0)}
    lines = [line.split() for line in stat.split(b"\nintr", 1)[0].splitlines()]
    return {line[0]: list(map(int, line[1:10])) for line in lines if line[0] in ours}


def _occupied(ticks: list[int]) -> float:
    """One CPU's seconds at work, or waiting for a disk or for the host to run it."""
    user, nice, system, _, iowait, irq, softirq, steal = ticks[:8]
    return (user + nice + system + iowait + irq + softirq + steal) * _TICK


def _field(text: bytes, name: bytes) -> int:
    return int(text.partition(name)[2].partition(b"\n")[0] or 0)

"""Totals that the kernel keeps anyway, so that reading them around a trial costs it nothing."""

from __future__ import annotations

import os
from pathlib import Path

from .frames import Message

_TICK = 1 / os.sysconf("SC_CLK_TCK")


def read_counters() -> Message:
    """CPU times are seconds, summed over all CPUs."""
    stat = Path("/proc/stat").read_bytes()
    user, nice, system, idle, iowait, irq, softirq, steal = map(int, stat.split(None, 9)[1:9])
    return {
        "user": (user + nice) * _TICK,
        "system": (system + irq + softirq) * _TICK,
        "idle": idle * _TICK,
        "waiting": iowait * _TICK,
        "steal": steal * _TICK,
        "occupied": [_occupied(line) for line in stat.split(b"\nintr", 1)[0].splitlines()[1:]],
        "context_switches": _field(stat, b"\nctxt "),
        "page_faults": _field(Path("/proc/vmstat").read_bytes(), b"\npgfault "),
    }


def _occupied(line: bytes) -> float:
    """One CPU's seconds at work, or waiting for a disk."""
    user, nice, system, _, iowait, irq, softirq = map(int, line.split()[1:8])
    return (user + nice + system + iowait + irq + softirq) * _TICK


def _field(text: bytes, name: bytes) -> int:
    return int(text.partition(name)[2].partition(b"\n")[0] or 0)

"""The kernel's perf events, on every CPU of the arm.

The agent asks the kernel itself, since the perf tool is in no operator's own image and in no
image of an earlier run, and takes seconds to start under emulation.
"""

from __future__ import annotations

import fcntl
import os
import resource
import struct

from .frames import Message
from .system import RequestError, read_text

HARDWARE, SOFTWARE, TRACEPOINT, CACHE = range(4)

_PERF_EVENT_OPEN = 298
_CLOSE_ON_EXEC = 8
_ATTRIBUTES = struct.Struct("IIQQQQQ32xQ8x")  # perf_event_attr, as of Linux 3.7
_WITH_TIMES = 3  # a count is read with the times for which it was enabled and running
_READ_MISS = 1 << 16
_SYSTEM_CALL = "/sys/kernel/tracing/events/raw_syscalls/sys_enter/id"
_HARDWARE_EVENTS = {
    "cycles": (HARDWARE, 0),
    "instructions": (HARDWARE, 1),
    "branch_misses": (HARDWARE, 5),
    "data_tlb_misses": (CACHE, 3 | _READ_MISS),
    "code_tlb_misses": (CACHE, 4 | _READ_MISS),
}


def open_events(
    kind: int, config: int, period: int = 0, fields: int = 0, flags: int = 0, registers: int = 0
) -> list[int]:
    """With a `period`, each writes samples that have these `fields`."""
    import ctypes  # not at the top, where every boot would wait for it

    asked = kind, _ATTRIBUTES.size, config, period, fields, _WITH_TIMES, flags, registers
    call = ctypes.CDLL(None, use_errno=True).syscall
    events: list[int] = []
    for cpu in sorted(os.sched_getaffinity(0)):
        any_process = no_group = -1
        numbers = map(ctypes.c_long, (any_process, cpu, no_group, _CLOSE_ON_EXEC))
        event = call(ctypes.c_long(_PERF_EVENT_OPEN), _ATTRIBUTES.pack(*asked), *numbers)
        if event < 0:
            cause = os.strerror(ctypes.get_errno())
            while events:
                os.close(events.pop())
            raise RequestError(f"perf_event_open failed: {cause}")
        events.append(_move_up(event))
    return events


def _move_up(event: int) -> int:
    """Hundreds of CPUs would use up the descriptors that select() can watch."""
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (usual[1], usual[1]))
    try:
        return fcntl.fcntl(event, fcntl.F_DUPFD_CLOEXEC, min(1024, usual[1] // 2))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, usual)  # which commands inherit
        os.close(event)


def _close_and_count(events: list[int]) -> float | None:
    """Events take turns where a CPU has too few counters. None if one never had a turn."""
    readings = [struct.unpack("QQQ", os.read(event, 24)) for event in events]
    while events:
        os.close(events.pop())
    if not all(running for _, _, running in readings):
        return None
    return float(sum(count * enabled / running for count, enabled, running in readings))


class SystemCallCounter:
    """It slows each call, so no timed trial runs with it."""

    def __init__(self) -> None:
        self._events: list[int] = []

    def start(self) -> Message:
        tracepoint = read_text(_SYSTEM_CALL)
        if not tracepoint:
            raise RequestError("this kernel has no system-call tracepoint")
        self._events = open_events(TRACEPOINT, int(tracepoint))
        return {}

    def stop(self) -> Message:
        return {"count": _close_and_count(self._events) or 0}


class HardwareCounters:
    """Those that the CPU has and its hypervisor passes on, which may be none."""

    def __init__(self) -> None:
        self._events: dict[str, list[int]] = {}

    def start(self) -> Message:
        for name, event in _HARDWARE_EVENTS.items():
            try:
                self._events[name] = open_events(*event)
            except RequestError:
                continue
        return {}

    def stop(self) -> Message:
        counts = {name: _close_and_count(self._events.pop(name)) for name in list(self._events)}
        # Some hypervisors offer counters that stay at zero.
        return {"counts": {name: count for name, count in counts.items() if count}}

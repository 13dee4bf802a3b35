"""A count of all system calls in the guest. It slows each one, so no timed trial runs with it."""

from __future__ import annotations

import os
import struct

from .frames import Message
from .system import RequestError, read_text

_TRACEPOINT = "/sys/kernel/tracing/events/raw_syscalls/sys_enter/id"
_PERF_EVENT_OPEN = 298
_PERF_TYPE_TRACEPOINT = 2
_PERF_FLAG_FD_CLOEXEC = 8
_ATTRIBUTES = struct.Struct("IIQ48x")  # the first, 64-byte version of perf_event_attr


class SystemCallCounter:
    def __init__(self) -> None:
        self._events: list[int] = []

    def start(self) -> Message:
        import ctypes  # not at the top, where every boot would wait for it

        tracepoint = read_text(_TRACEPOINT)
        if not tracepoint:
            raise RequestError("this kernel has no system-call tracepoint")
        attributes = _ATTRIBUTES.pack(_PERF_TYPE_TRACEPOINT, _ATTRIBUTES.size, int(tracepoint))
        call = ctypes.CDLL(None, use_errno=True).syscall
        for cpu in os.sched_getaffinity(0):
            any_process = no_group = -1
            numbers = map(ctypes.c_long, (any_process, cpu, no_group, _PERF_FLAG_FD_CLOEXEC))
            event = call(ctypes.c_long(_PERF_EVENT_OPEN), attributes, *numbers)
            if event < 0:
                cause = os.strerror(ctypes.get_errno())
                self.stop()
                raise RequestError(f"perf_event_open failed: {cause}")
            self._events.append(event)
        return {}

    def stop(self) -> Message:
        count = sum(struct.unpack("Q", os.read(event, 8))[0] for event in self._events)
        while self._events:
            os.close(self._events.pop())
        return {"count": count}

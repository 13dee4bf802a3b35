"""The other side of a context switch, and what both sides and their children have used."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import mmap
import os
import re
import resource
import signal
import threading
import time
from collections import Counter
from pathlib import Path

from native import Call, Row, Table, address, map_memory, row

_FOR_EVER = 1 << 62
_TICK = 1 / os.sysconf("SC_CLK_TCK")
_WAIT, _WAKE, _SET_AND_WAKE, _PRIVATE = 0, 1, 5, 128
_SIGNAL_AT_PARENTS_END = 1


class Partner:
    """Hands each turn back. Only between processes does a switch change the address space."""

    def __init__(self, as_process: bool, by_futex: bool) -> None:
        self._pipes, self._by_futex = (os.pipe(), os.pipe()), by_futex
        self._shared, self._pid = map_memory(mmap.PAGESIZE, mmap.MAP_SHARED), 0
        self._turn, self._byte, self._idle = (address(self._shared) + at for at in (0, 64, 128))
        self._scope = 0 if as_process else _PRIVATE
        if not as_process:
            threading.Thread(target=self._answer, daemon=True).start()
        elif pid := os.fork():
            self._pid = pid
        else:
            ctypes.CDLL(None).prctl(_SIGNAL_AT_PARENTS_END, signal.SIGKILL)
            self._answer()
            os._exit(0)

    def rows(self, counts: Counter[str]) -> dict[str, Row]:
        return {
            "ask": self._give(counts["hand_over"], 1),
            "hear": self._await(counts["hand_over"], 0),
            "futex": row(counts["futex"], Call.FUTEX, self._idle, _WAKE | self._scope, 1),
        }

    def read_usage(self) -> Counter[str]:
        own, ended = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        # The children do next to nothing in user mode, but Linux books a short life as that.
        children = ended.ru_utime + ended.ru_stime
        usage = Counter(cpu=time.process_time() + children)
        usage.update(user_cpu=own.ru_utime, system_cpu=own.ru_stime + children)
        for used in (own, ended):
            usage.update(
                context_switches=used.ru_nvcsw + used.ru_nivcsw,
                page_faults=used.ru_minflt + used.ru_majflt,
                disk=(used.ru_inblock + used.ru_oublock) * 512,
            )
        if self._pid:
            user, system = Path(f"/proc/{self._pid}/stat").read_text().split()[13:15]
            status = Path(f"/proc/{self._pid}/status").read_text()
            usage.update(
                cpu=time.clock_gettime(~self._pid << 3 | 2),  # as clock_getcpuclockid makes it
                user_cpu=int(user) * _TICK,
                system_cpu=int(system) * _TICK,
                context_switches=sum(map(int, re.findall(r"ctxt_switches:\s*(\d+)", status))),
            )
        return usage

    def _give(self, count: int, side: int) -> Row:
        """Side 0 is the player, and 1 its partner."""
        if not self._by_futex:
            return row(count, Call.WRITE, self._pipes[side][1], self._byte, 1)
        # The kernel writes whose turn it is, so no wake-up is lost on one who is yet to wait.
        how = (_SET_AND_WAKE | self._scope, 1, 0, self._turn, side << 12)
        return row(count, Call.FUTEX, self._turn, *how)

    def _await(self, count: int, side: int) -> Row:
        if not self._by_futex:
            return row(count, Call.READ, self._pipes[side][0], self._byte, 1)
        return row(
            count, Call.FUTEX, self._turn, _WAIT | self._scope, 1 - side, excused=errno.EAGAIN
        )

    def _answer(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            Table({"hear": self._await(_FOR_EVER, 1), "answer": self._give(_FOR_EVER, 0)}).play()

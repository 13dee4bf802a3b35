"""Maps and page faults, and the walk that stands for the service's own instructions."""

from __future__ import annotations

import ctypes
import math
import mmap
import os
from collections import Counter, defaultdict

from mix import FAULT_PAGES, PAGE
from native import Call, Row, Table, address, map_memory, row

_FAR = 0x2000_0000_0000  # where the kernel puts no map of its own choosing
_KEPT, _PASSING, _BULK = (_FAR + (number << 18) for number in range(3))
_WRITABLE = mmap.PROT_READ | mmap.PROT_WRITE
_FIXED, _POPULATE = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | 0x10, 0x8000
_WALK_STRIDE = PAGE + 64  # each page on another cache line, or all would share one cache set
_MULTIPLICATIONS = 128  # between pages: about as long as reading a page's 64 lines takes


class Memory:
    def __init__(self, working_set: float) -> None:
        room = os.sysconf("SC_PHYS_PAGES") // 2
        self._pages = max(min(int(working_set) // PAGE, room), 1)
        self._walked, self._fresh = map_memory(self._pages * PAGE), map_memory(FAULT_PAGES * PAGE)
        self._walked[::PAGE] = bytes(self._pages)
        self._cursors: dict[str, ctypes.c_int64] = defaultdict(ctypes.c_int64)
        # Its page tables then stay, as they do where a service's maps come and go among others.
        Table({"keep": row(1, Call.MMAP, _KEPT, PAGE, _WRITABLE, _FIXED | _POPULATE, -1)}).play()

    def rows(self, counts: Counter[str], sizes: Counter[str]) -> dict[str, Row]:
        maps, mapped = counts["map"], (_PASSING, max(sizes["map"], 1) * PAGE)
        fresh = (address(self._fresh), len(self._fresh))
        in_map, in_fresh = self._lap("map", *mapped), self._lap("fault", *fresh)
        release = (Call.MADVISE, *fresh, mmap.MADV_DONTNEED)
        return {
            "map": row(maps, Call.MMAP, *mapped, _WRITABLE, _FIXED, -1),
            "unmap": row(maps, Call.MUNMAP, *mapped, touches=sizes["map"], **in_map),
            "protect": row(counts["protect"], Call.MPROTECT, _KEPT, PAGE, mmap.PROT_READ),
            "unprotect": row(counts["protect"], Call.MPROTECT, _KEPT, PAGE, _WRITABLE),
            "fault": row(counts["fault"], *release, touches=1, **in_fresh),
        }

    def bulk_rows(self, count: int) -> dict[str, Row]:
        return {"map": row(count, Call.MMAP, _BULK, 1 << 20, _WRITABLE, _FIXED | _POPULATE, -1)}

    def walk_row(self, phase: Counter[str], steps: float, ticks: int) -> Row:
        """It fires about as often as the busiest other row, which does so `ticks` times."""
        at_once = max(math.ceil(steps / max(ticks, 1)), 1)
        lap = self._lap("walk", address(self._walked), self.walked_bytes(phase), _WALK_STRIDE)
        lap.update(touches=at_once, multiplications=_MULTIPLICATIONS)
        return row(round(steps / at_once), Call.NONE, **lap)

    def walked_bytes(self, phase: Counter[str]) -> int:
        return max(min(int(phase["working_set"]) // PAGE, self._pages), 1) * PAGE

    def _lap(self, name: str, base: int, size: int, stride: int = PAGE) -> dict[str, int]:
        cursor = ctypes.addressof(self._cursors[name])
        return {"cursor": cursor, "base": base, "stride": stride, "limit": size}

"""Maps and page faults, and the walk that stands for the service's own instructions."""

from __future__ import annotations

import ctypes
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
_MOST_AT_ONCE = 16
# Programs keep returning to a few pages. A walk that did not would pay far more than they do for
# each flush of the TLB. By the rule of thumb for caches, four times the room halves the misses.
_FEWEST_PAGES, _WIDER, _RARER = 16, 4, 2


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

    def walk_rows(
        self, phase: Counter[str], steps: float, cover: float, ticks: int
    ) -> dict[str, Row]:
        """Laps of several lengths. `cover` is the steps in the time of one recorded sample."""
        rows, at_once = {}, min(max(round(steps / max(ticks, 1)), 1), _MOST_AT_ONCE)
        for number, (pages, share) in enumerate(self._find_laps(phase, cover).items()):
            lap = self._lap(f"walk{number}", address(self._walked), pages * PAGE, _WALK_STRIDE)
            lap.update(touches=at_once, multiplications=_MULTIPLICATIONS)
            rows[f"walk{number}"] = row(round(steps * share / at_once), Call.NONE, **lap)
        return rows

    def reached(self, phase: Counter[str], cover: float) -> float:
        """The bytes that so many steps touch."""
        laps = self._find_laps(phase, cover)
        return max(min(pages, cover * share) for pages, share in laps.items()) * PAGE

    def _find_laps(self, phase: Counter[str], cover: float) -> dict[int, float]:
        """Each lap's pages and its share of the steps. The longest goes round once in `cover`."""
        whole = max(min(int(phase["working_set"]) // PAGE, self._pages), 1)
        laps, pages, left = {}, _FEWEST_PAGES, 1.0
        while pages < whole and left / _RARER * cover >= whole:
            laps[pages], left = left - left / _RARER, left / _RARER
            pages *= _WIDER
        return {**laps, whole: left}

    def _lap(self, name: str, base: int, size: int, stride: int = PAGE) -> dict[str, int]:
        cursor = ctypes.addressof(self._cursors[name])
        return {"cursor": cursor, "base": base, "stride": stride, "limit": size}

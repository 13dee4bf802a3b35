"""The loop that does a replay's work at native speed, and the table of rows that drives it."""

from __future__ import annotations

import ctypes
import enum
import mmap
import os
import re
from pathlib import Path


class Call(enum.IntEnum):
    NONE = -1
    READ = 0
    WRITE = 1
    CLOSE = 3
    STAT = 4
    MMAP = 9
    MPROTECT = 10
    MUNMAP = 11
    PREAD = 17
    PWRITE = 18
    MADVISE = 28
    SOCKET = 41
    CONNECT = 42
    ACCEPT = 43
    SENDTO = 44
    RECVFROM = 45
    CLONE = 56
    WAIT4 = 61
    FDATASYNC = 75
    RENAME = 82
    GETPPID = 110
    FUTEX = 202
    EPOLL_WAIT = 232
    EPOLL_CTL = 233
    OPENAT = 257
    RECVMMSG = 299
    SENDMMSG = 307


class Row(ctypes.Structure):
    """One kind of work: a system call, touches of memory, or touches with a call after each lap."""

    _fields_ = [
        (name, ctypes.c_int64)
        for name in (
            *("count", "due", "call"),
            *("unused", "first", "second", "third", "fourth", "fifth", "sixth"),
            *("cursor", "stride", "limit"),  # the cursor by its address, so that it outlives a row
            *("base", "place", "touches", "multiplications", "excused"),
            "child",  # for a call that starts one: the address of its argv, which may be empty
            *("calls_made", "returned"),
        )
    ]


_STILL = ctypes.c_int64()


def row(count: int, call: Call, *arguments: int, **fields: int) -> Row:
    return Row(count, 0, call, 0, *arguments, **{"cursor": ctypes.addressof(_STILL), **fields})


def map_memory(size: int, flags: int = mmap.MAP_PRIVATE) -> mmap.mmap:
    memory = mmap.mmap(-1, size, flags)
    if Path("/sys/kernel/mm/transparent_hugepage").exists():
        memory.madvise(mmap.MADV_NOHUGEPAGE)  # which arm got huge pages would be luck
    return memory


def address(memory: mmap.mmap) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


_KEPT: dict[bytes, ctypes.Array] = {}


def constant(content: bytes) -> int:
    """The address of a lasting copy, with a zero byte after it."""
    return ctypes.addressof(_KEPT.setdefault(content, ctypes.create_string_buffer(content)))


def next_descriptors() -> list[int]:
    """The two that rows get by opening, if nothing else is opened first."""
    descriptors = [os.open("/", os.O_PATH) for _ in range(2)]
    for each in descriptors:
        os.close(each)
    return descriptors


def read_code(name: str) -> bytes:
    listing = Path(__file__).with_name(name).read_text()
    return bytes.fromhex("".join(re.findall(r"(?m)^/\* (\w+)", listing)))


CODE = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE, mmap.PROT_WRITE | mmap.PROT_EXEC)
CODE.write(read_code("loop.s"))
_PLAY = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 4)(address(CODE))


class Table:
    """Rows that take turns. Those with the same count always fire together, in their order."""

    def __init__(self, rows: dict[str, Row]) -> None:
        rows = {name: row for name, row in rows.items() if row.count}
        self._array = (Row * len(rows))(*rows.values())
        self.rows = dict(zip(rows, self._array))
        first, ticks = ctypes.addressof(self._array), max([0, *(r.count for r in rows.values())])
        self._arguments = (first, first + ctypes.sizeof(self._array), ticks)

    def play(self) -> None:
        if self.rows and (error := -_PLAY(*self._arguments)):
            raise OSError(error, os.strerror(error))

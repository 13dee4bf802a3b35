"""New processes and threads, and the program that a new process runs."""

from __future__ import annotations

import ctypes
import mmap
import os
import re
import signal
import struct
from collections import Counter
from pathlib import Path

from mix import PAGE
from native import CODE, Call, Row, address, map_memory, read_code, row

_SHARED_MEMORY, _PARENT_WAITS = 0x100, 0x4000
_THREAD = _SHARED_MEMORY | _PARENT_WAITS | 0x50E00  # and all else that threads share
_START, _MAPPED_AT_ONCE = 0x400000, 64 << 10


def _make_program(faults: int) -> bytes:
    """An ELF file with a segment of code and one of data. The base image has no compiler.
    A third of its faults map code, a quarter copy data, and one is for its stack."""
    code, copied = faults // 3 * _MAPPED_AT_ONCE, faults // 4 * PAGE
    written = (faults - faults // 3 - 1) * PAGE
    header, segment = struct.Struct("<7s9xHHIQQQIHHH6x"), struct.Struct("<IIQQ8xQQQ")
    entry = _START + header.size + 2 * segment.size
    content = (
        header.pack(b"\x7fELF\2\1\1", 2, 62, 1, entry, header.size, 0, 0, header.size, 56, 2),
        segment.pack(1, 5, 0, _START, code, code, PAGE),
        segment.pack(1, 6, code, _START + code, copied, written, PAGE),
        read_code("program.s"),
    )
    return b"".join(content).ljust(code + copied, b"\0")


class Processes:
    def __init__(self, scratch: Path, faults: int) -> None:
        program = scratch / "program"
        with program.open("wb", buffering=0) as file:
            content = _make_program(faults)
            # Page by page, since newer kernels cache a file in pieces as large as its writes.
            file.writelines(content[at : at + PAGE] for at in range(0, len(content), PAGE))
            os.fsync(file.fileno())
        program.chmod(0o700)
        # The loop would not notice if its children could not run it.
        os.waitpid(os.posix_spawn(program, [program], {}), 0)
        self._argv = map_memory(2 * PAGE)
        self._program, self._nothing = address(self._argv), address(self._argv) + 8
        self._argv.write(struct.pack("QQ", self._program + 16, 0) + bytes(program))

    def size_forks(self, size: float) -> None:
        """A fork then copies so much memory, in place of Python's and the walk's."""
        libc = ctypes.CDLL(None)
        libc.pthread_self.restype = ctypes.c_size_t
        libc.madvise.argtypes = (ctypes.c_size_t, ctypes.c_size_t, ctypes.c_int)
        for span in re.findall(r"(?m)^(\w+)-(\w+)", Path("/proc/self/maps").read_text()):
            start, end = (int(each, 16) for each in span)
            libc.madvise(start, end - start, mmap.MADV_DONTFORK)
        # The kernel writes to a thread's own data, for restartable sequences, as a child starts.
        thread = libc.pthread_self() // PAGE * PAGE
        for page in (thread - PAGE, thread, thread + PAGE):
            libc.madvise(page, PAGE, mmap.MADV_DOFORK)
        for needed in (CODE, self._argv):
            needed.madvise(mmap.MADV_DOFORK)
        pages = max(min(int(size) // PAGE, os.sysconf("SC_PHYS_PAGES") // 8), 1)
        self._copied = map_memory(pages * PAGE)
        self._copied[::PAGE] = bytes(pages)

    def rows(self, counts: Counter[str]) -> dict[str, Row]:
        rows = {"thread": row(counts["thread"], Call.CLONE, _THREAD, child=self._nothing)}
        for name, flags, child in (
            ("fork", 0, self._nothing),
            ("fork_program", 0, self._program),
            ("spawn", _SHARED_MEMORY | _PARENT_WAITS, self._program),
        ):
            rows[name] = row(counts[name], Call.CLONE, flags | signal.SIGCHLD, child=child)
            rows[f"{name}_wait"] = row(counts[name], Call.WAIT4, -1)
        return rows

"""Reads, writes and look-ups: in the page cache, on the disk, and through a pipe."""

from __future__ import annotations

import ctypes
import os
from collections import Counter, defaultdict
from pathlib import Path

from mix import DISK_BLOCK, LARGEST_COPY, PAGE, Mix
from native import Call, Row, constant, next_descriptors, row

_DISK_BYTES = 32 << 20
_HERE = -100  # AT_FDCWD


class Files:
    def __init__(self, scratch: Path, buffer: int, mix: Mix) -> None:
        self._buffer, self._content = buffer, (ctypes.c_char * LARGEST_COPY).from_address(buffer)
        self._cursors: dict[str, ctypes.c_int64] = defaultdict(ctypes.c_int64)
        self._pipe = os.pipe()
        self._read, self._written = (self._make(scratch / name) for name in ("read", "written"))
        (scratch / "named").touch()
        self._name, self._other = (constant(bytes(scratch / x)) for x in ("named", "renamed"))
        self._disk = -1
        if any(mix.counts[name] for name in ("disk_read", "disk_write", "sync")):
            self._disk = self._make(scratch / "disk", _DISK_BYTES, os.O_DIRECT)

    def make_dirty(self) -> None:
        """The first write to a page since the kernel saved it would count as one to the disk."""
        os.pwrite(self._written, self._content, 0)

    def rows(self, counts: Counter[str], sizes: Counter[str]) -> dict[str, Row]:
        rows = {}
        for name, call, file, size, length in (
            ("file_read", Call.PREAD, self._read, sizes["file_read"], LARGEST_COPY),
            ("file_write", Call.PWRITE, self._written, sizes["file_write"], LARGEST_COPY),
            ("disk_read", Call.PREAD, self._disk, DISK_BLOCK, _DISK_BYTES),
            ("disk_write", Call.PWRITE, self._disk, DISK_BLOCK, _DISK_BYTES),
            ("sync", Call.PWRITE, self._disk, PAGE, _DISK_BYTES),
        ):
            offset = {"cursor": ctypes.addressof(self._cursors[name]), "place": 4}
            offset.update(stride=size, limit=length - size + 1)
            rows[name] = row(counts[name], call, file, self._buffer, size, **offset)
        through = (self._buffer, sizes["pipe"])
        return {
            **rows,
            "flush": row(counts["sync"], Call.FDATASYNC, self._disk),
            "pipe_write": row(counts["pipe"], Call.WRITE, self._pipe[1], *through),
            "pipe_read": row(counts["pipe"], Call.READ, self._pipe[0], *through),
            "open": row(counts["open"], Call.OPENAT, _HERE, self._name, os.O_RDONLY),
            "close": row(counts["open"], Call.CLOSE, next_descriptors()[0]),
            "stat": row(counts["stat"], Call.STAT, self._name, self._buffer),
            "rename": row(counts["rename"], Call.RENAME, self._name, self._other),
            "rename_back": row(counts["rename"], Call.RENAME, self._other, self._name),
        }

    def bulk_rows(self, count: int) -> dict[str, Row]:
        whole = (self._buffer, LARGEST_COPY, 0)
        return {
            "read": row(count, Call.PREAD, self._read, *whole),
            "write": row(count, Call.PWRITE, self._written, *whole),
        }

    def _make(self, path: Path, size: int = LARGEST_COPY, flags: int = 0) -> int:
        file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_TRUNC | flags, 0o600)
        # Page by page, since newer kernels cache a file in pieces as large as its first writes.
        piece = memoryview(self._content)[: LARGEST_COPY if flags else PAGE]
        for _ in range(size // len(piece)):
            os.write(file, piece)
        os.fsync(file)
        return file

"""What was read from run files, kept so that 10,000 of them need not be opened again.

Whatever is kept may be deleted at any time.
"""

import contextlib
import json
import os
import time
import zlib
from pathlib import Path
from typing import Any

from twinbench import __version__
from twinbench.files import write_durably

_SETTLED_NS = 3_000_000_000  # some file systems' clocks tick every 2 s


def stamp_file(path: Path) -> str:
    """It changes with every write. Empty while the file is open, or was written just now."""
    try:
        found = path.stat()
    except OSError:
        return ""
    if time.time_ns() - found.st_ctime_ns < _SETTLED_NS or os.path.lexists(f"{path}-wal"):
        return ""
    return f"{path.name} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"


def load_memory(memory: Path) -> dict[str, Any]:
    """Empty if it is damaged, or another release's."""
    try:
        head, _, content = memory.read_bytes().partition(b"\n")
        return dict(json.loads(content)) if head.decode() == _describe(content) else {}
    except (OSError, ValueError, TypeError):
        return {}


def save_memory(memory: Path, kept: dict[str, Any]) -> None:
    """It is private, as runs are."""
    content = json.dumps(kept)
    with contextlib.suppress(OSError):
        write_durably(memory, f"{_describe(content.encode())}\n{content}", private=True)


def _describe(content: bytes) -> str:
    return f"{__version__} {zlib.crc32(content):08x}"

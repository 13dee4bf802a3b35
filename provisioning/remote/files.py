"""The run's files, which arrive as plain bytes between two requests."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Callable

from ..agent.frames import Message
from . import lease
from .system import Refusal, free_space

_SPARE = 256 << 20  # someone else's disk is never filled


def lacks(name: str, size: int) -> Message:
    """A file is there only once it is whole, and its name stands for its content."""
    if (lease.folder() / name).exists():
        return {"lacks": False}
    if (free := free_space(lease.folder())) < size + _SPARE:
        raise Refusal(
            f"has {free >> 20} MiB free in {lease.folder()}, and needs {size + _SPARE >> 20}",
            "Free some, or name another disk's folder: ssh://HOST?folder=/PATH.",
        )
    return {"lacks": True}


def receive(
    read: Callable[[int], bytes], name: str, size: int, parts: list[tuple[int, int]]
) -> None:
    """Each part is a start and a length. The rest of the file is a hole."""
    path = lease.folder() / Path(name).name
    unfinished = path.with_name("unfinished")
    with unfinished.open("wb") as file:
        file.truncate(size)
        for start, length in parts:
            file.seek(start)
            while length:
                length -= file.write(read(min(length, 1 << 20)))
        file.flush()
        os.fsync(file.fileno())
    unfinished.rename(path)

"""What can be removed, and what stays."""

import contextlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from twinbench.machines.protocols import Item


@dataclass
class Inventory:
    items: list[Item] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # what is ours and stays, and why
    problems: list[str] = field(default_factory=list)  # where we could not look


def size_on_disk(path: Path) -> int:
    inside = () if path.is_symlink() else os.walk(path)
    total = 0
    for each in (path, *(Path(folder, name) for folder, _, names in inside for name in names)):
        with contextlib.suppress(OSError):
            total += each.lstat().st_blocks * 512
    return total

"""One thing that can be removed."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from twinbench.errors import TwinbenchError


@dataclass
class Item:
    kind: str
    name: str
    size: int  # bytes on disk
    remove: Callable[[], None]
    removed: bool = False
    problem: str | None = None

    def try_to_remove(self) -> None:
        try:
            self.remove()
        except TwinbenchError as error:
            self.problem = error.message
        except OSError as error:
            self.problem = str(error)
        self.removed = self.problem is None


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

"""A control group for each command, so that even a daemon that it starts can be ended.

A command is born in the agent's own group, and the agent moves out only if something stayed
behind. Moving a process waits for every CPU, which must not fall into a trial's time.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import signal
import time
from pathlib import Path

from .system import read_text

_ENDING_SECONDS = 30  # a process that waits for a dead disk cannot be killed


class Groups:
    """Without control groups under `root`, only a command's process group is ended."""

    def __init__(self, root: Path) -> None:
        self._root, self._numbers = root, itertools.count()
        self._own: Path | None = None
        self._kept: dict[str, list[tuple[int, Path | None]]] = {}

    def open(self) -> None:
        if (self._root / "cgroup.procs").exists():
            self._move_on()

    def keep(self, name: str, leader: int) -> None:
        """Set aside what the latest command has left running, until `end`."""
        self._kept.setdefault(name, []).append((leader, self._leave()))

    def end(self, name: str) -> None:
        for leader, group in self._kept.pop(name, ()):
            if group:
                _empty(group)
            elif not self._own:
                signal_group(leader, signal.SIGKILL)

    def list_threads(self) -> list[int]:
        """Of all commands and services."""
        files = self._root.glob("command-*/cgroup.threads")
        return [int(thread) for file in files for thread in read_text(file).split()]

    def _leave(self) -> Path | None:
        group = self._own
        if group is None or _members(group) == [os.getpid()]:
            return None
        self._move_on()
        return group

    def _move_on(self) -> None:
        self._own = self._root / f"command-{next(self._numbers)}"
        self._own.mkdir()
        (self._own / "cgroup.procs").write_text("0")


def signal_group(leader: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, number)


def _members(group: Path) -> list[int]:
    return list(map(int, read_text(group / "cgroup.procs").split()))


def _empty(group: Path) -> None:
    """Returns once they are gone, so that their exit does not run into the next trial."""
    with contextlib.suppress(OSError):  # from Linux 5.14; no process can fork its way out
        (group / "cgroup.kill").write_text("1")
    deadline = time.monotonic() + _ENDING_SECONDS
    while (members := _members(group)) and time.monotonic() < deadline:
        for member in members:
            with contextlib.suppress(ProcessLookupError):
                os.kill(member, signal.SIGKILL)
        time.sleep(0.002)
    with contextlib.suppress(OSError):
        group.rmdir()


# The boot mounts the agent's own group there.
GROUPS = Groups(Path(os.environ.get("TWINBENCH_GROUPS", "/run/twinbench-commands")))

"""Runs on one host take turns, because they would measure on the same cores.

The lock and the places in the queue are abstract sockets: they hold across users, and vanish with
their process. A place's name has its time of arrival and all that others may know of it, so the
kernel's list of sockets is the queue.
"""

import contextlib
import hashlib
import math
import os
import re
import socket
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, Self

from twinbench.machines.address import is_local, machine_of

POLL_SECONDS = 0.5
BUILD = "build"  # builds disturb runs, and not each other
HERE = "qemu:///session"  # as good as any local address: they all share one queue

WhileWaiting = Callable[[int, Callable[[], None]], None]
"""Told how many runs are ahead, and how to let others pass until it returns."""

_PLACE = r"twinbench-queue-(\w+)-([\d.]+)/(\d+)/(\w*)/(\d*)/(\d*)"


class Queued(NamedTuple):
    ticket: str
    user: int
    what: str  # a run's id, or a word such as "build"
    has_turn: bool
    seconds_left: float | None  # to its limit on rounds; None also once that estimate has passed


class QueuePlace:
    """In the queue of the host at `uri`, from now until it is closed."""

    def __init__(self, uri: str, what: str, seconds: float | None = None) -> None:
        self.host = name_queue(uri)
        self._ticket = f"{time.monotonic_ns():020}.{os.getpid()}"
        self._what, self._seconds, self._has_turn = re.sub(r"\W", "", what)[:12], seconds, False
        self._socket: socket.socket | None = None
        self._name = ""
        self.hold()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def fileno(self) -> int:
        assert self._socket
        return self._socket.fileno()

    def take_over(self, held: socket.socket) -> None:
        """Move up to a place that another process has passed on, if that is in this queue."""
        found = re.search(_PLACE, os.fsdecode(held.getsockname()))
        if found and found[1] == self.host:
            self.close()
            self._ticket, self._socket, self._name = found[2], held.dup(), found[0]

    def count_ahead(self) -> int:
        others = (x for x in read_queue(self.host) if x.ticket != self._ticket)
        return sum((x.has_turn or x.ticket < self._ticket) and not self._suits(x) for x in others)

    def _suits(self, other: Queued) -> bool:
        return other.what == self._what == BUILD

    def expect(self, seconds: float | None) -> None:
        """Tell those behind how long this may still take."""
        self._seconds = seconds
        if self._socket:
            self.hold()

    @contextlib.contextmanager
    def turn(self, while_waiting: WhileWaiting) -> Iterator[None]:
        """First come, first served."""
        with socket.socket(socket.AF_UNIX) as lock:
            while True:
                self.hold()
                if not (ahead := self.count_ahead()):
                    with contextlib.suppress(OSError):
                        lock.bind(f"\0twinbench-measuring-{self.host}")
                        break
                    if any(x.has_turn and self._suits(x) for x in read_queue(self.host)):
                        break
                while_waiting(max(ahead, 1), self.close)
                time.sleep(POLL_SECONDS)
            self._has_turn = True
            self.hold()
            yield

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket, self._name = None, ""

    def hold(self) -> None:
        """Also after `close`, with its first time of arrival."""
        seconds = "" if self._seconds is None else min(math.ceil(self._seconds), 10**8)
        since = round(time.monotonic()) if self._has_turn else ""
        place = f"twinbench-queue-{self.host}-{self._ticket}"
        name = f"{place}/{os.geteuid()}/{self._what}/{seconds}/{since}"
        if name != self._name:
            renamed = socket.socket(socket.AF_UNIX)
            with contextlib.suppress(OSError):  # the process that passed it on still has that name
                renamed.bind(f"\0{name}")
                self.close()
                self._socket, self._name = renamed.dup(), name
            renamed.close()


@contextlib.contextmanager
def take_turn(uri: str, what: str, while_waiting: WhileWaiting) -> Iterator[None]:
    with QueuePlace(uri, what) as place, place.turn(while_waiting):
        yield


def name_queue(uri: str) -> str:
    return "local" if is_local(uri) else hashlib.sha256(machine_of(uri).encode()).hexdigest()[:16]


def read_queue(host: str) -> list[Queued]:
    """Whoever has the turn, then the others in their order."""
    try:
        sockets = Path("/proc/net/unix").read_text(errors="replace")
    except OSError:  # the lock alone still keeps runs apart
        return []
    places = {}
    for queue, ticket, user, what, seconds, since in re.findall(f"@{_PLACE}", sockets):
        if queue == host:
            spent = time.monotonic() - int(since) if since else 0
            left = round(int(seconds) - spent) if seconds and int(seconds) > spent else None
            places[ticket] = Queued(ticket, int(user), what, bool(since), left)
    return sorted(places.values(), key=lambda place: (not place.has_turn, place.ticket))

"""The queue that is kept on a libvirt host itself, for runs that come from different machines.

A place is a sparse volume with a number in its name. Its runner makes it a byte longer every few
seconds, so that others can tell it from one whose runner has lost its power or its network.
"""

import contextlib
import random
import re
import threading
import time
from collections.abc import Callable, Iterator

import libvirt

from twinbench.errors import HostError
from twinbench.machines.libvirt.connection import explained
from twinbench.machines.libvirt.resources import run_of
from twinbench.machines.libvirt.volumes import Pool
from twinbench.machines.protocols import WaitBehind

POLL_SECONDS = 2.0
BEAT_SECONDS = 10.0
DEAD_SECONDS = 45.0


def list_places(pool: Pool) -> list[tuple[int, str]]:
    """Each one's number and volume, the first first."""
    found = (re.fullmatch(r"tb-.+-place(\d+)", name) for name in pool.names())
    return sorted((int(match[1]), match[0]) for match in found if match)


@contextlib.contextmanager
def take_host(
    connection: libvirt.virConnect, pool: Pool, prefix: str, wait_behind: WaitBehind
) -> Iterator[Callable[[], None]]:
    """Yields a check that raises if the place was lost. The sweep of `prefix` gives it up."""
    place, ended = _Place(pool, prefix), threading.Event()

    def beat() -> None:
        while not ended.wait(BEAT_SECONDS):
            place.beat()

    threading.Thread(target=beat, name="place", daemon=True).start()
    try:
        while ahead := place.find_ahead(_runs_with_guests(connection)):
            wait_behind(ahead, place.leave)
            time.sleep(POLL_SECONDS)
        yield place.refuse_lost
    finally:
        ended.set()


class _Place:
    def __init__(self, pool: Pool, prefix: str) -> None:
        self._pool, self._prefix = pool, prefix
        self._own: tuple[int, str] | None = None
        self._lost: tuple[int, str] | None = None
        self._last_changed: dict[str, tuple[int | None, float]] = {}

    def find_ahead(self, with_guests: set[str]) -> list[str]:
        """Guests count without a place too: their run may keep its volumes in another folder."""
        if self._own not in list_places(self._pool):
            self._join()
        places = list_places(self._pool)
        runs = (
            run_of(name) or name
            for number, name in places
            if self._own and number < self._own[0] and self._is_alive(name, with_guests)
        )
        return list(dict.fromkeys([*runs, *sorted(with_guests - {run_of(f"{self._prefix}x")})]))

    def leave(self) -> None:
        if own := self._own:
            self._own = None
            self._pool.delete(own[1])

    def beat(self) -> None:
        with contextlib.suppress(HostError):  # the runner meets the same trouble
            if (own := self._own) and not self._pool.grow(own[1]):
                self._lost = own

    def refuse_lost(self) -> None:
        if self._lost == self._own:
            raise HostError(
                "Another run took the host while this one was silent.",
                "Keep this machine awake and connected, and continue with `twinbench resume`.",
            )

    def _join(self) -> None:
        """Of two that choose at once, the later to look sees the other, and chooses again."""
        while True:
            number = max((number for number, _ in list_places(self._pool)), default=0) + 1
            own = number, f"{self._prefix}place{number}"
            self._pool.create_sparse(own[1])
            if not any(other[0] >= number for other in list_places(self._pool) if other != own):
                self._own, self._lost = own, None
                return
            self._pool.delete(own[1])
            time.sleep(random.uniform(0, POLL_SECONDS))

    def _is_alive(self, name: str, with_guests: set[str]) -> bool:
        length, now = self._pool.length(name), time.monotonic()
        if name not in self._last_changed or self._last_changed[name][0] != length:
            self._last_changed[name] = length, now
        if now - self._last_changed[name][1] < DEAD_SECONDS or run_of(name) in with_guests:
            return True
        self._pool.delete(name)
        return False


def _runs_with_guests(connection: libvirt.virConnect) -> set[str]:
    with explained("list the host's guests"):
        domains = connection.listAllDomains(libvirt.VIR_CONNECT_LIST_DOMAINS_TRANSIENT)
        return set(filter(None, (run_of(domain.name()) for domain in domains)))

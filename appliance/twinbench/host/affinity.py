"""Keeps runners and viewers off the cores that are being measured."""

import contextlib
import os
import threading
from collections.abc import Iterator

from twinbench.model.host import HostSetup

ROAMING = "roaming"  # the name of threads that must see every CPU
_AT_START = os.sched_getaffinity(0)


@contextlib.contextmanager
def off_the_guests_cpus(host: HostSetup | None) -> Iterator[None]:
    """Applies to this thread and to those it starts, so enter it before starting any."""
    allowed = os.sched_getaffinity(0)
    if not (spare := _spare(host, allowed)):
        yield
        return
    os.sched_setaffinity(0, spare)
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def make_way_for(host: HostSetup | None) -> None:
    """For a run that turns up later: moves the threads that are already there."""
    if spare := _spare(host, _AT_START):
        for thread in threading.enumerate():
            if thread.name != ROAMING and thread.native_id:
                with contextlib.suppress(OSError):  # it has ended meanwhile
                    os.sched_setaffinity(thread.native_id, spare)


def use_all_cpus() -> None:
    """For this thread."""
    with contextlib.suppress(OSError):
        os.sched_setaffinity(0, _AT_START)


def _spare(host: HostSetup | None, allowed: set[int]) -> set[int]:
    return allowed & host.spare_cpus if host else set()

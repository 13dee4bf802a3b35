"""Sitting out a restart of libvirt's daemon, or a break in the link to it."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator

import libvirt

from twinbench.errors import HostError
from twinbench.machines.libvirt.connection import connect

_PATIENCE_SECONDS = 120
_POLL_SECONDS = 2.0


def patience() -> int:
    chosen = os.environ.get("TWINBENCH_RECONNECT_SECONDS", "")
    return int(chosen) if chosen.isdecimal() else _PATIENCE_SECONDS


@contextlib.contextmanager
def connect_patiently(
    uri: str, checkpoint: Callable[[], None] = lambda: None
) -> Iterator[libvirt.virConnect]:
    deadline = time.monotonic() + patience()
    with contextlib.ExitStack() as stack:
        while True:
            try:
                connection = stack.enter_context(connect(uri))
                break
            except HostError as error:
                if time.monotonic() >= deadline:
                    hint = f"{error.hint or ''} Then `twinbench resume` continues the run."
                    error.hint, error.may_pass = hint.strip(), False
                    raise
            checkpoint()
            time.sleep(_POLL_SECONDS)
        yield connection

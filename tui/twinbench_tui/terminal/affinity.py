"""Keeps the viewer off the cores that are being measured."""

import contextlib
import os
from collections.abc import Iterator
from urllib.parse import urlsplit

from twinbench.host.bench import Bench


@contextlib.contextmanager
def off_the_guests_cpus(bench: Bench) -> Iterator[None]:
    """Applies to this thread and to those it starts, so enter it before starting any."""
    allowed = os.sched_getaffinity(0)
    spare = allowed & set(bench.placement.controller)
    if urlsplit(bench.uri).netloc or not spare:
        yield
        return
    os.sched_setaffinity(0, spare)
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)

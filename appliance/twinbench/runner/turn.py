"""Runs on one host take turns, because they would measure on the same cores."""

import contextlib
import hashlib
import socket
import time
from collections.abc import Callable, Iterator

from twinbench.hypervisor.connection import is_local


@contextlib.contextmanager
def take_turn(uri: str, while_waiting: Callable[[], None]) -> Iterator[None]:
    """The lock is an abstract socket: it holds across users, and vanishes with its process."""
    host = "local" if is_local(uri) else hashlib.sha256(uri.encode()).hexdigest()[:16]
    with socket.socket(socket.AF_UNIX) as lock:
        while True:
            try:
                lock.bind(f"\0twinbench-measuring-{host}")
                break
            except OSError:
                while_waiting()
                time.sleep(0.5)
        yield

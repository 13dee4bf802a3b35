"""Waiting until an order to a run has taken effect."""

import time

from twinbench.execution.control import Command
from twinbench.store.reader import Run

_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 5


def wait_until_halted(run: Run, command: Command) -> None:
    """After a pause or a stop. A run may also end before its pause takes hold."""
    while run.is_live() and not (command == "pause" and run.status().state == "paused"):
        time.sleep(_POLL_SECONDS)


def wait_until_skipped(run: Run, workload: str, skipped: bool) -> None:
    """Only for a moment: a runner that is busy with something else takes the order after that."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (workload in run.status().skipped) != skipped and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


def wait_until_resumed(run: Run) -> None:
    while run.status().state == "paused":
        time.sleep(_POLL_SECONDS)

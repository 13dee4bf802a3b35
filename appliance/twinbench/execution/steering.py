"""The operator's wishes, taken in any thread and acted on at safe moments."""

import contextlib
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Literal

from twinbench.errors import RunEnded
from twinbench.execution.orders import record_order
from twinbench.model.requests import Order
from twinbench.store.writer import RunWriter

_POLL_SECONDS = 0.1


class Skipped(Exception):
    """Unwinds the workload under way. Its guests may be in any state."""


class Steering:
    """`submit` takes no lock, so a signal handler may call it."""

    def __init__(self, writer: RunWriter) -> None:
        self._writer = writer
        self._submitted: deque[Order] = deque()
        self._ending: Literal["stopped", "interrupted"] | None = None
        self._paused = False
        self._measuring: str | None = None  # the workload
        self._cut = False
        self.paused_seconds = 0.0
        self.on_change: Callable[[], None] = lambda: None  # of how long the run may still take

    def submit(self, order: Order) -> None:
        self._submitted.append(order)
        if order.command == "skip" and order.workload == self._measuring:
            self._cut = True
        if order.command in ("stop", "interrupt") and not self._ending:
            self._ending = "stopped" if order.command == "stop" else "interrupted"

    def checkpoint(self) -> None:
        """For any thread, at any moment."""
        if self._ending:
            raise RunEnded(self._ending)
        if self._cut and self._measuring and not self._paused:
            raise Skipped

    @contextlib.contextmanager
    def measuring(self, workload: str) -> Iterator[None]:
        """Inside, an order to skip that workload raises `Skipped` at the next checkpoint."""
        self._cut, self._measuring = False, workload
        try:
            yield
        finally:
            self._measuring = None

    def between_trials(self, freeze: Callable[[], None] = lambda: None) -> None:
        """Where a pause can take hold without spanning a timed interval."""
        self.take_orders()
        self.checkpoint()
        if not self._paused:
            return
        started = time.monotonic()
        freeze()
        self._writer.update(state="paused")
        self.on_change()
        while self._paused:
            time.sleep(_POLL_SECONDS)
            self.checkpoint()
            self.take_orders()
        self._writer.update(state="running")
        self.on_change()
        self.paused_seconds += time.monotonic() - started
        self.checkpoint()

    def take_orders(self) -> None:
        """Store each with the run."""
        while self._submitted:
            order = self._submitted.popleft()
            record_order(self._writer, order)
            self.on_change()
            if order.command in ("pause", "resume"):
                self._paused = order.command == "pause"

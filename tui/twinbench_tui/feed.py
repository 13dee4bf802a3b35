"""Follows a run's file from a thread, so that a slow disk never holds up a key."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from textual.message import Message

from twinbench.analysis.result import Result
from twinbench.errors import TwinbenchError
from twinbench.store.reader import Run
from twinbench.store.results import read_result
from twinbench_tui.tasks import as_twinbench_error

TICK_SECONDS = 0.5
TRIALS_SECONDS = 3.0  # between repaints for new trials, which cost the host being measured


@dataclass
class Changed(Message):
    result: Result


@dataclass
class ReadFailed(Message):
    error: TwinbenchError


class Follower:
    """A complete round and the effect of an order show at the next look. Trials can wait."""

    def __init__(self, run: Run, known: Result | None) -> None:
        self._run, self._known = run, known
        self._due = 0.0
        self._stamp: object = None

    def look(self) -> Result:
        stamp = self._run.stamp()
        if self._known is None or stamp != self._stamp or time.monotonic() >= self._due:
            self._stamp, self._due = stamp, time.monotonic() + TRIALS_SECONDS
            self._known = read_result(self._run, self._known)
        return self._known


class Feed(threading.Thread):
    """Posts each change. A daemon, unlike Textual's workers, which leaving would wait for."""

    def __init__(self, shown: Result, post: Callable[[Message], object]) -> None:
        super().__init__(name="feed", daemon=True)
        self._run_file = shown.file
        self._known: Result | None = shown
        self._post = post
        self._closing = threading.Event()

    def close(self) -> None:
        self._closing.set()

    def run(self) -> None:
        while not self._closing.is_set():
            try:
                with Run(self._run_file) as run:
                    self._follow(Follower(run, self._known))
            except Exception as error:  # or the screen would stand still, and not say so
                self._known = None  # the file may be another when it can be read again
                self._post(ReadFailed(as_twinbench_error(error)))
                self._closing.wait(4 * TICK_SECONDS)

    def _follow(self, follower: Follower) -> None:
        while not self._closing.wait(TICK_SECONDS):
            result = follower.look()
            if result is not self._known and _differs(result, self._known):
                self._post(Changed(result))
            self._known = result


def _differs(result: Result, known: Result | None) -> bool:
    """A trial is news even where it moves no figure."""
    return known is None or result.records.last_trial != known.records.last_trial or result != known

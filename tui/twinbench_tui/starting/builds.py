"""Builds, and the look for mitigations that may need one. They go on under any screen."""

import time
from collections import deque
from collections.abc import Callable
from typing import TypeVar

from textual.screen import Screen

from twinbench.errors import TwinbenchError
from twinbench.progress import Progress, Update
from twinbench.service.builder import Builder
from twinbench_tui.tasks import in_background

Outcome = TypeVar("Outcome")
_LOG_LINES = 8


class Build:
    def __init__(self, title: str) -> None:
        self.title, self.builder = title, Builder()
        self.latest, self.output = Update("Preparing"), deque[str](maxlen=_LOG_LINES)
        self._started = time.monotonic()
        self.failure: TwinbenchError | None = None
        self.go_on: Callable[[], object] | None = None  # once it has succeeded
        self.watched = False  # its dialog is open

    @property
    def under_way(self) -> bool:
        return not (self.failure or self.go_on)

    @property
    def step(self) -> str:
        return "Stopping, and tidying up" if self.builder.cancelled else self.latest.step

    @property
    def clock(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        return f"{minutes}:{seconds:02}"

    def note(self, update: Update) -> None:
        """In the worker's thread. Screens look when they have time: a build prints a lot."""
        self.latest = update
        if update.line:
            self.output.append(update.line)


BUILDS: list[Build] = []  # under way, or ended with something for the operator to see


def start_build(
    screen: Screen[None],
    title: str,
    work: Callable[[Builder, Progress], Outcome],
    then: Callable[[Outcome], object],
    *,
    opens_dialog: bool = False,
) -> Build:
    """A `then` that opens a dialog waits for the operator, who may be typing elsewhere."""
    build, app = Build(title), screen.app

    def succeeded(outcome: Outcome) -> None:
        if build.builder.cancelled:
            BUILDS.remove(build)
        elif opens_dialog:
            build.go_on = lambda: then(outcome)
            announce(f"{title}: ready.", False)
        else:
            BUILDS.remove(build)
            then(outcome)

    def failed(error: TwinbenchError) -> None:
        if build.builder.cancelled:
            BUILDS.remove(build)
        else:
            build.failure = error
            announce(f"{title}: failed.", True)

    def announce(text: str, bad: bool) -> None:
        if not build.watched:
            text += " Open it under Builds, on Home."
            app.notify(text, severity="error" if bad else "information", timeout=10, markup=False)

    BUILDS.append(build)
    in_background(app, lambda: work(build.builder, build.note), succeeded, failed, whole_host=True)
    return build

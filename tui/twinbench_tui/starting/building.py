"""Shows a build as it goes, and lets the operator call it off."""

import time
from collections import deque
from collections.abc import Callable
from typing import TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import ModalScreen

from twinbench.errors import TwinbenchError
from twinbench.progress import Progress, Update
from twinbench.service.builder import Builder
from twinbench_tui import styles
from twinbench_tui.content import apart, block, line
from twinbench_tui.dialogs.confirm import confirm
from twinbench_tui.tasks import in_background
from twinbench_tui.widgets.drawing import Drawing
from twinbench_tui.widgets.footer import footer

Outcome = TypeVar("Outcome")
_LOG_LINES = 8


class Building(ModalScreen[Outcome]):
    """Ends with what `work` returns, or with None if that failed or was cancelled."""

    BINDINGS = [
        Binding("escape,q", "cancel", "Cancel"),
        Binding("escape,q,enter", "dismiss", "Close"),
    ]

    def __init__(self, title: str, work: Callable[[Builder, Progress], Outcome]) -> None:
        super().__init__()
        self._title, self._work, self._builder = title, work, Builder()
        self._latest, self._output = Update("Preparing"), deque[str](maxlen=_LOG_LINES)
        self._started = time.monotonic()
        self._failure: TwinbenchError | None = None
        self._ended: Callable[[], object] | None = None
        self._body = Drawing(self._draw, classes="dialog")

    def compose(self) -> ComposeResult:
        self._body.set_title(line(self._title))
        yield from (self._body, footer())

    def on_mount(self) -> None:
        self.set_interval(0.25, self._tick)
        in_background(
            self,
            lambda: self._work(self._builder, self._progress),
            self._succeed,
            self._fail,
            whole_host=True,
        )

    def _progress(self, update: Update) -> None:
        """In the worker's thread. The screen looks when it has time: a build prints a lot."""
        self._latest = update
        if update.line:
            self._output.append(update.line)

    def _succeed(self, outcome: Outcome) -> None:
        self._ended = lambda: self.dismiss(outcome)
        self._tick()

    def _fail(self, error: TwinbenchError) -> None:
        if self._builder.cancelled:
            self._ended = self.dismiss
        else:
            self._failure = error
            self.refresh_bindings()
        self._tick()

    def _tick(self) -> None:
        if self._ended and self.app.screen is self:  # not from under a question
            ended, self._ended = self._ended, None
            ended()
        else:
            self._body.redraw()

    def _draw(self, width: int) -> list[Content]:
        if error := self._failure:
            cause = block(f"✗ {error.message}", styles.BAD).wrap(width)
            cause = cause if len(cause) <= 14 else [*cause[:4], Content("…"), *cause[-9:]]
            return [*cause, *block(error.hint or "", styles.STRONG).wrap(width)]
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        step = "Cancelling, and tidying up" if self._builder.cancelled else self._latest.step
        lines = [apart(line(step, styles.STRONG), line(f"{minutes}:{seconds:02}"), width)]
        if (share := self._latest.share) and not self._builder.cancelled:
            filled = round(width * share)
            lines.append(Content.assemble(("━" * filled, styles.ACTIVE), "─" * (width - filled)))
        return lines + [line(text, styles.MUTED) for text in self._output.copy()]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"cancel": not self._failure, "dismiss": bool(self._failure)}.get(action, True)

    def action_cancel(self) -> None:
        consequence = "What has been built so far is thrown away."
        confirm(self, "Cancel the build?", consequence, self._builder.cancel)

"""Results go to standard output and all else to standard error, so that --json stays alone."""

import contextlib
import json
import threading
import time
from collections.abc import Iterator

import click

from twinbench import terminal
from twinbench.progress import Progress, Update
from twinbench.text import one_line, printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")

_TICK_SECONDS = 1
# Between signs of life where a line cannot be redrawn. It grows, so that a night's log stays short.
_QUIET_SECONDS, _MOST_QUIET_SECONDS = 30, 300


def show(text: str) -> None:
    click.echo(printable(text))


def show_json(**content: object) -> None:
    click.echo(json.dumps({"format": 1, **content}, indent=1, default=str))


def note(text: str) -> None:
    with terminal.cleared():
        click.echo(printable(text), err=True)


def note_going_on(run: str) -> None:
    note(f"Run {run} goes on. Watch it: twinbench attach {run}; end it: twinbench stop {run}")


class Pulse:
    """Shows that slow work is alive: in a line that is redrawn, or else in one now and then."""

    def __init__(self) -> None:
        self._redraws = terminal.can_redraw()
        self._started = self._last_said = time.monotonic()

    def __enter__(self) -> "Pulse":
        return self

    def __exit__(self, *_: object) -> None:
        terminal.redraw("")

    @property
    def clock(self) -> str:
        return "[{}:{:02}]".format(*divmod(int(time.monotonic() - self._started), 60))

    def say(self, text: str) -> None:
        """A line that stays."""
        note(text)
        self._last_said = time.monotonic()

    def beat(self, doing: str) -> None:
        """Call it about once a second."""
        now, line = time.monotonic(), f"{self.clock}   {one_line(doing) or 'still going'}"
        quiet = min(max(_QUIET_SECONDS, (now - self._started) / 10), _MOST_QUIET_SECONDS)
        if self._redraws:
            terminal.redraw(line)
        elif now - self._last_said >= quiet:
            self.say(line[:160])


@contextlib.contextmanager
def build_progress() -> Iterator[Progress]:
    """A line for each step. The pulse has its latest output, and beats on while it is silent."""
    latest: Update | None = None
    over = threading.Event()

    def progress(update: Update) -> None:
        nonlocal latest
        latest = update
        if not update.line:
            pulse.say(f"{pulse.clock} {update.step}")

    def keep_beating() -> None:
        with contextlib.suppress(OSError):  # nobody is reading any more
            while not over.wait(_TICK_SECONDS):
                if latest:
                    pulse.beat(latest.line)

    with Pulse() as pulse:
        (beating := threading.Thread(target=keep_beating, daemon=True)).start()
        try:
            yield progress
        finally:
            over.set()
            beating.join()

"""Results go to standard output and all else to standard error, so that --json stays alone."""

import contextlib
import json
import os
import shutil
import sys
import time
from collections.abc import Iterator

import click

from twinbench.progress import Progress, Update
from twinbench.text import printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")

_QUIET_SECONDS = 20  # between signs of life where lines cannot be redrawn


def show(text: str) -> None:
    click.echo(printable(text))


def show_json(**content: object) -> None:
    click.echo(json.dumps({"format": 1, **content}, indent=1, default=str))


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def note_going_on(run: str) -> None:
    note(f"Run {run} goes on. Watch it: twinbench attach {run}; end it: twinbench stop {run}")


@contextlib.contextmanager
def build_progress() -> Iterator[Progress]:
    """A line for each step; below it, on a terminal, the step's latest output and its time."""
    redraws = sys.stderr.isatty() and os.environ.get("TERM", "dumb") != "dumb"
    started = last_shown = time.monotonic()

    def progress(update: Update) -> None:
        nonlocal last_shown
        now = time.monotonic()
        clock = f"[{int(now - started) // 60}:{int(now - started) % 60:02}]"
        detail = f"{clock}   {printable(update.line).strip().expandtabs()}"
        if not update.line:
            clear()
            note(f"{clock} {update.step}")
        elif redraws:
            clear()
            click.echo(detail[: shutil.get_terminal_size().columns - 1], nl=False, err=True)
        elif now - last_shown > _QUIET_SECONDS:
            note(detail[:160])
        else:
            return
        last_shown = now

    def clear() -> None:
        if redraws:
            click.echo("\r\x1b[K", nl=False, err=True)

    try:
        yield progress
    finally:
        clear()

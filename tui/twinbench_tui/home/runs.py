"""Past and live runs."""

import math
import time
from collections.abc import Container, Sequence
from datetime import datetime
from pathlib import Path

from textual.content import Content

from twinbench.model.status import LIVE_STATES
from twinbench.store.catalog import list_runs, run_file_of
from twinbench.store.summary import Summary, summarise
from twinbench.text import plural
from twinbench_tui import styles
from twinbench_tui.content import GAP, join, left, line, right
from twinbench_tui.widgets.menu import Option

_MANY = 200  # runs
_STALE_SECONDS = 60


class Catalog:
    """For a worker's thread. A run that begins or goes on makes a file beside its own, so all are
    listed again only when their folder has changed."""

    def __init__(self) -> None:
        self._runs: list[Summary] = []
        self._listed = 0, -math.inf  # the folder's time of change, and our own clock

    def look(self) -> list[Summary]:
        """Live ones first, then the newest."""
        folder = run_file_of("any").parent
        changed, (before, when) = folder.stat().st_mtime_ns if folder.exists() else 0, self._listed
        is_cheap = len(self._runs) < _MANY
        if is_cheap or changed != before or time.monotonic() - when > _STALE_SECONDS:
            self._runs, self._listed = list_runs(), (changed, time.monotonic())
        else:
            self._runs = [summarise(x.file) if is_live(x) else x for x in self._runs]
        return sorted(self._runs, key=lambda run: (is_live(run), run.created), reverse=True)


def is_live(run: Summary) -> bool:
    return run.state in LIVE_STATES


def run_options(runs: Sequence[Summary], marked: Container[Path]) -> list[Option]:
    options = []
    for run in runs:
        state = "waiting" if run.waiting else run.state or "unreadable"
        started = f"{datetime.fromisoformat(run.created).astimezone():%b %d %H:%M}"
        cells = [
            Content("*" if run.file in marked else " ") + left(line(run.run, styles.STRONG), 8),
            line(started, styles.MUTED),
            left(line(state, styles.STATES.get(state, styles.BAD)), len("interrupted")),
            line(run.problem or " ".join([run.headline, *(f"#{tag}" for tag in run.tags)])),
        ]
        rounds = right(line(plural(run.rounds, "round"), styles.MUTED), 9)
        options.append(Option(str(run.file), join(GAP, cells), rounds))
    return options

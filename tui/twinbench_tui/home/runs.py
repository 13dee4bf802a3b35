"""Past and live runs."""

import heapq
import math
import time
from collections.abc import Container, Iterable
from datetime import datetime
from itertools import takewhile
from pathlib import Path

from textual.content import Content

from twinbench.model.status import LIVE_STATES
from twinbench.store.catalog import list_runs, run_file_of, run_files
from twinbench.store.summary import Summary, summarise
from twinbench.text import plural
from twinbench_tui import styles
from twinbench_tui.content import GAP, join, left, line, right
from twinbench_tui.widgets.menu import Option

_MANY = 200  # runs
_FIRST_FEW = 40
_STALE_SECONDS = 300


class Catalog:
    """For a worker's thread. A run that begins or goes on makes a file beside its own, so all are
    listed again only when their folder has changed."""

    def __init__(self) -> None:
        self._runs: list[Summary] = []
        self._listed = 0, -math.inf  # the folder's time of change, and our own clock

    def glance(self) -> list[Summary]:
        """Of many runs, those that were last written to. Reading all may take half a minute."""
        files = run_files()
        if len(files) < _MANY:
            return []
        latest = heapq.nlargest(_FIRST_FEW, files, key=lambda file: file.lstat().st_mtime)
        return _in_order(map(summarise, latest))

    def look(self) -> list[Summary]:
        folder = run_file_of("any").parent
        changed, (before, when) = folder.stat().st_mtime_ns if folder.exists() else 0, self._listed
        is_cheap = len(self._runs) < _MANY
        if is_cheap or changed != before or time.monotonic() - when > _STALE_SECONDS:
            self._runs, self._listed = _in_order(list_runs()), (changed, time.monotonic())
        elif live := list(takewhile(is_live, self._runs)):
            again = [summarise(run.file) for run in live]
            if again != live:
                self._runs = _in_order([*again, *self._runs[len(live) :]])
        return self._runs


def _in_order(runs: Iterable[Summary]) -> list[Summary]:
    """Live ones first, then the newest."""
    return sorted(runs, key=lambda run: (is_live(run), run.created), reverse=True)


def is_live(run: Summary) -> bool:
    return run.state in LIVE_STATES


def word_run(run: Summary) -> tuple[str, str, str, str]:
    """Its id, start, state and title, which are also what the filter looks in."""
    started = f"{datetime.fromisoformat(run.created).astimezone():%b %d %H:%M}"
    state = "waiting" if run.waiting else run.state or "unreadable"
    title = run.problem or " ".join([run.headline, *(f"#{tag}" for tag in run.tags)])
    return run.run, started, state, title


def offer_run(run: Summary, marked: Container[Path]) -> Option:
    name, started, state, title = word_run(run)
    cells = [
        Content("*" if run.file in marked else " ") + left(line(name, styles.STRONG), 8),
        line(started, styles.MUTED),
        left(line(state, styles.STATES.get(state, styles.BAD)), len("interrupted")),
        line(title),
    ]
    rounds = right(line(plural(run.rounds, "round"), styles.MUTED), 9)
    return Option(name, join(GAP, cells), rounds)

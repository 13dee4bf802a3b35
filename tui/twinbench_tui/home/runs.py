"""Past and live runs."""

from collections.abc import Container, Sequence
from datetime import datetime
from pathlib import Path

from textual.content import Content

from twinbench.model.status import LIVE_STATES
from twinbench.store.catalog import run_files
from twinbench.store.ownership import is_owned
from twinbench.store.summary import Summary, summarise
from twinbench.text import plural
from twinbench_tui import styles
from twinbench_tui.content import GAP, join, left, line, right
from twinbench_tui.widgets.menu import Option


class Catalog:
    """For a worker's thread. Reads again only the runs that may have changed."""

    def __init__(self) -> None:
        self._known: dict[Path, tuple[int, Summary]] = {}

    def look(self) -> list[Summary]:
        """Live ones first, then the newest."""
        known, self._known = self._known, {}
        for file in run_files():
            try:
                changed = file.lstat().st_mtime_ns
                before, summary = known.get(file, (None, None))
                if not summary or before != changed or is_live(summary) or is_owned(file):
                    summary = summarise(file)
            except FileNotFoundError:
                continue
            self._known[file] = changed, summary
        runs = (summary for _, summary in self._known.values())
        return sorted(runs, key=lambda run: (is_live(run), run.created), reverse=True)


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
            line(run.problem or run.headline),
        ]
        rounds = right(line(plural(run.rounds, "round"), styles.MUTED), 9)
        options.append(Option(str(run.file), join(GAP, cells), rounds))
    return options

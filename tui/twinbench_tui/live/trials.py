"""The selected row's trials, as they arrive."""

from functools import partial
from pathlib import Path

from textual.content import Content

from twinbench.analysis.result import Result
from twinbench.errors import TwinbenchError
from twinbench.model.records import RoundTrial
from twinbench.store.reader import Run
from twinbench_tui import styles
from twinbench_tui.content import line, titled
from twinbench_tui.detail.data import Detail, Records
from twinbench_tui.detail.trials import draw_trials
from twinbench_tui.names import shorten_names
from twinbench_tui.tasks import in_background
from twinbench_tui.watching.entries import TableEntry
from twinbench_tui.watching.pane import Pane

_MOST_OF_AN_ARM = 64


class Trials(Pane):
    """Those of the round under way come with each result. The others are read once a round."""

    def __init__(self, result: Result) -> None:
        super().__init__(result, classes="panel")
        self._entry: TableEntry | None = None
        self._counted: list[RoundTrial] | TwinbenchError = []
        self._read: tuple[int, int] | None = None  # their point, and how many rounds there were
        self._reading = False
        self._drawn: object = None

    def select(self, entry: TableEntry | None) -> None:
        self._entry = entry
        self.draw()

    def draw(self) -> None:
        result, entry = self.result, self._entry
        if not (self.display and self.size.height):
            return
        if entry is None:
            self._drawn = None
            self._show([])
            return
        point = entry.point.index
        if self._read != (point, result.rounds):
            self._start_reading(point)
            return
        under_way = result.records.under_way.get(point, ())
        inputs = entry.name, self._read, under_way, self.size
        if inputs == self._drawn:
            return
        self._drawn = inputs
        if isinstance(self._counted, TwinbenchError):
            self._show(line(self._counted.message, styles.BAD).wrap(max(self.line_width, 10)))
            return
        new = (RoundTrial(result.rounds + 1, "running", trial) for trial in under_way)
        arms = entry.comparison.control, entry.comparison.arm
        trials = [x for x in (*self._counted, *new) if x.trial.arm in arms and not x.trial.warmup]
        detail = Detail(result, entry, Records(trials[-2 * _MOST_OF_AN_ARM :]))
        self._show(draw_trials(detail, max(self.line_width, 10), self.size.height))

    def _show(self, lines: list[Content]) -> None:
        labels = shorten_names((x.label for x in self.result.spec.points), self.line_width - 14)
        self.set_title(
            titled("Trials", line(labels[self._entry.point.label]) if self._entry else "")
        )
        self.show(lines)

    def _start_reading(self, point: int) -> None:
        """One reading at a time, however fast the cursor moves."""
        result = self.result

        def done(counted: list[RoundTrial] | TwinbenchError) -> None:
            self._counted, self._read, self._reading = counted, (point, result.rounds), False
            self.draw()

        if not self._reading:
            self._reading = True
            most = 2 * _MOST_OF_AN_ARM * len(result.arms)  # some are warm-ups, or do not count
            in_background(self, partial(_read, result.file, point, result.rounds, most), done, done)


def _read(run_file: Path, point: int, rounds: int, most: int) -> list[RoundTrial]:
    """Only their numbers are drawn, so they need not pass the hider."""
    with Run(run_file) as run, run.snapshot():
        trials = run.point_trials(point, most)
    return [each for each in trials if each.state == "complete" and each.round <= rounds]

"""All that the views of one comparison draw from."""

from dataclasses import dataclass, field
from functools import cached_property

from textual.content import Content

from twinbench.analysis.result import Result
from twinbench.analysis.rows import judge_each_round
from twinbench.model.records import RoundTrial
from twinbench.stats.figures import format_value
from twinbench.stats.judge import Judgement
from twinbench.store.reader import Run
from twinbench.workloads.definition import Metric
from twinbench_tui import styles
from twinbench_tui.content import GAP, join, line
from twinbench_tui.names import shorten_names
from twinbench_tui.watching.entries import TableEntry

MOST_TRIALS = 4000
MOST_OUTPUTS = 60
MARKS = (("○", styles.ACTIVE), ("●", styles.CAUTION))  # of the control and the other arm


@dataclass(frozen=True)
class Records:
    trials: list[RoundTrial] = field(default_factory=list)
    outputs: list[RoundTrial] = field(default_factory=list)
    consoles: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Detail:
    result: Result
    entry: TableEntry
    records: Records
    turn: int = 0  # which guest or which parameter, counted round and round

    @property
    def arms(self) -> tuple[str, str]:
        return self.entry.comparison.control, self.entry.comparison.arm

    @cached_property
    def steps(self) -> list[tuple[int, float | None, Judgement]]:
        return judge_each_round(self.entry.source, self.result.deltas)

    def legend(self, room: int = 30) -> Content:
        """`room` is for each arm's name."""
        names = shorten_names((each.arm.name for each in self.result.arms), room)
        marks = zip(MARKS, map(names.get, self.arms), strict=True)
        return join(GAP, [line(f"{mark} {arm}", style) for (mark, style), arm in marks])


def read_records(result: Result, point: int) -> Records:
    """For a worker's thread."""

    def cover(trials: list[RoundTrial]) -> list[RoundTrial]:
        return [each._replace(trial=result.hider.hide_in_trial(each.trial)) for each in trials]

    with Run(result.file) as run, run.snapshot():
        consoles = run.latest_consoles().items()
        return Records(
            trials=cover(run.point_trials(point, MOST_TRIALS)),
            outputs=cover(run.point_trials(point, MOST_OUTPUTS, with_output=True)),
            consoles={guest: result.hider.hide_in_text(text) for guest, text in consoles},
        )


def name_metric(metric: Metric) -> str:
    """With a unit that is too long to follow each number."""
    return metric.name if _is_short(metric.unit) else f"{metric.name} ({metric.unit})"


def format_figure(metric: Metric, value: float | None) -> str:
    return format_value(value, metric.unit if _is_short(metric.unit) else "")


def _is_short(unit: str) -> bool:
    return len(unit) <= 4


def nothing(text: str) -> list[Content]:
    return [Content(), line(text, styles.MUTED)]

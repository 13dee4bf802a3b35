"""What this run has to set beside each figure of its study. No verdict depends on the study."""

from collections.abc import Iterator
from typing import NamedTuple

from twinbench.analysis.parameter_costs import find_parameter_costs
from twinbench.analysis.result import Result
from twinbench.plan.model import PublishedFigure
from twinbench.stats.interval import Interval
from twinbench.stats.judge import Judgement, as_cost
from twinbench.text import list_words
from twinbench.workloads.counters import SERVER_CPU
from twinbench.workloads.definition import Metric
from twinbench.workloads.points import Point
from twinbench.workloads.published import is_meant


class Reading(NamedTuple):
    """One point's answer to a figure."""

    point: Point
    metric: Metric
    judgement: Judgement
    judged: bool
    in_time: bool = False  # its change is that in time for the same work
    arm: str | None = None  # whose own cost it is, where it compares two points

    @property
    def change(self) -> float | None:
        change = self.judgement.change
        return None if change is None else self._convert(change)

    @property
    def interval(self) -> Interval | None:
        interval = self.judgement.interval
        return interval and Interval(*sorted(map(self._convert, interval)))

    def _convert(self, change: float) -> float:
        return as_cost(change, self.metric.better) if self.in_time else change


class Beside(NamedTuple):
    figure: PublishedFigure
    readings: list[Reading]
    missing: str | None  # why there are none

    def count_within(self, margin: float) -> int:
        """By their estimates alone, as a study with a fixed threshold counts."""
        return sum(x.change is not None and abs(x.change) < margin for x in self.readings)


def set_beside(result: Result) -> list[Beside]:
    shown, stored = result.spec.plan.study, result.hider.stored
    if not (shown and stored.plan.study):
        return []
    found = []
    for figure, written in zip(shown.figures, stored.plan.study.figures, strict=True):
        # What is shown may have hidden the values that choose the points.
        points = {x.index for x in stored.points if is_meant(written, x.definition, x.env)}
        planned = [x for x in _read(result, figure) if x.point.index in points]
        readings = [each for each in planned if each.judgement.rounds]
        missing = None if readings else _explain(result, figure, planned)
        found.append(Beside(figure, readings, missing))
    return found


def _read(result: Result, figure: PublishedFigure) -> Iterator[Reading]:
    pair, in_time = figure.compare, figure.terms == "time"
    if pair not in result.spec.plan.comparisons or pair is None:
        return
    if figure.terms == "cpu":
        for point, _, arm, unit, judgement in find_parameter_costs(result):
            if point.across == figure.across and arm in (pair.control, pair.arm):
                yield Reading(point, SERVER_CPU.changed(unit=unit), judgement, False, arm=arm)
    elif figure.against or figure.across:
        wanted = figure.against or pair, pair, figure.across
        for each in result.interactions:
            across = each.point.across if each.base else None
            if (each.interaction.first, each.interaction.second, across) == wanted:
                yield Reading(each.point, each.metric, each.judgement, True, in_time)
    else:
        for row in result.rows:
            is_asked = row.metric.name == figure.metric if figure.metric else row.primary
            if is_asked and row.comparison == pair:
                yield Reading(row.point, row.metric, row.judgement, row.judged, in_time)


def _explain(result: Result, figure: PublishedFigure, planned: list[Reading]) -> str:
    plan = result.spec.plan
    if figure.not_measured:
        return "not measured"
    pairs = filter(None, (figure.against, figure.compare))
    names = dict.fromkeys(name for pair in pairs for name in (pair.control, pair.arm))
    if absent := [name for name in names if name not in (arm.name for arm in plan.arms)]:
        return f"left out: arm{'s' * (len(absent) > 1)} {list_words(absent)}"
    if planned:
        return "no round yet" if result.live and not result.rounds else "no valid round"
    return "not run at this scale"

"""One figure for each area: the geometric mean of its points' costs."""

import math
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from twinbench.analysis.result import Result
from twinbench.analysis.rows import Row
from twinbench.plan.model import Comparison
from twinbench.stats.interval import Interval
from twinbench.stats.judge import as_change, as_cost
from twinbench.workloads.definition import Area

_NO_AREA = "applications"


@dataclass(frozen=True)
class Score:
    comparison: Comparison
    area: str
    rows: tuple[Row, ...]
    cost: float | None  # of the points that have a valid round
    interval: Interval | None

    @property
    def loss(self) -> tuple[float | None, Interval | None]:
        """As it is shown. An area of throughputs reads as they do: 20% less is 20% worse."""
        if self.cost is None or any(row.metric.better != "higher" for row in self.rows):
            return self.cost, self.interval
        loss, *bounds = (-as_cost(each, "higher") for each in (self.cost, *(self.interval or ())))
        return loss, Interval(*bounds) if bounds else None

    @property
    def worst(self) -> Row | None:
        worse = [row for row in self.rows if row.judgement.verdict == "worse"]
        return max(worse, key=cost_of, default=None)


def cost_of(row: Row) -> float:
    return as_cost(row.judgement.change or 0, row.metric.better)


def find_scores(result: Result) -> list[Score]:
    if result.imported and {each.definition.area for each in result.spec.points} == {_NO_AREA}:
        return []  # the file did not say
    groups: dict[tuple[Comparison, str], list[Row]] = defaultdict(list)
    for row in result.primary_rows:
        groups[row.comparison, row.point.definition.area].append(row)
    return [
        _score(pair, area, rows)
        for pair in result.spec.plan.comparisons
        for area in get_args(Area)
        if (rows := groups.get((pair, area)))
    ]


def _score(pair: Comparison, area: str, rows: list[Row]) -> Score:
    """The points' intervals all hold at once, so the means of their bounds are bounds too.

    That spends none of the error rate, and lets each point have its own number of rounds.
    """
    measured = [row for row in rows if row.judgement.change is not None and not row.rules.unfit]
    if not measured:
        return Score(pair, area, tuple(rows), None, None)
    bounds = [
        sorted(as_cost(bound, row.metric.better) for bound in row.judgement.interval)
        for row in measured
        if row.judgement.interval and not row.judgement.doubt
    ]
    whole = len(bounds) == len(measured)
    interval = Interval(*map(_mean, zip(*bounds, strict=True))) if whole else None
    return Score(pair, area, tuple(rows), _mean(map(cost_of, measured)), interval)


def _mean(changes: Iterable[float]) -> float:
    return as_change(statistics.fmean(map(_log, changes)))


def _log(change: float) -> float:
    return math.log(max(1 + change, sys.float_info.min))  # an early bound can round to -100%

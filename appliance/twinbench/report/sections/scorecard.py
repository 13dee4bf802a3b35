"""The cost in each area."""

from collections.abc import Iterator
from itertools import groupby

from twinbench.analysis.impact import count_verdicts
from twinbench.analysis.result import Result
from twinbench.analysis.scorecard import Score, find_scores
from twinbench.report.blocks import Block, Cell, Figure, Heading, Line, Paragraph, Table
from twinbench.report.charts.forest import Axis, fit_axis
from twinbench.report.wording import name_pair
from twinbench.stats.figures import format_change, format_in_words, format_range_in_words

TITLE = "Scorecard by area"

_NOTE = (
    "An area's figure is the geometric mean of its changes. Where it mixes times and throughputs, "
    "all count as times. A mean can hide one large cost, so read the comparisons too."
)


def write(result: Result) -> Iterator[Block]:
    scores, plan = find_scores(result), result.spec.plan
    if all(score.cost is None for score in scores):
        return
    axis = fit_axis([score.loss for score in scores], plan.stop.margin)
    drawn: list[Line | Heading] = []
    plain: list[Line | Heading] = []
    for pair, group in groupby(scores, key=lambda score: score.comparison):
        found = list(group)
        heading = [Heading(name_pair(pair))] * (len(plan.comparisons) > 1)
        drawn += [*heading, *(_draw(score, axis) for score in found)]
        plain += [*heading, *(Line([each.area, *_figures(each), _counts(each)]) for each in found)]
    yield Figure(
        "table",
        Table(["Area", "Worst point", "Mean", axis, "Verdicts"], drawn, right=[2]),
        [Table(["area", "mean", "95% interval", "verdicts"], plain, right=[1])],
    )
    yield Paragraph(_NOTE, "note")


def _draw(score: Score, axis: Axis) -> Line:
    worst = Cell("", "none shown to be worse")
    if row := score.worst:
        worst = Cell(row.point.label, f"{row.metric.name} {format_change(row.judgement.change)}")
    cost = Cell(*_figures(score), "strong")
    bar = axis.bar(score.loss, "mean")
    counts = _counts(score, "\N{NO-BREAK SPACE}")
    return Line([Cell(score.area.capitalize(), tone="strong"), worst, cost, bar, counts])


def _figures(score: Score) -> tuple[str, str]:
    """A mean that leaves points out says so."""
    measured = sum(x.judgement.change is not None and not x.rules.unfit for x in score.rows)
    loss, bounds = score.loss
    interval = format_range_in_words(bounds, "worse", "better") if bounds else "no interval"
    if 0 < measured < len(score.rows):
        interval += f", from {measured} of {len(score.rows)}"
    return "-" if loss is None else format_in_words(loss, "worse", "better"), interval


def _counts(score: Score, space: str = " ") -> str:
    counts = count_verdicts(score.rows).items()
    return ", ".join(f"{count}{space}{verdict}" for verdict, count in counts if count)

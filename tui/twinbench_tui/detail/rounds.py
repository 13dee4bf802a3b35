"""The interval narrowing round by round, and the point's other metrics."""

from collections.abc import Sequence

from textual.content import Content

from twinbench.analysis.rows import Row
from twinbench.report.wording import format_figures
from twinbench.stats.figures import format_change, format_interval
from twinbench.stats.judge import Judgement
from twinbench.workloads.definition import Metric
from twinbench_tui import styles
from twinbench_tui.charts.interval_bar import ChangeAxis
from twinbench_tui.charts.plot import Range, Trace, plot
from twinbench_tui.content import GAP, join, left, line, right, widest
from twinbench_tui.detail.data import Detail, format_figure, name_metric, nothing

_WIDEST_BAR = 101
_NARROWEST_BAR = 11
_VAST = 8  # times as wide as the latest interval


def draw_rounds(detail: Detail, width: int, height: int) -> list[Content]:
    """With the interval's ends up close, which the table's bars are too coarse for."""
    steps, table = detail.steps, tabulate_rounds(detail, width)
    found = [
        (number, each.change or 0, each.interval) for number, _, each in steps if each.interval
    ]
    widths = [high - low for _, _, (low, high) in found]
    while len(found) > 2 and widths.pop(0) > _VAST * widths[-1]:  # it would flatten the others
        found.pop(0)
    if len(found) < 2:
        return table
    places = [at / (len(found) - 1) for at in range(len(found))]
    sign = -1 if detail.entry.metric.better == "higher" else 1
    values = [(sign * low, sign * change, sign * high) for _, change, (low, high) in found]
    marks = [("○", styles.MUTED), ("●", styles.ACTIVE), ("○", styles.MUTED)]
    series = [
        Trace(mark, style, list(zip(places, along, strict=True)), joined=True)
        for (mark, style), along in zip(marks, zip(*values, strict=True), strict=True)
    ]
    shown = [value for each in values for value in each]
    ticks = {at: str(number) for at, (number, _, _) in zip(places, found, strict=True)}
    size = width, max(height - len(table) - 2, 7)
    legend = line(
        "● the change so far, ○ the ends of its interval, by round; worse is up", styles.MUTED
    )
    reach = Range.around(shown)._replace(logarithmic=False)
    chart = plot(series, reach, lambda loss: format_change(sign * loss), ticks, size)
    return [*table, Content(), legend, *chart]


def tabulate_rounds(detail: Detail, width: int) -> list[Content]:
    if not (steps := detail.steps):
        return nothing("No round of this point is complete yet.")
    rows = [[line(name) for name in ("round", "alone", "so far", "interval")]]
    for number, alone, judgement in steps:
        texts = (str(number), "void" if alone is None else format_change(alone))
        rows.append([*map(line, texts), *_change(judgement)])
    judged = [(each, each.verdict, detail.entry.metric) for _, _, each in steps]
    return _table(detail, rows, judged, width)


def draw_metrics(detail: Detail, width: int, _height: int) -> list[Content]:
    entry = detail.entry
    found = [
        row
        for row in detail.result.rows
        if row.point.index == entry.point.index and row.comparison == entry.comparison
    ]
    rows = [[line(name) for name in ("metric", *detail.arms, "change", "interval")]]
    for row in found:
        judgement, metric = row.judgement, row.metric
        values = [
            line(format_figure(metric, value)) for value in (judgement.control, judgement.arm)
        ]
        rows.append(
            [line(name_metric(metric), styles.STRONG * row.judged), *values, *_secondary(row)]
        )
    judged = [(row.judgement, row.judgement.verdict * row.judged, row.metric) for row in found]
    note = "A workload's `judge` key gives more metrics a verdict."
    note = note if found[1:] else "It has no secondary metrics."
    table = _table(detail, rows, judged, width)
    return [*table, *nothing(note)]


def _change(judgement: Judgement) -> list[Content]:
    interval = format_interval(judgement.interval) if judgement.interval else "none yet"
    return [line(format_change(judgement.change)), line(interval)]


def _secondary(row: Row) -> list[Content]:
    if row.judgement.difference is None:
        return _change(row.judgement)
    change, interval = format_figures(row)
    return [line(change), line(interval if row.judgement.difference_interval else "none yet")]


def _table(
    detail: Detail,
    rows: list[list[Content]],
    judged: Sequence[tuple[Judgement, str, Metric]],
    width: int,
) -> list[Content]:
    """The first row is the heading. Bars take the room that is left, if there is enough."""
    widths = [min(widest(column), width // 3) for column in zip(*rows, strict=True)]
    room = width - sum(widths) - GAP.cell_length * (len(widths) + 1) - len("undecided")
    judgements = [judgement for judgement, _, _ in judged]
    changes = [each.change for each in judgements if each.change is not None]
    changes += [bound for each in judgements[-1:] for bound in each.interval or ()]
    axis = ChangeAxis.fitting(changes, detail.result.spec.plan.stop.margin, min(room, _WIDEST_BAR))
    ends = [(axis.scale(), line("verdict"))]
    for judgement, verdict, metric in judged:
        style = styles.VERDICTS.get(verdict, "")
        change = judgement.change if metric.better else None  # or it has no side to be drawn on
        ends.append(
            (axis.bar(change, judgement.interval, style, metric.better), line(verdict, style))
        )
    left_out = (room < _NARROWEST_BAR) + (room < -GAP.cell_length)  # the bar, then the verdict
    lines = [
        join(
            GAP,
            [left(name, widths[0]), *map(right, cells, widths[1:]), *end[left_out:]],
        )
        for (name, *cells), end in zip(rows, ends, strict=True)
    ]
    return [lines[0].stylize(styles.MUTED), *lines[1:]]

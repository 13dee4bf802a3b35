"""Both arms along a sweep or a ramp."""

from collections.abc import Sequence
from functools import partial

from textual.content import Content

from twinbench.analysis.rows import Row
from twinbench.stats.figures import format_change, format_interval
from twinbench.workloads.params import as_written
from twinbench.workloads.ramps import name_full_rate, offered_rates
from twinbench_tui import styles
from twinbench_tui.charts.plot import Range, Trace, plot
from twinbench_tui.content import GAP, apart, join, line, right, widest
from twinbench_tui.detail.data import MARKS, Detail, format_figure, name_metric, nothing
from twinbench_tui.detail.target import draw_target


def sweeps_through(detail: Detail) -> dict[str, list[Row]]:
    """Each parameter that varies while the others stay as they are at this point."""
    point = detail.entry.point
    rows = [
        row
        for row in detail.result.judged_rows
        if row.point.workload == point.workload
        and row.metric == detail.entry.metric
        and row.comparison == detail.entry.comparison
        and row.point.params.keys() == point.params.keys()
    ]
    sweeps = {
        name: [row for row in rows if row.point.params | {name: value} == point.params]
        for name, value in point.params.items()
    }
    return {name: found for name, found in sweeps.items() if len(found) > 1}


def draw_curve(detail: Detail, width: int, height: int) -> list[Content]:
    sweeps, slo = sweeps_through(detail), detail.entry.point.slo
    if slo and not detail.turn % (len(sweeps) + 1):
        return draw_target(detail, slo, width, height)
    if not sweeps:
        return nothing("This point is part of no sweep or ramp. A list of values makes one.")
    turn = detail.turn % (len(sweeps) + 1) - 1 if slo else detail.turn % len(sweeps)
    name = sorted(sweeps, key=lambda name: -len(sweeps[name]))[turn]
    rows, metric = sweeps[name], detail.entry.metric
    places = [at / (len(rows) - 1) for at in range(len(rows))]
    pairs = [(at, row.means) for at, row in zip(places, rows, strict=True)]
    series = [
        Trace(
            mark,
            style,
            [(at, value) for at, both in pairs if (value := both[side]) is not None],
            True,
        )
        for side, (mark, style) in enumerate(MARKS)
    ]
    values = [value for each in series for _, value in each.points]
    if not values:
        return nothing("No point of this sweep has been measured yet.")
    across = Range.around(values)
    ticks = {at: as_written(row.point.params[name]) for at, row in zip(places, rows, strict=True)}
    tall = max(height - 2 - len(rows), min(height - 1, 11))
    about = f"{name_metric(metric)} by {name}" + ", logarithmic" * across.logarithmic
    if limit := detail.result.status.limited_pilots.get(detail.entry.point.index):
        about += f"; 100% is {name_full_rate(limit)}"
    return [
        apart(detail.legend(), line(about, styles.MUTED), width),
        *plot(series, across, partial(format_figure, metric), ticks, (width, tall)),
        *_table(detail, name, rows),
    ]


def _table(detail: Detail, name: str, rows: Sequence[Row]) -> list[Content]:
    table = [
        [line(each, styles.MUTED) for each in (name, *detail.arms, "change", "interval", "verdict")]
    ]
    for row in rows:
        judgement, value = row.judgement, as_written(row.point.params[name])
        rates = offered_rates(row.point, detail.result.status.saturation).values()
        if value.endswith("%") and (rate := next(iter(rates), 0)):
            value += f" = {rate:,}/s"
        look = "" if judgement.rounds else styles.PROVISIONAL
        verdict = judgement.verdict if judgement.rounds else "provisional" * bool(row.provisional)
        table.append(
            [
                line(value, styles.BADGE * (row.point.index == detail.entry.point.index)),
                *(line(format_figure(row.metric, each), look) for each in row.means),
                line(format_change(judgement.change)),
                line(format_interval(judgement.interval)),
                line(verdict, look or styles.VERDICTS[judgement.verdict]),
            ]
        )
    widths = [widest(column) for column in zip(*table, strict=True)]
    return [join(GAP, [*map(right, cells[:-1], widths), cells[-1]]) for cells in table]

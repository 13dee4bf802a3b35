"""Every arm along each sweep and ramp."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from twinbench.analysis.result import Result
from twinbench.analysis.rows import Row
from twinbench.analysis.sweeps import Sweep, find_sweeps
from twinbench.report.blocks import Block, Figure, Heading, Line, Table
from twinbench.report.charts.curves import Panel, fit_across, mark_value
from twinbench.report.wording import name_pair, word_direction
from twinbench.stats.figures import format_value
from twinbench.workloads.definition import Metric
from twinbench.workloads.params import as_written
from twinbench.workloads.ramps import name_full_rate, offered_rates

TITLE = "Sweeps and ramps"

Rows = Mapping[tuple[int, str], list[Row]]  # by point and metric, one for each comparison


def write(result: Result) -> Iterator[Block]:
    rows: dict[tuple[int, str], list[Row]] = defaultdict(list)
    for row in result.rows:
        rows[row.point.index, row.metric.name].append(row)
    for sweep in find_sweeps(result):
        if panels := _draw(result, sweep, rows):
            title = f"{sweep.name}, by {sweep.param}"
            plain: list[Block] = [Heading(title), _tabulate(result, sweep, rows)]
            yield Figure("curves", {"title": title, "panels": panels}, plain)


def _draw(result: Result, sweep: Sweep, rows: Rows) -> list[Panel]:
    plan, (primary, *others) = result.spec.plan, sweep.points[0].definition.metrics
    labels = [as_written(point.params[sweep.param]) for point in sweep.points]
    of_saturation = sweep.is_ramp and all(label.endswith("%") for label in labels)
    full = name_full_rate(result.status.limited_pilots.get(sweep.points[0].index))
    title = sweep.param + f", of {full}" * of_saturation
    across = fit_across(title, sweep.places, labels)
    looks = {arm.name: at for at, arm in enumerate(plan.arms)}

    def values(metric: Metric) -> Panel | None:
        lines = {(arm, looks[arm]): line for arm, line in _values(sweep, metric, rows).items()}
        return across.values(
            word_direction(metric), lines, lambda value: mark_value(value, metric.unit)
        )

    if not (first := values(primary)):
        return []
    own_arms = len({pair.arm for pair in plan.comparisons}) == len(plan.comparisons)
    changes = {
        (name_pair(pair), looks[pair.arm] if own_arms else at): [
            rows[point.index, primary.name][at].loss for point in sweep.points
        ]
        for at, pair in enumerate(plan.comparisons)
    }
    title = f"change in {primary.name}, worse is up"
    change = across.changes(
        title, changes, plan.stop.margin, -1 if primary.better == "higher" else 1
    )
    # A ramp's latency is that of the answered requests, so it needs throughput and loss beside it.
    declared = [each for each in others if not each.is_the_runners]
    return [first, change, *filter(None, map(values, declared[:2] if sweep.is_ramp else []))]


def _values(sweep: Sweep, metric: Metric, rows: Rows) -> dict[str, list[float | None]]:
    lines: dict[str, list[float | None]] = defaultdict(list)
    for point in sweep.points:
        found: dict[str, float | None] = {}
        for row in rows[point.index, metric.name]:
            pair, judgement = row.comparison, row.judgement
            for arm, value in ((pair.control, judgement.control), (pair.arm, judgement.arm)):
                found[arm] = value if found.get(arm) is None else found[arm]
        for arm, value in found.items():
            lines[arm].append(value)
    return lines


def _tabulate(result: Result, sweep: Sweep, rows: Rows) -> Table:
    metric = sweep.points[0].definition.primary
    values, lines = _values(sweep, metric, rows), []
    for at, point in enumerate(sweep.points):
        name = as_written(point.params[sweep.param])
        if rate := next(iter(offered_rates(point, result.status.saturation).values()), 0):
            name += f" = {rate:,}/s"
        lines.append(
            Line([name, *(format_value(line[at], metric.unit) for line in values.values())])
        )
    return Table([sweep.param, *values], lines, right=range(len(values) + 1))

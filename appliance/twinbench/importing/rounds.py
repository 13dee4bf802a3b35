"""From measurements to rounds and their trials."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from twinbench.importing.measurements import Measurement, Place, Source
from twinbench.model.records import LINK_RATE, LOADS, Trial
from twinbench.stats.delta import MAX_VALUE
from twinbench.workloads.counters import is_counted_apart
from twinbench.workloads.definition import Metric
from twinbench.workloads.latencies import as_metrics
from twinbench.workloads.points import Point


def split_rounds(source: Source) -> list[list[Measurement]]:
    """In the order of their numbers or, where they have names, of the file."""
    rounds: dict[int | str, list[Measurement]] = defaultdict(list)
    for each in source.measurements:
        rounds[each.round].append(each)
    numbered = all(isinstance(label, int) for label in rounds)
    return [rounds[label] for label in (sorted(rounds, key=int) if numbered else rounds)]


def find_trials(rows: Iterable[Measurement], points: Mapping[Place, Point]) -> list[Trial]:
    """Of one round. An arm's i-th row of each metric belongs to its i-th trial."""
    apart = {
        (place, metric.name)
        for place, point in points.items()
        for metric in point.definition.metrics
        if is_counted_apart(point.definition, metric)
    }
    counts: dict[tuple[Place, str, str], int] = defaultdict(int)
    grouped: dict[tuple[Place, str, int, bool], list[Measurement]] = defaultdict(list)
    for row in rows:
        metric = row.quantity.name
        number = counts[row.place, row.arm, metric]
        counts[row.place, row.arm, metric] += 1
        grouped[row.place, row.arm, number, (row.place, metric) in apart].append(row)

    trials = []
    for (place, arm, number, is_apart), found in grouped.items():
        point = points[place]
        values = {row.quantity.name: _flush(row.value) for row in found if row.value is not None}
        problem = None if is_apart else _find_problem(found, values, point.definition.primary)
        marks = max(row.limited for row in found), max(row.host_wait for row in found)
        link = zip((LOADS["link"], LINK_RATE), found[0].link or (), strict=False)
        values |= {name: value for name, value in link if value is not None}
        for row in found:
            values |= as_metrics(row.latencies) if row.latencies else {}
        # Like the runner's counting trial, one that holds a whole round's values is a warm-up.
        trials.append(Trial(point.index, arm, number, is_apart, 0, 0, values, problem, *marks))
    return trials


def _flush(value: float) -> float:
    return value if abs(value) >= 1 / MAX_VALUE else 0.0


def _find_problem(
    rows: Sequence[Measurement], values: Mapping[str, float], primary: Metric
) -> str | None:
    if stated := next((row.problem for row in rows if row.problem), None):
        return stated
    if primary.name not in values:
        return f"it has no number for {primary.name}"
    if values[primary.name] <= 0:
        return f"{primary.name} is {values[primary.name]:g}, not a positive number"
    return None

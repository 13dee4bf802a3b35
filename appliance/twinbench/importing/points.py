"""The points and metrics that imported measurements speak of."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from twinbench.errors import InputError
from twinbench.importing.measurements import Measurement, Place, Source, refuse_over
from twinbench.importing.plan import Choices
from twinbench.plan.units import quoted
from twinbench.text import suggest
from twinbench.workloads.counters import ONCE_A_ROUND
from twinbench.workloads.definition import MAX_METRICS, Definition, Metric, Sizing, Trial
from twinbench.workloads.directions import find_direction
from twinbench.workloads.points import MAX_POINTS, Point

# A point must say how it is run. An imported one never is, and nothing shows these.
_NEVER_RUN = Definition(name="imported", trial=Trial(run="false"))
_NO_SIZING = Sizing(seconds=1, trials=2, warmup=0)


def find_points(source: Source, choices: Choices) -> dict[Place, Point]:
    """In the order in which they first appear."""
    rows: dict[Place, dict[str, list[Measurement]]] = defaultdict(lambda: defaultdict(list))
    for each in source.measurements:
        rows[each.place][each.metric].append(each)
    refuse_over(source.name, len(rows), MAX_POINTS, "points")
    points, first_metrics = {}, dict[str, str]()
    for index, (place, by_metric) in enumerate(rows.items()):
        refuse_over(source.name, len(by_metric), MAX_METRICS, "metrics of one workload")
        first = first_metrics.setdefault(place.workload, next(iter(by_metric)))
        primary = _find_primary(source, place, by_metric, first)
        names = [primary, *(name for name in by_metric if name != primary)]
        metrics = tuple(_metric(source, by_metric[name], by_metric[primary]) for name in names)
        terms = source.terms.get(place)
        judge = tuple(
            name for name in choices.judge or (terms.judge if terms else ()) if name in names
        )
        metrics = (
            metrics[0].model_copy(update={"better": metrics[0].better or choices.better}),
            *metrics[1:],
        )
        found = {"metrics": metrics, "judge": judge, "area": (terms or _NEVER_RUN).area}
        points[place] = Point(
            index=index,
            workload=place.workload,
            params=place.params,
            label=place.label,
            folder="",
            env={},
            definition=_NEVER_RUN,
            sizing=_NO_SIZING,
        ).model_copy(update={"definition": _NEVER_RUN.model_copy(update=found)})
    known = {name for by_metric in rows.values() for name in by_metric}
    for name in set(choices.judge) - known:
        raise InputError(
            f"--judge: {source.name} has no metric {quoted(name)}.", suggest(name, known)
        )
    return points


def refuse_without_direction(source: Source, point: Point) -> None:
    definition = point.definition
    for metric in (each for each in definition.judged if each.better is None):
        hint = "Write 'higher' or 'lower' in a column 'better'"
        if metric is definition.primary:
            hint = f"Give --better higher or --better lower. If metrics differ: {hint.lower()}"
        raise InputError(
            f"{source.name}: nothing says whether more of {quoted(metric.name)} is better or worse "
            f"for {point.label}.",
            f"{hint}.",
        )


def _find_primary(
    source: Source, place: Place, by_metric: dict[str, list[Measurement]], first: str
) -> str:
    marks = {name: _agreed(source, rows, "primary") for name, rows in by_metric.items()}
    marked = [name for name, mark in marks.items() if mark]
    if len(marked) > 1:
        raise InputError(
            f"{source.name}: {place.label} has the primary metrics {' and '.join(marked[:2])}.",
            "Mark one, and name the others that need a verdict with --judge.",
        )
    unmarked = [name for name, mark in marks.items() if mark is None] or list(marks)
    return marked[0] if marked else first if first in unmarked else unmarked[0]


def _metric(source: Source, rows: list[Measurement], primary: list[Measurement]) -> Metric:
    name, terms = rows[0].metric, source.terms.get(rows[0].place)
    unit = str(_agreed(source, rows, "unit") or "")
    found = {
        "name": name,
        "unit": unit,
        "better": _agreed(source, rows, "better") or find_direction(name, unit),
        "resolution": terms and terms.resolutions.get(name),
        "source": ONCE_A_ROUND if _once_a_round(rows) and not _once_a_round(primary) else None,
    }
    stated = {key: value for key, value in found.items() if value}
    return Metric(name="any").model_copy(update=stated)  # past the rule for workloads' own names


def _once_a_round(rows: Sequence[Measurement]) -> bool:
    return max(Counter((each.round, each.arm) for each in rows).values()) == 1


def _agreed(source: Source, rows: Sequence[Measurement], column: str) -> object:
    """What the rows of one metric say in a column, if any of them does."""
    said = [each for each in rows if getattr(each, column) is not None]
    for each in said:
        if (theirs := getattr(each, column)) != (ours := getattr(said[0], column)):
            raise InputError(
                f"{source.name}: line {each.line}: {column} is {quoted(theirs)} for "
                f"{each.metric} of {each.place.label}, but {quoted(ours)} in line {said[0].line}.",
                "Make it the same in all rows of that metric.",
            )
    return getattr(said[0], column) if said else None

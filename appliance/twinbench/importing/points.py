"""The points and metrics that imported measurements speak of."""

from collections import defaultdict
from collections.abc import Sequence

from twinbench.errors import InputError
from twinbench.importing.measurements import Measurement, Place, Source, list_some
from twinbench.importing.plan import Choices
from twinbench.importing.spellings import is_same_unit
from twinbench.plan.units import quoted
from twinbench.text import suggest
from twinbench.workloads.counters import ONCE_A_ROUND
from twinbench.workloads.definition import Definition, Metric, Sizing, TrialTable
from twinbench.workloads.directions import Better, find_direction
from twinbench.workloads.points import Point

_IMPORTED = Definition(name="imported", trial=TrialTable(run=None))
_ASSUMED = Sizing(seconds=1, trials=2, warmup=0)  # to foresee rounds before any spread is known


def find_points(source: Source, choices: Choices) -> dict[Place, Point]:
    """In the order in which they first appear."""
    rows: dict[Place, dict[str, list[Measurement]]] = defaultdict(lambda: defaultdict(list))
    for each in source.measurements:
        rows[each.place][each.quantity.name].append(each)
    points, first_metrics, stated = {}, dict[str, str](), {}
    for index, (place, by_metric) in enumerate(rows.items()):
        first = first_metrics.setdefault(place.workload, next(iter(by_metric)))
        primary = _find_primary(source, place, by_metric, first)
        names = [primary, *(name for name in by_metric if name != primary)]
        metrics = tuple(_metric(source, by_metric[name], by_metric[primary]) for name in names)
        stated[place] = any(each.quantity.better for each in by_metric[primary])
        terms = source.terms.get(place)
        judge = tuple(
            name for name in choices.judge or (terms.judge if terms else ()) if name in names
        )
        found = {"metrics": metrics, "judge": judge, "area": (terms or _IMPORTED).area}
        points[place] = Point(
            index=index,
            workload=place.workload,
            params=place.params,
            label=place.label,
            folder="",
            env={},
            definition=_IMPORTED,
            sizing=_ASSUMED,
        ).changed(definition=_IMPORTED.changed(**found))
    known = {name for by_metric in rows.values() for name in by_metric}
    for name in set(choices.judge) - known:
        raise InputError(
            f"--judge: {source.name} has no metric {quoted(name)}.", suggest(name, known)
        )
    return points | _with_direction(source, points, stated, choices.better)


def _with_direction(
    source: Source, points: dict[Place, Point], stated: dict[Place, bool], better: Better | None
) -> dict[Place, Point]:
    """Those that --better is for: without a direction, or else with one from their unit alone."""
    if better is None:
        return {}
    places = [place for place, point in points.items() if not point.definition.primary.better]
    places = places or [place for place in points if not stated[place]]
    names = list(dict.fromkeys(points[place].definition.primary.name for place in places))
    if not names:
        source.warnings.append("--better changed nothing: the file gives every direction.")
    elif names[1:]:
        source.warnings.append(f"--better made {better} better for all of: {list_some(names)}.")

    def directed(point: Point) -> Point:
        primary, *others = point.definition.metrics
        metrics = (primary.changed(better=better), *others)
        return point.changed(definition=point.definition.changed(metrics=metrics))

    return {place: directed(points[place]) for place in places}


def refuse_without_direction(source: Source, points: Sequence[Point]) -> None:
    """It names them all, so that one --better is not given for metrics that differ."""
    lacking = [(x, each) for x in points for each in x.definition.judged if each.better is None]
    if not lacking:
        return
    names = dict.fromkeys(quoted(metric.name) for _, metric in lacking)
    hint = "Write 'higher' or 'lower' for each in a column 'better'."
    if all(metric is point.definition.primary for point, metric in lacking):
        rest = f" if that holds for all. If not, {hint.lower()}" if len(names) > 1 else "."
        hint = f"Give --better higher or --better lower{rest}"
    raise InputError(
        f"{source.name}: nothing says whether more of {list_some(names)} is better or worse "
        f"for {list_some(dict.fromkeys(point.label for point, _ in lacking))}.",
        hint,
    )


def _find_primary(
    source: Source, place: Place, by_metric: dict[str, list[Measurement]], first: str
) -> str:
    marks = {name: _agreed(rows, "primary") for name, rows in by_metric.items()}
    marked = [name for name, mark in marks.items() if mark]
    if len(marked) > 1:
        raise InputError(
            f"{source.name}: {place.label} has the primary metrics {' and '.join(marked[:2])}.",
            "Mark one, and name the others that need a verdict with --judge.",
        )
    unmarked = [name for name, mark in marks.items() if mark is None] or list(marks)
    return marked[0] if marked else first if first in unmarked else unmarked[0]


def _metric(source: Source, rows: list[Measurement], primary: list[Measurement]) -> Metric:
    name, terms = rows[0].quantity.name, source.terms.get(rows[0].place)
    unit = str(_agreed(rows, "unit") or "")
    is_apart = rows is not primary and _once_a_round(rows) and not _once_a_round(primary)
    found = {
        "name": name,
        "unit": unit,
        "better": _agreed(rows, "better") or find_direction(name, unit),
        "resolution": terms and terms.resolutions.get(name),
        "source": ONCE_A_ROUND if is_apart else None,
    }
    stated = {key: value for key, value in found.items() if value}
    return Metric(name="any").changed(**stated)  # past the rule for workloads' own names


def _once_a_round(rows: Sequence[Measurement]) -> bool:
    rounds: dict[str, set[int | str]] = defaultdict(set)
    for each in rows:
        rounds[each.arm].add(each.round)
    return sum(map(len, rounds.values())) == len(rows)


def _agreed(rows: Sequence[Measurement], column: str) -> object:
    """What the rows of one metric say in a column, if any of them does."""
    first, ours = rows[0], None
    for each in rows:
        theirs = getattr(each.quantity, column)
        if ours is None:
            first, ours = each, theirs
        elif theirs not in (None, ours) and not is_same_unit(str(ours), str(theirs)):
            raise InputError(
                f"{each.origin}: {column} is {quoted(theirs)} for {each.quantity.name} of "
                f"{each.place.label}, but {quoted(ours)} in {first.origin}.",
                "Make it the same wherever that metric appears.",
            )
    return ours

"""The points of a run that lie along a number, and so make a curve."""

import contextlib
import math
from collections import defaultdict
from dataclasses import dataclass

from twinbench.analysis.result import Result
from twinbench.errors import InputError
from twinbench.plan.units import parse_size
from twinbench.workloads.definition import variable
from twinbench.workloads.params import as_written, label_point
from twinbench.workloads.points import Point


@dataclass(frozen=True)
class Sweep:
    name: str  # the workload, and the parameters that stay as they are
    param: str
    points: tuple[Point, ...]  # in rising order
    places: tuple[float, ...]

    @property
    def is_ramp(self) -> bool:
        return self.param in self.points[0].definition.rates


def find_sweeps(result: Result) -> list[Sweep]:
    """Where several numbers vary, curves follow the one with the most values."""
    families: dict[tuple[str, ...], list[Point]] = defaultdict(list)
    for point in result.spec.points:
        families[point.workload, point.definition.primary.name, *sorted(point.params)].append(point)
    sweeps = []
    for points in families.values():
        values = {name: {_place(point, name) for point in points} for name in points[0].params}
        numeric = {name: len(found) for name, found in values.items() if None not in found}
        if numeric:
            sweeps += _along(max(numeric, key=numeric.__getitem__), points)
    return sweeps


def _along(param: str, points: list[Point]) -> list[Sweep]:
    groups: dict[str, list[Point]] = defaultdict(list)
    for point in points:
        held = {key: value for key, value in point.params.items() if key != param}
        groups[label_point(point.workload, held)].append(point)
    return [_sweep(name, param, found) for name, found in groups.items() if len(found) > 1]


def _sweep(name: str, param: str, points: list[Point]) -> Sweep:
    shares = {as_written(point.params[param]).endswith("%") for point in points}
    ordered = sorted(points, key=lambda point: _place(point, param) or 0)
    sweep = Sweep(name, param, tuple(ordered), tuple(_place(each, param) or 0 for each in ordered))
    # Shares beside absolute rates, or a rate of 0 for no limit, have no common axis.
    if (
        len(shares) > 1
        or len(set(sweep.places)) < len(points)
        or (sweep.is_ramp and 0 in sweep.places)
    ):
        return Sweep(name, param, tuple(points), tuple(range(len(points))))
    return sweep


def _place(point: Point, name: str) -> float | None:
    declared = point.definition.params.get(name)
    if declared and declared.kind == "bool":
        return None
    text = point.env.get(variable(name), as_written(point.params[name]))
    with contextlib.suppress(ValueError):
        number = float(text.removesuffix("%"))
        return number if math.isfinite(number) else None
    with contextlib.suppress(InputError):
        return parse_size(text)
    return None

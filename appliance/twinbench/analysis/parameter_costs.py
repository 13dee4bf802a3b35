"""What a parameter's value costs by itself: CPU per operation at two points of one arm."""

from typing import NamedTuple

from twinbench.analysis.result import Result
from twinbench.analysis.rows import rounds_of
from twinbench.analysis.work import add_rounds, find_cpu_parts
from twinbench.stats.delta import Delta, Side
from twinbench.stats.judge import Judgement, Rules, judge
from twinbench.workloads.points import Point


class ParameterCost(NamedTuple):
    """It has an interval and no verdict, like a secondary metric."""

    point: Point
    base: Point
    arm: str
    unit: str
    judgement: Judgement


def find_parameter_costs(result: Result) -> list[ParameterCost]:
    spec, found = result.spec, []
    for point in spec.points:
        if point.base is None or not (parts := find_cpu_parts(point.definition)):
            continue
        base = spec.points[point.base]
        # The point's interactions are in the family and have no secondary metrics: this is their
        # part of the second error rate.
        family = spec.family * len(point.definition.metrics)
        rules = Rules(family, spec.plan.stop.margin, clipped=False)
        for arm in spec.plan.arms:
            first, second = (_read_cpu(result, each, arm.name) for each in (base, point))
            rounds = [Delta(first[number], second[number]) for number in first if number in second]
            found.append(ParameterCost(point, base, arm.name, parts[0].unit, judge(rounds, rules)))
    return found


def _read_cpu(result: Result, point: Point, arm: str) -> dict[int, Side]:
    """By round, from the first comparison that the arm is in."""
    for pair in result.spec.plan.comparisons:
        if arm in (pair.control, pair.arm):
            metrics = find_cpu_parts(point.definition)
            parts = [rounds_of(result.deltas, point, metric, pair) for metric in metrics]
            sides = (delta[arm == pair.arm] for delta in add_rounds(parts))
            return dict(zip(parts[0], sides, strict=True))
    return {}

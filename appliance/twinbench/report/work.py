"""Which metrics measure work, and a comparison's CPU time for each operation."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from twinbench.stats.delta import Delta, Side
from twinbench.workloads.counters import SYSTEM_CPU, USER_CPU
from twinbench.workloads.definition import Definition, Metric

Basis = Literal["throughput", "CPU per operation", "time per job"]

CPU: Basis = "CPU per operation"


def find_basis(metric: Metric) -> Basis | None:
    """By its name and unit, which are all that an operator's or an imported metric has."""
    words = set(re.split(r"[^a-z]+", metric.name.lower()))
    if metric.better == "higher":
        amount = re.fullmatch(r"%|[kmgt]?i?b(ytes)?", metric.unit.lower())
        return None if amount or words & {"ratio", "hit", "hits", "free"} else "throughput"
    if "cpu" in words and not words & {"idle", "steal", "temperature"}:
        return CPU
    whole = {"time", "elapsed", "duration", "runtime", "seconds", "wall", "real", "s", "ms"}
    return "time per job" if words <= whole else None


def find_cpu_parts(definition: Definition) -> list[Metric]:
    """The metrics that add up to its CPU per operation."""
    metrics = {metric.name: metric for metric in definition.metrics}
    parts = [metrics[each.name] for each in (USER_CPU, SYSTEM_CPU) if each.name in metrics]
    declared = (each for each in metrics.values() if find_basis(each) == CPU)
    return parts if parts[1:] else [each for each in declared if "per" in each.name.lower()][:1]


def add_rounds(parts: Sequence[Mapping[int, Delta]]) -> list[Delta]:
    def add(*sides: Side) -> Side:
        total = sum(side.mean or 0 for side in sides)
        counted = total > 0 and all(side.mean is not None for side in sides)
        return sides[0]._replace(mean=total if counted else None, positive=True, ties=0)

    if len(parts) == 1:
        return list(parts[0].values())
    return [Delta(*map(add, *(each[number] for each in parts))) for number in parts[0]]

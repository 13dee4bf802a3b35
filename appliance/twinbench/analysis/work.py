"""Which metrics measure work, and a comparison's CPU time for each operation."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from twinbench.stats.delta import Delta, Side
from twinbench.workloads.definition import Definition, Metric
from twinbench.workloads.host_metrics import HOST_CPU
from twinbench.workloads.open_loop import HIGHEST_RATE

Basis = Literal["throughput", "rate at the target", "CPU per operation", "time per job"]

CPU: Basis = "CPU per operation"
_USER, _SYSTEM = {"user", "usr"}, {"system", "sys", "kernel"}


def find_basis(metric: Metric) -> Basis | None:
    """By its name and unit, which are all that an operator's or an imported metric has."""
    words = _words(metric)
    if metric.name == HIGHEST_RATE:
        return "rate at the target"
    if metric.better == "higher":
        amount = re.fullmatch(r"%|[kmgt]?i?b(ytes)?", metric.unit.lower())
        return None if amount or words & {"ratio", "hit", "hits", "free"} else "throughput"
    if "cpu" in words and not words & {"idle", "steal", "temperature"}:
        return CPU
    whole = {"time", "elapsed", "duration", "runtime", "seconds", "wall", "real", "s", "ms"}
    return "time per job" if words <= whole else None


def find_cpu_parts(definition: Definition) -> list[Metric]:
    """The metrics that add up to its CPU per operation."""
    per_operation = [x for x in definition.metrics if find_basis(x) == CPU and "per" in _words(x)]
    if of_host := [metric for metric in per_operation if metric.name == HOST_CPU.name]:
        return of_host
    user, system = ([x for x in per_operation if _words(x) & part] for part in (_USER, _SYSTEM))
    if user and system and user[0].unit == system[0].unit and user[0] != system[0]:
        return [user[0], system[0]]
    return [each for each in per_operation if each not in (*user, *system)][:1]


def _words(metric: Metric) -> set[str]:
    return set(re.split(r"[^a-z]+", metric.name.lower()))


def add_rounds(parts: Sequence[Mapping[int, Delta]]) -> list[Delta]:
    def add(*sides: Side) -> Side:
        total = sum(side.mean or 0 for side in sides)
        counted = total > 0 and all(side.mean is not None for side in sides)
        return sides[0]._replace(mean=total if counted else None, positive=True, ties=0)

    if len(parts) == 1:
        return list(parts[0].values())
    return [Delta(*map(add, *(each[number] for each in parts))) for number in parts[0]]

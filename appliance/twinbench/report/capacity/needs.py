"""How much more capacity one point needs in an arm than in its control."""

import math
import re
from dataclasses import dataclass
from typing import Literal

from twinbench.report.result import Result
from twinbench.report.rows import Row, rounds_of
from twinbench.report.scorecard import as_cost, cost_interval
from twinbench.stats.delta import Delta
from twinbench.stats.interval import Interval
from twinbench.stats.judge import Judgement, Rules, is_bottlenecked, judge
from twinbench.workloads.counters import SYSTEM_CPU, USER_CPU
from twinbench.workloads.definition import Better, Metric, variable

Basis = Literal["throughput", "CPU per operation", "time per job"]

_WIDEST = 100  # times today's capacity; a bound beyond it is no help to a plan


@dataclass(frozen=True)
class Need:
    row: Row
    basis: Basis
    change: float  # in the basis
    extra: float  # capacity: 0.25 is a quarter more
    interval: Interval


@dataclass(frozen=True)
class Unanswered:
    row: Row
    reason: str


def find_need(result: Result, row: Row) -> Need | Unanswered:
    if row.point.definition.area == "kernel":
        return Unanswered(row, "a microbenchmark, whose cost a service pays only in part")
    if not row.judgement.rounds:
        return Unanswered(row, "no valid round")
    limited = is_bottlenecked(
        rounds_of(result.deltas, row.point, row.metric, row.comparison).values()
    )
    if row.judgement.withheld and not limited:
        return Unanswered(row, row.judgement.withheld)
    basis = _own_basis(row.metric)
    if basis == "throughput" and not limited and not _is_paced(row):
        return _need(row, basis, row.judgement, "higher")
    # A probe of latency or jitter also uses CPU, but nobody sizes a fleet by it.
    is_work = basis is not None or row.point.definition.area == "applications"
    if is_work and (cpu := _judge_cpu(result, row)):
        return _need(row, "CPU per operation", cpu, "lower")
    if basis == "throughput":
        return Unanswered(row, "the load set the pace, and CPU per operation was not counted")
    if basis is None:
        return Unanswered(row, f"{row.metric.name} is neither throughput nor CPU per operation")
    return _need(row, basis, row.judgement, "lower")


def _need(row: Row, basis: Basis, judgement: Judgement, better: Better) -> Need | Unanswered:
    if judgement.withheld:
        return Unanswered(row, judgement.withheld)
    if judgement.change is None or judgement.interval is None:
        return Unanswered(row, "too few rounds for an interval")
    interval = cost_interval(judgement.interval, better)
    if interval.high > _WIDEST:
        return Unanswered(row, "its interval is too wide to plan by")
    return Need(row, basis, judgement.change, as_cost(judgement.change, better), interval)


def _own_basis(metric: Metric) -> Basis | None:
    """By its name and unit, which are all that an operator's or an imported metric has."""
    words = set(re.split(r"[^a-z]+", metric.name.lower()))
    if metric.better == "higher":
        amount = re.fullmatch(r"%|[kmgt]?i?b(ytes)?", metric.unit.lower())
        return None if amount or words & {"ratio", "hit", "hits", "free"} else "throughput"
    if "cpu" in words and not words & {"idle", "steal", "temperature"}:
        return "CPU per operation"
    whole = {"time", "elapsed", "duration", "runtime", "seconds", "wall", "real", "s", "ms"}
    return "time per job" if words <= whole else None


def _is_paced(row: Row) -> bool:
    """At an offered rate, throughput is whatever was offered."""
    rates = (name for name, each in row.point.definition.params.items() if each.kind == "rate")
    return any(row.point.env.get(variable(name), "0") != "0" for name in rates)


def _judge_cpu(result: Result, row: Row) -> Judgement | None:
    """User and system time together, judged round by round like any other metric."""
    metrics = {metric.name: metric for metric in row.point.definition.metrics}
    parts = [metrics[each.name] for each in (USER_CPU, SYSTEM_CPU) if each.name in metrics]
    if len(parts) < 2:
        declared = (each for each in metrics.values() if _own_basis(each) == "CPU per operation")
        parts = [each for each in declared if "per" in each.name.lower()][:1]
    found = [rounds_of(result.deltas, row.point, metric, row.comparison) for metric in parts]
    rounds = [_add([each[number] for each in found]) for number in (found[0] if found else ())]
    judgement = judge(rounds, Rules(result.spec.family, result.spec.plan.stop.margin))
    return judgement if judgement.rounds else None


def _add(parts: list[Delta]) -> Delta:
    failures = Delta(parts[0].control_failures, parts[0].arm_failures)
    control, arm = sum(each.control or 0 for each in parts), sum(each.arm or 0 for each in parts)
    if any(each.void for each in parts) or min(control, arm) <= 0:
        return failures
    ratio = math.log(arm) - math.log(control)
    return failures._replace(
        control=control, arm=arm, difference=arm - control, log_ratio=ratio, untrimmed=ratio
    )

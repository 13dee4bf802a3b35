"""How much more capacity one point needs in an arm than in its control."""

from dataclasses import dataclass

from twinbench.analysis.rows import Row
from twinbench.analysis.work import CPU, Basis, find_basis
from twinbench.stats.interval import Interval
from twinbench.stats.judge import Judgement, as_cost
from twinbench.workloads.host_metrics import HOST_CPU

_WIDEST = 100  # times today's capacity; a bound beyond it is no help to a plan


@dataclass(frozen=True)
class Need:
    row: Row
    basis: Basis
    change: float  # in the basis
    extra: float  # capacity: 0.25 is a quarter more
    interval: Interval

    @property
    def decided(self) -> bool:
        """Or else its estimate is noise, and only its range is worth showing."""
        return self.interval.excludes_zero


@dataclass(frozen=True)
class Unanswered:
    row: Row
    reason: str


def find_need(row: Row) -> Need | Unanswered:
    judgement, basis = row.judgement, find_basis(row.metric)
    if row.point.definition.area == "kernel":
        return Unanswered(row, "a microbenchmark, whose cost a service pays only in part")
    if not judgement.rounds:
        return Unanswered(row, "no valid round")
    if row.rules.unfit or judgement.failing:
        return Unanswered(row, row.rules.unfit or "its trials fail where the control's do not")
    # A probe of latency or jitter also uses CPU, but nobody sizes a fleet by it.
    cpu = row.cpu if basis or row.point.definition.area == "applications" else None
    # A command may be short or mostly wait. Its guest's clock ticks are then no measure of it.
    definition = row.point.definition
    is_command = definition.counts_operations and not definition.trial.operations
    if is_command and HOST_CPU not in definition.metrics:
        cpu = None
    if basis is None:
        neither = f"{row.metric.name} is neither throughput nor CPU per operation"
        return _need(row, CPU, cpu) if cpu else Unanswered(row, neither)
    if not cpu and judgement.bound:
        return Unanswered(row, "the load set the pace, and it has no CPU per operation to go by")
    own = _need(row, basis, judgement)
    if not cpu or (basis not in (CPU, "time per job") and not judgement.bound):
        return own
    if basis == CPU and HOST_CPU not in row.point.definition.metrics:
        return own
    if basis == CPU:  # the guests' own is only a part of it
        return _need(row, CPU, cpu)
    by_cpu = _need(row, CPU, cpu)
    # An arm that stalls uses no CPU meanwhile, and still keeps its host.
    if isinstance(own, Need) and isinstance(by_cpu, Need):
        return own if own.extra > max(by_cpu.extra, 0) + row.rules.margin else by_cpu
    return by_cpu


def _need(row: Row, basis: Basis, judgement: Judgement) -> Need | Unanswered:
    if judgement.withheld and not judgement.bound:
        return Unanswered(row, judgement.withheld)
    if judgement.change is None or judgement.interval is None:
        return Unanswered(row, "too few rounds for an interval")
    extra, *bounds = (
        as_cost(each, "lower" if basis in (CPU, "time per job") else "higher")
        for each in (judgement.change, *judgement.interval)
    )
    if max(bounds) > _WIDEST:
        return Unanswered(row, "its interval is too wide to plan by")
    return Need(row, basis, judgement.change, extra, Interval(*sorted(bounds)))

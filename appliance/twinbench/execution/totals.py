"""From the trials of an arm's copies to the one trial of the arm."""

import math
import statistics
from collections.abc import Sequence

from twinbench.analysis.work import CPU, find_basis
from twinbench.execution.guest_trial import TrialOutcome
from twinbench.model.records import LINK_RATE, LOADS
from twinbench.stats.delta import is_usable, limit_of_most
from twinbench.stats.histogram import merge
from twinbench.workloads.definition import ELAPSED, Definition, Metric
from twinbench.workloads.host_metrics import OPERATIONS, SLOWEST, own_primary
from twinbench.workloads.latencies import as_metrics, find_numbers, from_metrics
from twinbench.workloads.open_loop import THROUGHPUT, find_throughput


def add_copies(definition: Definition, copies: Sequence[TrialOutcome]) -> TrialOutcome:
    """It is invalid if any copy's is, since the others then had an emptier host."""
    trials = [copy.trial for copy in copies]
    for number, copy in enumerate(copies, 1):
        if problem := copy.trial.problem:
            named = f"in copy {number}, " * (len(copies) > 1) + problem
            return copy._replace(trial=copy.trial._replace(problem=named))
    counts = [_count_operations(definition, copy.found) for copy in copies]
    found = _add_found(definition, [copy.found for copy in copies]) | {OPERATIONS: sum(counts)}
    total = trials[0] if len(trials) == 1 else trials[0]._replace(metrics={})
    metrics = {
        metric.name: _add(
            definition, metric, [trial.metrics[metric.name] for trial in trials], counts
        )
        for metric in definition.metrics
        if all(metric.name in trial.metrics for trial in trials)
    }
    for name in (*LOADS.values(), LINK_RATE):
        if values := [trial.metrics[name] for trial in trials if name in trial.metrics]:
            metrics[name] = max(values)
    if (histogram := merge(filter(None, (from_metrics(x.metrics) for x in trials)))).requests:
        numbers = find_numbers(definition, histogram)
        sources = {metric.name: definition.source_of(metric) for metric in definition.metrics}
        metrics |= {name: numbers[source] for name, source in sources.items() if source in numbers}
        metrics |= as_metrics(histogram)
    own = own_primary(definition)
    each = [trial.metrics[own.name] for trial in trials if own.name in trial.metrics]
    if each and any(x.name == SLOWEST and x.is_the_runners for x in definition.metrics):
        metrics[SLOWEST] = (min if own.better == "higher" else max)(each)
    total = total.with_metrics(metrics)._replace(
        elapsed=max(trial.elapsed for trial in trials),
        limited=limit_of_most([trial.limited for trial in trials]),
        steal=max(trial.steal for trial in trials),
    )
    return TrialOutcome(total, found)


def _count_operations(definition: Definition, found: dict[str, float]) -> float:
    """A job that is timed whole is one."""
    count = found.get(definition.trial.operations or "operations", float(definition.is_timed))
    return count if count > 0 and is_usable(count) else 0


def _add_found(definition: Definition, copies: Sequence[dict[str, float]]) -> dict[str, float]:
    """What pilots and searches go by. A pilot sizes each copy's work, and rates are the arm's."""
    shared = [name for name in copies[0] if all(name in found for found in copies)]
    sums = {name: sum(found[name] for found in copies) for name in shared}
    rates = {THROUGHPUT, "offered"} - set(definition.trial.pilot)
    return {name: total / (1 if name in rates else len(copies)) for name, total in sums.items()}


def _add(definition: Definition, metric: Metric, values: list[float], counts: list[float]) -> float:
    basis = find_basis(metric)
    is_rate = metric.unit.endswith("/s") and (metric.is_the_runners or basis == "throughput")
    if is_rate or (
        basis == "throughput" and metric in (definition.primary, find_throughput(definition))
    ):
        return math.fsum(values)
    if (basis == "time per job" or definition.source_of(metric) == ELAPSED) and min(values) > 0:
        # The time between two jobs of the whole arm.
        return 1 / math.fsum(1 / value for value in values)
    return statistics.fmean(values, counts if basis == CPU and all(counts) else None)

"""From a round's trials to its delta for every comparison and metric."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from twinbench.stats.delta import Delta, find_delta, find_unpaired_delta
from twinbench.store.records import DeltaKey, Spec, Trial
from twinbench.workloads.counters import SYSTEM_CALLS, is_counted_apart
from twinbench.workloads.definition import Metric


def mostly_limited(trials: Sequence[Trial]) -> bool:
    """Whether the driver or the link set the pace of one comparison in one round."""
    return 2 * sum(trial.limited for trial in trials) > len(trials)


def find_deltas(spec: Spec, trials: Iterable[Trial], finished: bool) -> dict[DeltaKey, Delta]:
    """Of one round. In a finished round, trials that were cut short count against its pairs."""
    grouped: dict[int, dict[str, list[Trial]]] = defaultdict(lambda: defaultdict(list))
    counting: dict[tuple[int, str], list[Trial]] = defaultdict(list)
    for trial in trials:
        by_arm = grouped[trial.point]
        if not trial.warmup:
            by_arm[trial.arm].append(trial)
        elif SYSTEM_CALLS.name in trial.metrics:
            counting[trial.point, trial.arm].append(trial)
    deltas = {}
    compare = find_unpaired_delta if spec.bench.by_boot else find_delta
    for index, by_arm in grouped.items():
        point = spec.points[index]
        for pair in spec.plan.comparisons:
            control, arm = by_arm[pair.control], by_arm[pair.arm]
            limited = mostly_limited(control + arm)
            for metric in point.definition.metrics:
                sides = control, arm
                if is_counted_apart(point.definition, metric):
                    sides = counting[index, pair.control], counting[index, pair.arm]
                delta = compare(_values(sides[0], metric), _values(sides[1], metric), limited)
                if finished and min(len(control), len(arm)) < point.sizing.trials:
                    delta = Delta(delta.control_failures, delta.arm_failures)
                deltas[DeltaKey(index, metric.name, pair.control, pair.arm)] = delta
    return deltas


def _values(trials: Iterable[Trial], metric: Metric) -> list[float | None]:
    return [trial.valid_value(metric.name) for trial in trials]

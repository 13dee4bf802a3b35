"""From a round's trials to its delta for every comparison and metric."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from twinbench.model.records import DeltaKey, Trial
from twinbench.model.spec import Spec
from twinbench.model.status import Fault
from twinbench.stats.delta import Delta, Limit, Readings, find_delta, limit_of_most
from twinbench.stats.disturbance import find_stand_ins, without_disturbance
from twinbench.stats.histogram import merge
from twinbench.workloads.counters import is_counted_apart
from twinbench.workloads.definition import Metric
from twinbench.workloads.latencies import from_metrics, in_unit, list_percentiles
from twinbench.workloads.points import Point

Deltas = Mapping[DeltaKey, Mapping[int, Delta]]  # each by its round's number


def find_deltas(spec: Spec, trials: Iterable[Trial], finished: bool) -> dict[DeltaKey, Delta]:
    """Of one round. A finished one is void where its trials were cut short."""
    grouped: dict[int, dict[str, list[Trial]]] = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        grouped[trial.point][trial.arm].append(trial)
    # Where arms change the host or have one each, its waits are no evidence from outside them.
    own_waits = spec.reboots_host or spec.spans_machines(*(arm.name for arm in spec.plan.arms))
    deltas = {}
    for index, by_arm in grouped.items():
        point = spec.points[index]
        read = {arm.name: _read(point, by_arm[arm.name], own_waits) for arm in spec.plan.arms}
        for pair in spec.plan.comparisons:
            control, arm = read[pair.control], read[pair.arm]
            fewest = min(len(side[point.definition.primary.name].values) for side in (control, arm))
            cut_short = finished and not spec.imported and fewest < point.sizing.trials
            for name in control:
                # Imported arms with unequal numbers of trials were not interleaved.
                level = not spec.imported or len(control[name].values) == len(arm[name].values)
                delta = find_delta(control[name], arm[name], level and not spec.by_boot)
                key = DeltaKey(index, name, pair.control, pair.arm)
                deltas[key] = delta.voided() if cut_short else delta
    return deltas


def weigh_rounds(stored: Deltas, faults: Iterable[Fault]) -> Deltas:
    """With what only the whole run shows: who is to blame for waits, and which guests crashed."""
    deltas = {key: without_disturbance(rounds) for key, rounds in stored.items()}
    for fault in (fault for fault in faults if fault.own):
        for key, rounds in deltas.items():
            if key.point == fault.point:  # or retrying would make its arm look sound
                number = max((each for each in rounds if each <= fault.round), default=min(rounds))
                sides = zip(rounds[number], (key.control, key.arm), strict=True)
                charged = (s._replace(crashes=s.crashes + (arm == fault.arm)) for s, arm in sides)
                deltas[key] = {**rounds, number: Delta(*charged)}
    return deltas


def _read(point: Point, trials: Sequence[Trial], own_waits: bool) -> dict[str, Readings]:
    """One arm's, by metric."""
    counted = [trial for trial in trials if not trial.warmup]
    paced = Limit.OTHER if point.is_paced else Limit.NONE
    limited = limit_of_most([trial.limited or paced for trial in counted])
    stand_ins = {} if own_waits else _find_stand_ins(point.definition.primary, counted)

    percentiles = list_percentiles(point.definition)

    def read(metric: Metric) -> Readings:
        if is_counted_apart(point.definition, metric):
            apart = (each for each in trials if each.warmup and metric.name in each.metrics)
            return Readings([trial.valid_value(metric.name) for trial in apart], limited)
        readings = Readings([x.valid_value(metric.name) for x in counted], limited, stand_ins)
        share, is_primary = percentiles.get(metric), metric == point.definition.primary
        return _pool_latencies(readings, counted, metric, share, is_primary) if share else readings

    return {metric.name: read(metric) for metric in point.definition.metrics}


def _pool_latencies(
    readings: Readings, trials: Sequence[Trial], metric: Metric, share: float, is_primary: bool
) -> Readings:
    """A mean of percentiles would hide a pause that few trials had, or overstate a short one."""
    valid = [at for at, value in enumerate(readings.values) if value is not None]
    histograms = {at: found for at in valid if (found := from_metrics(trials[at].metrics))}
    if not valid or len(histograms) < len(valid):  # the tool gave percentiles alone
        return readings

    def pool(places: list[int]) -> float:
        return in_unit(
            merge(histograms[at] for at in places).percentile(share).microseconds, metric
        )

    whole = merge(histograms.values())
    if not is_primary and whole.requests * (1 - share) < 1 - 1e-6:  # it would be the maximum
        return Readings([])
    cut_off = whole.percentile(share).unanswered
    return readings._replace(pool=pool, limited=Limit.UNANSWERED if cut_off else readings.limited)


def _find_stand_ins(primary: Metric, trials: Sequence[Trial]) -> dict[int, int]:
    values = (trial.valid_value(primary.name) for trial in trials)
    costs = [1 / value if value and primary.better == "higher" else value for value in values]
    return find_stand_ins(costs, [trial.steal for trial in trials])

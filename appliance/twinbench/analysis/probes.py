"""Latency against load, from the probes of a point's searches."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from twinbench.model.records import MET, OFFERED, Probe, Trial
from twinbench.model.spec import Spec
from twinbench.workloads.points import Point

_STEPS = 14  # from no load to the highest that any arm was offered


class LoadStep(NamedTuple):
    """An arm's probes at about one rate."""

    rate: float  # their mean
    latency: float | None  # their median. None if half of them failed
    probes: int
    met: int


def find_probes(spec: Spec, trials: Iterable[Trial]) -> dict[tuple[int, str], list[Probe]]:
    """By point and arm."""
    found = defaultdict(list)
    for trial in trials:
        if (slo := spec.points[trial.point].slo) and OFFERED in trial.metrics:
            rate, latency = trial.metrics[OFFERED], trial.valid_value(slo.metric.name)
            found[trial.point, trial.arm].append(Probe(rate, latency, bool(trial.metrics[MET])))
    return found


def find_load_curves(
    spec: Spec, probes: Mapping[tuple[int, str], Sequence[Probe]], point: Point
) -> dict[str, dict[int, LoadStep]]:
    """Each arm's, by the number of the step."""
    by_arm = {x.name: found for x in spec.plan.arms if (found := probes.get((point.index, x.name)))}
    top = max((probe.rate for found in by_arm.values() for probe in found), default=1)
    curves = {}
    for arm, found in by_arm.items():
        steps = defaultdict(list)
        for probe in sorted(found, key=lambda probe: probe.rate):
            steps[round(probe.rate / top * _STEPS)].append(probe)
        curves[arm] = {number: _summarise(each) for number, each in steps.items()}
    return curves


def _summarise(probes: list[Probe]) -> LoadStep:
    latency = statistics.median(math.inf if x.latency is None else x.latency for x in probes)
    return LoadStep(
        statistics.fmean(probe.rate for probe in probes),
        latency if latency < math.inf else None,
        len(probes),
        sum(probe.met for probe in probes),
    )

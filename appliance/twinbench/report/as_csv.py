"""Every counted trial, one metric to a row. `twinbench import` reads it back."""

import csv
import io
from collections.abc import Iterator, Sequence

from twinbench.analysis.result import Result
from twinbench.model.records import LINK_RATE, LOADS, Trial
from twinbench.model.spec import Spec
from twinbench.model.trial_csv import COLUMNS, Terms, escape, write_params
from twinbench.plan.siblings import guest_threads, lacks_host_threads
from twinbench.stats.delta import NAMED_LIMITS
from twinbench.store.reader import Run
from twinbench.text import printable
from twinbench.workloads.counters import is_counted_apart
from twinbench.workloads.definition import Metric
from twinbench.workloads.latencies import from_metrics, write_histogram
from twinbench.workloads.points import Point


def render(results: Sequence[Result]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS)
    for result in results:
        writer.writerows(map(_cell, row) for row in _rows(result))
    return text.getvalue().removesuffix("\n")


def _rows(result: Result) -> Iterator[Sequence[object]]:
    spec = result.spec
    params = [write_params(point.params) for point in spec.points]
    # On each point's first row, so that it outlives a filter on the workload.
    terms = {point.index: _terms(result, point) for point in spec.points}
    with Run(result.file) as run:
        for number, attempt in run.complete_attempts()[: result.rounds]:
            trials = list(map(result.hider.hide_in_trial, run.trials(attempt)))
            for trial, metric, value in _values(spec, trials):
                point = spec.points[trial.point]
                yield (
                    *(number, trial.arm, point.workload, metric.name, value),
                    *(metric.unit, metric.better, params[point.index]),
                    metric is point.definition.primary,
                    *(trial.problem is None, trial.problem, bool(trial.limited or point.is_paced)),
                    *(spec.id, terms.pop(point.index, None), trial.steal or None),
                    *(NAMED_LIMITS.get(trial.limited), *map(trial.load_of, LOADS)),
                    trial.metrics.get(LINK_RATE),
                    _latencies(trial) if metric is point.definition.primary else None,
                )


def _latencies(trial: Trial) -> str | None:
    histogram = from_metrics(trial.metrics)
    return histogram and write_histogram(histogram)


def _values(spec: Spec, trials: Sequence[Trial]) -> Iterator[tuple[Trial, Metric, float | None]]:
    """A metric that is taken once a round is listed with the arm's first trial."""
    once = {
        (trial.point, trial.arm, name): value
        for trial in trials
        if trial.warmup and not trial.problem
        for name, value in trial.metrics.items()
    }
    for trial in trials:
        definition = spec.points[trial.point].definition
        for metric in () if trial.warmup else definition.metrics:
            if not is_counted_apart(definition, metric):
                yield trial, metric, trial.metrics.get(metric.name)
            elif trial.number == 0:
                yield trial, metric, once.get((trial.point, trial.arm, metric.name))


def _terms(result: Result, point: Point) -> str:
    spec, usual = result.spec, Metric.model_fields["resolution"].default
    metrics, arms = point.definition.metrics, spec.plan.arms
    return Terms(
        run=spec.id,
        arms={arm.name: arm.levels for arm in arms},
        compare=tuple((pair.control, pair.arm) for pair in spec.plan.comparisons),
        margin=spec.plan.stop.margin,
        family=spec.family,
        by_boot=spec.by_boot,
        own_driver=spec.has_own_driver,
        machines=_number_machines(spec),
        threads={arm.name: guest_threads(arm) for arm in arms if guest_threads(arm) > 1},
        copies=_count_copies(result),
        without_smt=tuple(arm.name for arm in arms if lacks_host_threads(arm, spec.on_xen)),
        area=point.definition.area,
        resolutions={each.name: each.resolution for each in metrics if each.resolution != usual},
        control_assumed=spec.lacks_control,
        judge=point.definition.judge,
        labels=tuple(label for label in result.labels if label.name != "imported"),
        crashes=tuple(
            fault.changed(console="")
            for fault in result.status.faults
            if fault.own and fault.point in (None, point.index)
        ),
    ).model_dump_json(exclude_defaults=True)


def _count_copies(result: Result) -> dict[str, int]:
    counts = {x.arm.name: x.boot.copies if x.boot else x.arm.copies for x in result.arms}
    return {name: count for name, count in counts.items() if isinstance(count, int) and count > 1}


def _number_machines(spec: Spec) -> dict[str, int]:
    if not (host := spec.host):
        return spec.imported.machines if spec.imported else {}
    placed = {arm.name: host.machine_for(arm) for arm in spec.plan.arms if host.machines[1:]}
    return {name: host.machines.index(at) + 1 for name, at in placed.items() if at}


def _cell(value: object) -> object:
    if isinstance(value, str):
        return escape(printable(value).replace("\n", " ").strip())
    return str(value).lower() if isinstance(value, bool) else value

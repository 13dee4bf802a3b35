"""Imported trials, stored as a finished run that claims nothing the files did not say."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from twinbench.analysis.deltas import find_deltas
from twinbench.errors import RefusedError
from twinbench.importing.measurements import (
    MAX_ROWS,
    Measurement,
    Place,
    Source,
    list_some,
    refuse_over,
)
from twinbench.importing.plan import Choices, find_family, find_plan, is_control_assumed
from twinbench.importing.points import find_points, refuse_without_direction
from twinbench.importing.rounds import find_trials, split_rounds
from twinbench.model.host import HostFacts
from twinbench.model.records import DeltaKey, Trial
from twinbench.model.spec import Imported, Spec
from twinbench.model.status import Budget, Fault, Status
from twinbench.stats.delta import Delta
from twinbench.stats.interval import FIRST_INTERVAL
from twinbench.store.catalog import new_run_file
from twinbench.store.writer import writing_whole_run
from twinbench.workloads.points import MAX_POINTS, Point

MAX_RESULTS = 100_000  # points, times their metrics, times comparisons


class FinishedRound(NamedTuple):
    trials: Sequence[Trial]
    deltas: Mapping[DeltaKey, Delta]


def import_trials(source: Source, choices: Choices, command: Sequence[str]) -> Path:
    """Returns the run's file. Nothing is stored unless all is well."""
    plan = find_plan(source, choices)
    by_round = split_rounds(source)
    _refuse_too_many_results(source, by_round, len(plan.comparisons))
    by_place = find_points(source, choices)
    points = tuple(by_place.values())

    by_boot = any(terms.by_boot for terms in source.terms.values())
    labels = dict.fromkeys(label for terms in source.terms.values() for label in terms.labels)
    run_file = new_run_file()
    spec = Spec(
        id=run_file.stem,
        command=tuple(command),
        plan_text="",
        plan=plan,
        points=points,
        family=find_family(source, plan, points),
        scale=None,
        tags=choices.tags,
        origin=Imported(
            source=source.name,
            by_boot=by_boot,
            own_driver=any(terms.own_driver for terms in source.terms.values()),
            labels=tuple(labels),
            machines=next((terms.machines for terms in source.terms.values()), {}),
            control_assumed=is_control_assumed(source, choices),
        ),
    )
    trials = (find_trials(rows, by_place) for rows in by_round)
    rounds = [FinishedRound(each, find_deltas(spec, each, finished=True)) for each in trials]
    warnings = [*_check_rounds(spec, rounds), *source.warnings]
    refuse_without_direction(source, points)
    status = Status(
        state="finished",
        budget=Budget(rounds=len(rounds), exact=True),
        faults=_find_crashes(source, by_place),
        limit=choices.limit,
    )
    with writing_whole_run(run_file, spec, status) as writer:
        for number, (measured, deltas) in enumerate(rounds, 1):
            attempt = writer.begin_attempt(number, {}, HostFacts())
            for trial in measured:
                writer.add_trial(attempt, trial)
            writer.complete_attempt(attempt, 0, deltas)
        for warning in warnings:
            writer.add_event("warning", warning)
    return run_file


def _refuse_too_many_results(
    source: Source, by_round: Sequence[Sequence[Measurement]], comparisons: int
) -> None:
    metrics: dict[Place, set[str]] = defaultdict(set)
    for row in source.measurements:
        metrics[row.place].add(row.quantity.name)
    refuse_over(source.name, len(metrics), MAX_POINTS, "points")
    refuse_over(source.name, sum(map(len, metrics.values())) * comparisons, MAX_RESULTS, "results")
    visited = sum(len(metrics[place]) for rows in by_round for place in {x.place for x in rows})
    refuse_over(source.name, visited * comparisons, MAX_ROWS, "results of single rounds")


def _find_crashes(source: Source, points: Mapping[Place, Point]) -> tuple[Fault, ...]:
    """Those of an exported run, whose points may have other numbers now."""
    crashes = (
        fault.changed(point=None if fault.point is None else points[place].index)
        for place, terms in source.terms.items()
        for fault in terms.crashes
    )
    return tuple(dict.fromkeys(crashes))


def _check_rounds(spec: Spec, rounds: Sequence[FinishedRound]) -> Iterator[str]:
    """Warnings about how the trials fall into rounds. Refuses if no two can be compared."""
    shared: Counter[object] = Counter()
    unequal, lonely = dict[str, bool](), dict[str, bool]()
    for each in rounds:
        counts = Counter((trial.point, trial.arm) for trial in each.trials if not trial.warmup)
        for index in dict.fromkeys(index for index, _ in counts):
            for pair in spec.plan.comparisons:
                control, arm = counts[index, pair.control], counts[index, pair.arm]
                if control and arm:
                    shared[index, pair] += 1
                if control != arm:
                    (unequal if control and arm else lonely)[spec.points[index].label] = True
    if not shared:
        raise RefusedError(
            "no round has trials of one workload in two arms that are compared.",
            "Give boots that belong together the same round: number each arm's from 1.",
            spec.plan.source,
        )
    if single := [count for count in shared.values() if count == 1]:
        yield (
            f"{'Every' if len(single) == len(shared) else 'At least one'} comparison has a single "
            "boot per arm, and stays undecided: trials of one boot share its luck, however many "
            f"there are. An interval needs {FIRST_INTERVAL} rounds, or 2 for a large change."
        )
    if lonely:
        yield f"Rounds that lack one of two arms do not count for them: {list_some(lonely)}."
    if unequal:
        yield (
            "Where arms have unequal numbers of trials, their means are compared, not "
            f"pairs of trials: {list_some(unequal)}."
        )

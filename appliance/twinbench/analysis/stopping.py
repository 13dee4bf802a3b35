"""Which points the next round measures, if there is one."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from twinbench.analysis.deltas import Deltas
from twinbench.analysis.rows import judge_interactions, judge_rows
from twinbench.analysis.steps import find_unanswered
from twinbench.model.records import Invalid
from twinbench.model.spec import Spec
from twinbench.model.status import Status
from twinbench.stats.judge import Judgement, Rules
from twinbench.stats.power import is_too_noisy
from twinbench.workloads.points import Point

_VOID_ROUNDS = 2  # in a row, before a point is dropped


def open_points(
    spec: Spec,
    deltas: Deltas,
    limit: float | None = None,
    most_rounds: int | None = None,
    dropped: Collection[int] = (),
) -> set[int]:
    """Those that more rounds would tell something about; given `most_rounds`, within so many."""

    def is_open(judgement: Judgement, rules: Rules) -> bool:
        hopeless = most_rounds and is_too_noisy(judgement, rules, most_rounds)
        return not (judgement.settled or hopeless)

    rows = judge_rows(spec, deltas, limit, secondary=False)
    found = {row.point.index for row in rows if is_open(row.judgement, row.rules)}
    for each in judge_interactions(spec, deltas, rows):
        # Across a parameter, only a round that has both points counts.
        needed = {point.index for point, _ in each.sides}
        if is_open(each.judgement, each.rules) and needed.isdisjoint(dropped):
            found |= needed
    # Under a bottleneck, capacity comes from CPU per operation.
    return found | {
        row.point.index
        for row in rows
        if row.judgement.bound and row.cpu and is_open(row.cpu, replace(row.rules, better="lower"))
    }


def points_due(spec: Spec, status: Status, done: Sequence[float], deltas: Deltas) -> list[Point]:
    """Those of the next round, after rounds that took so many seconds. None if the run is over."""
    points = [
        point
        for point in spec.points
        if point.index not in status.dropped and point.workload not in status.skipped
    ]
    focus, number, budget = status.focus, len(done) + 1, status.budget
    focused = [x for x in points if focus and number <= focus.last and x.workload == focus.workload]
    if focus and focused and number >= focus.first:
        return focused
    overdue = done and budget.seconds and sum(done) + (spec.pace(done) or 0) > budget.seconds
    if len(done) >= budget.rounds or overdue:
        return focused
    if spec.step and not budget.exact:
        unanswered = find_unanswered(spec, deltas)
        points = [point for point in points if point.index in unanswered]
    elif not budget.exact:
        given_up_at = budget.rounds if budget.planned and len(done) >= budget.planned else None
        unsettled = open_points(spec, deltas, status.limit, given_up_at, status.dropped)
        points = [point for point in points if point.index in unsettled]
    return points or focused


def find_failing_points(spec: Spec, deltas: Deltas, invalid: Iterable[Invalid]) -> dict[int, str]:
    """Each with the reason to measure it no more."""
    still_useful = {
        key.point
        for key, rounds in deltas.items()
        if key.metric == spec.points[key.point].definition.primary.name
        and sum(delta.void for delta in list(rounds.values())[-_VOID_ROUNDS:]) < _VOID_ROUNDS
    }
    return {
        point: f"it failed in {_VOID_ROUNDS} rounds in a row ({reason})"
        for point, _, _, reason in invalid
        if point not in still_useful
    }

"""Round after round, until every point is settled or the budget is spent."""

from twinbench.analysis.stopping import open_points
from twinbench.errors import MachineError, SuspendError
from twinbench.execution.retries import Retries
from twinbench.execution.round import Round
from twinbench.execution.steering import Steering
from twinbench.host.noise import laptop_warnings, throttle_count
from twinbench.machines.address import is_local
from twinbench.machines.protocols import Lab, side_by_side
from twinbench.store.reader import Run
from twinbench.store.writer import RunWriter
from twinbench.workloads.points import Point

_VOID_ROUNDS = 2  # in a row, before a point is dropped


def run_rounds(writer: RunWriter, lab: Lab, steering: Steering, retries: Retries) -> None:
    guests = list(lab.arms.values())
    side_by_side(lambda guest: guest.prepare(), guests, guests)
    while True:
        steering.between_trials()
        if not (points := points_due(writer)):
            return
        number, throttled = len(writer.round_seconds()) + 1, throttle_count()
        try:
            Round(writer, lab, steering, number, points).run()
        except (MachineError, SuspendError) as error:
            retries.bear(error, len(points))
            continue
        drop_failing_points(writer)
        steering.on_change()
        if is_local(writer.spec.bench.uri):
            _warn_about_host(writer, throttled)


def points_due(run: Run) -> list[Point]:
    """Those of the next round; none if the run is over."""
    status, done = run.status(), run.round_seconds()
    points = [
        point
        for point in run.spec.points
        if point.index not in status.dropped and point.workload not in status.skipped
    ]
    focus, number = status.focus, len(done) + 1
    if focus is None or number > focus.last:
        return _within_budget(run, points)
    focused = [point for point in points if point.workload == focus.workload]
    if number >= focus.first:
        return focused or _within_budget(run, points)
    return _within_budget(run, points) or focused


def _within_budget(run: Run, points: list[Point]) -> list[Point]:
    status, done = run.status(), run.round_seconds()
    budget = status.budget
    if len(done) >= budget.rounds:
        return []
    if done and budget.seconds and sum(done) + (run.spec.pace(done) or 0) > budget.seconds:
        return []
    if budget.exact:
        return points
    given_up_at = budget.rounds if budget.planned and len(done) >= budget.planned else None
    unsettled = open_points(run.spec, run.deltas(), status.limit, given_up_at)
    return [point for point in points if point.index in unsettled]


def drop_failing_points(writer: RunWriter) -> None:
    still_useful = {
        key.point
        for key, rounds in writer.deltas().items()
        if key.metric == writer.spec.points[key.point].definition.primary.name
        and sum(delta.void for delta in list(rounds.values())[-_VOID_ROUNDS:]) < _VOID_ROUNDS
    }
    reasons = {
        point: f"it failed in {_VOID_ROUNDS} rounds in a row ({reason})"
        for point, _, _, reason in writer.invalid_trials()
        if point not in still_useful
    }
    writer.update(dropped=reasons | writer.status().dropped)


def _warn_about_host(writer: RunWriter, throttled_before: int | None) -> None:
    if throttle_count() != throttled_before:
        writer.add_event("warning", "The CPU was slowed by heat during a round. Cool the host.")
    if not any("battery" in event.text for event in writer.events()):
        for warning in laptop_warnings():
            writer.add_event("warning", warning)

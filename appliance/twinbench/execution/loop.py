"""Round after round, until every point is settled or the budget is spent."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from twinbench.analysis.deltas import find_deltas
from twinbench.analysis.stopping import find_failing_points
from twinbench.errors import HostError, MachineError, SuspendError
from twinbench.execution.retries import Retries
from twinbench.execution.round import list_steps
from twinbench.execution.steering import Steering
from twinbench.host.facts import read_facts
from twinbench.model.records import Attempt, Trial
from twinbench.model.status import Activity
from twinbench.stats.schedule import boot_order
from twinbench.store.writer import RunWriter


class Schedule(Protocol):
    """The order of a round's boots and trials."""

    def open(self) -> AbstractContextManager[object]:
        """What lasts from round to round. It is opened anew after the host has failed."""

    def take_unfinished(self) -> Attempt | None:
        """The attempt that an earlier runner handed on."""

    def measure(self, attempt: Attempt) -> tuple[Sequence[Trial], float]:
        """The trials that count, and the seconds that the round took without its pauses."""


def run_rounds(writer: RunWriter, steering: Steering, schedule: Schedule) -> None:
    unfinished = schedule.take_unfinished()
    retries = Retries(writer, unfinished.blamed if unfinished else ())
    while True:
        try:
            with schedule.open():
                while attempt := unfinished or _begin(writer, steering, retries):
                    unfinished = None
                    try:
                        trials, seconds = schedule.measure(attempt)
                    except (MachineError, SuspendError) as error:
                        retries.bear(error, len(attempt.points))
                    else:
                        _complete(writer, attempt, trials, seconds)
                        retries.blamed.clear()
                        steering.on_change()
                return
        except HostError as error:  # nothing that the host gave us is to be trusted now
            steering.checkpoint()
            retries.bear(error)
            writer.update(activity=Activity(detail="waiting for the host"))


def _begin(writer: RunWriter, steering: Steering, retries: Retries) -> Attempt | None:
    steering.between_trials()
    if not (points := writer.points_due()):
        return None
    spec, number = writer.spec, len(writer.round_seconds()) + 1
    arms = boot_order([arm.name for arm in spec.plan.arms], number)
    order = {"boot_order": arms, "trials": {x.index: list_steps(spec, number, x) for x in points}}
    # Where the host reboots, a round's host is the host as the run found it.
    known = spec.measured.host.facts or (writer.latest_host() if spec.reboots_host else None)
    return Attempt(
        id=writer.begin_attempt(number, order, known or read_facts()),
        round=number,
        points=tuple(point.index for point in points),
        arms=tuple(arms),
        started=time.time(),
        blamed=tuple(retries.blamed),
    )


def _complete(writer: RunWriter, attempt: Attempt, trials: Sequence[Trial], seconds: float) -> None:
    if trials:
        deltas = find_deltas(writer.spec, trials, finished=True)
        writer.complete_attempt(attempt.id, seconds, deltas)
    else:
        writer.discard_unfinished("all of its workloads were skipped")
    failing = find_failing_points(writer.spec, writer.deltas(), writer.invalid_trials())
    writer.update(dropped=failing | writer.status().dropped)

"""One attempt at a round: boot, verify, measure each point, and count it only if it ends."""

import contextlib
import statistics
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from twinbench.analysis.deltas import find_deltas
from twinbench.execution.boot import boot_guests, refuse_unverified, warn_of_ignored_words
from twinbench.execution.point_trials import PointTrials
from twinbench.execution.servers import Servers
from twinbench.execution.steering import Skipped, Steering
from twinbench.host.facts import read_facts
from twinbench.host.suspend import staying_awake
from twinbench.machines.address import is_local
from twinbench.machines.protocols import Lab, Machine, pause_all, side_by_side
from twinbench.model.records import Boot, Trial
from twinbench.model.spec import Spec
from twinbench.model.status import Activity
from twinbench.stats.schedule import Step, boot_order, schedule_trials
from twinbench.store.writer import RunWriter
from twinbench.workloads.points import Point

DRIVER = "(driver)"  # no arm can have this name
_STEAL_LIMIT = 0.02


def schedule_round(spec: Spec, number: int, points: Sequence[Point]) -> dict[int, list[Step]]:
    return {
        point.index: schedule_trials(
            [arm.name for arm in spec.plan.arms],
            trials=point.sizing.trials,
            warmup=point.sizing.warmup,
            seed=spec.seed,
            round_number=number,
            point=point.index,
        )
        for point in points
    }


def complete_round(
    writer: RunWriter, attempt: int, trials: Sequence[Trial], seconds: float
) -> None:
    if trials:
        writer.complete_attempt(attempt, seconds, find_deltas(writer.spec, trials, finished=True))
    else:
        writer.discard_unfinished("all of its workloads were skipped")


class Round:
    """Given an `attempt` that has begun, it is the part of that round that the lab's arms have."""

    def __init__(
        self,
        writer: RunWriter,
        lab: Lab,
        steering: Steering,
        number: int,
        points: Sequence[Point],
        attempt: int | None = None,
    ) -> None:
        self._writer, self._lab, self._steering, self._points = writer, lab, steering, points
        self._spec = spec = writer.spec
        self._number, self._boot_order = number, boot_order(list(lab.arms), number)
        self._schedule = {point.index: self._steps(point) for point in points}
        self._steps_done = 0
        self._trials: list[Trial] = []
        if attempt is None:
            host = read_facts() if is_local(spec.bench.uri) else spec.bench.facts or {}
            schedule = {"boot_order": self._boot_order, "trials": self._schedule}
            attempt = writer.begin_attempt(number, schedule, host)
        self._attempt = attempt

    def run(self) -> None:
        started, paused_before = time.monotonic(), self._steering.paused_seconds
        self.measure()
        seconds = time.monotonic() - started - (self._steering.paused_seconds - paused_before)
        complete_round(self._writer, self._attempt, self._trials, seconds)

    def measure(self, add_to_boot: Callable[[Boot], Boot] = lambda boot: boot) -> None:
        due = deque(self._points)
        with staying_awake():
            while due:
                try:
                    self._measure_in_one_boot(due, add_to_boot)
                except Skipped:
                    # A trial that was cut short may have changed its arm, or hung it. So the
                    # other points get fresh guests.
                    self._steering.take_commands()
                    self._writer.set_aside(self._attempt, due[0].index)
                    del self._schedule[due.popleft().index]
                    self._pass_over_skipped(due)
        if self._trials:
            self._warn_about_steal()

    def _measure_in_one_boot(self, due: deque[Point], add_to_boot: Callable[[Boot], Boot]) -> None:
        """Takes each point from `due` once it is done."""
        with_driver = any(point.definition.needs_driver for point in due)
        guests: dict[str, Machine] = dict(self._lab.arms)
        if with_driver and self._lab.driver:
            guests[DRIVER] = self._lab.driver
        with contextlib.ExitStack() as stack:
            stack.callback(side_by_side, lambda guest: guest.stop(), guests.values(), ())
            stack.callback(self._store_consoles, guests)
            self._show(Activity(phase="booting"))
            earlier = self._writer.latest_boots()
            boots = boot_guests(self._spec, self._lab, self._boot_order, with_driver, earlier)
            boots = {name: add_to_boot(boot) for name, boot in boots.items()}
            if len(due) == len(self._points):  # a round stores each arm's first boot
                for boot in boots.values():
                    self._writer.add_boot(self._attempt, boot)
            self._store_consoles(guests)
            refuse_unverified(self._spec, earlier | boots)
            for warning in warn_of_ignored_words(self._spec.plan, boots):
                self._writer.add_event("warning", warning)
            servers = Servers(self._spec, self._lab)
            while due:
                with self._steering.measuring(due[0].workload):
                    self._visit(due[0], servers)
                due.popleft()

    def _visit(self, point: Point, servers: Servers) -> None:
        self._steering.between_trials(partial(pause_all, self._lab))
        if point.workload in self._writer.status().skipped:
            del self._schedule[point.index]
            return
        visit = PointTrials(
            self._writer, self._lab, self._steering, self._attempt, point, self._show
        )
        visit.run(servers, self._schedule[point.index])
        self._trials += visit.trials
        self._steps_done += len(self._schedule[point.index])

    def _pass_over_skipped(self, due: deque[Point]) -> None:
        skipped = self._writer.status().skipped
        while due and due[0].workload in skipped:
            del self._schedule[due.popleft().index]

    def _steps(self, point: Point) -> list[Step]:
        steps = schedule_round(self._spec, self._number, [point])[point.index]
        return [step for step in steps if step.arm in self._lab.arms]

    def _store_consoles(self, guests: dict[str, Machine]) -> None:
        for name, guest in guests.items():
            self._writer.set_console(self._attempt, name, guest.console.text())

    def _show(self, activity: Activity) -> None:
        progress = {
            "steps_done": self._steps_done + activity.steps_done,
            "steps": sum(map(len, self._schedule.values())),
        }
        self._writer.update(activity=activity.model_copy(update=progress))

    def _warn_about_steal(self) -> None:
        steal = statistics.fmean(trial.steal for trial in self._trials)
        if steal > _STEAL_LIMIT:
            self._writer.add_event(
                "warning",
                f"The host kept over {_STEAL_LIMIT:.0%} of the arms' CPU time from them (steal) "
                "in at least one round. Stop other work on the host.",
            )

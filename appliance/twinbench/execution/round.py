"""The part of a round that one lab's arms have: boot, verify, and measure each point."""

import contextlib
from collections import deque
from collections.abc import Callable
from functools import partial

from twinbench.execution.arm_settings import read_arm_settings
from twinbench.execution.boot import DRIVER, boot_machines, refuse_unverified, warn_of_ignored_words
from twinbench.execution.host_watch import warn_of_noise
from twinbench.execution.neighbours import start_neighbours
from twinbench.execution.point_trials import PointTrials
from twinbench.execution.servers import Servers
from twinbench.execution.steering import Skipped, Steering
from twinbench.execution.together import pause_all, side_by_side
from twinbench.host.load import LoadMeter
from twinbench.host.noise import throttle_count
from twinbench.host.suspend import staying_awake
from twinbench.machines.protocols import Lab, Machine
from twinbench.model.attachments import ArmSettings
from twinbench.model.records import Attempt, Boot, Trial
from twinbench.model.spec import Spec
from twinbench.model.status import Activity
from twinbench.stats.schedule import Step, schedule_trials
from twinbench.store.writer import RunWriter
from twinbench.workloads.points import Point


def list_steps(spec: Spec, number: int, point: Point) -> list[Step]:
    return schedule_trials(
        [arm.name for arm in spec.plan.arms],
        trials=point.sizing.trials,
        warmup=point.sizing.warmup,
        seed=spec.measured.seed,
        round_number=number,
        point=point.index,
    )


def gather_turns(writer: RunWriter, attempt: Attempt) -> list[Trial]:
    """The trials of a round whose arms were measured one after another."""
    workloads = writer.status().skipped
    skipped = {point.index for point in writer.spec.points if point.workload in workloads}
    for point in skipped:  # some arms lack it
        writer.set_aside(attempt.id, point)
    return [trial for trial in writer.trials(attempt.id) if trial.point not in skipped]


class Round:
    def __init__(self, writer: RunWriter, lab: Lab, steering: Steering, attempt: Attempt) -> None:
        self._writer, self._lab, self._steering, self._attempt = writer, lab, steering, attempt.id
        self._spec = spec = writer.spec
        self._points = [spec.points[index] for index in attempt.points]
        self._boot_order = [arm for arm in attempt.arms if arm in lab.arms]
        self._schedule = {
            point.index: [x for x in list_steps(spec, attempt.round, point) if x.arm in lab.arms]
            for point in self._points
        }
        self._steps_done = 0
        self._trials: list[Trial] = []
        self._load, self._paused_seconds = LoadMeter(), steering.paused_seconds

    def measure(self, add_to_boot: Callable[[Boot], Boot] = lambda boot: boot) -> list[Trial]:
        """The trials of the points that were measured to their end."""
        due, throttled = deque(self._points), throttle_count()
        with staying_awake():
            while due:
                try:
                    self._measure_in_one_boot(due, add_to_boot)
                except Skipped:
                    # A trial that was cut short may have changed its arm, or hung it. So the
                    # other points get fresh guests.
                    self._steering.take_orders()
                    self._writer.set_aside(self._attempt, due[0].index)
                    del self._schedule[due.popleft().index]
                    while due and due[0].workload in self._writer.status().skipped:
                        del self._schedule[due.popleft().index]
        warn_of_noise(self._writer, self._trials, throttled)
        return self._trials

    def _measure_in_one_boot(self, due: deque[Point], add_to_boot: Callable[[Boot], Boot]) -> None:
        """Takes each point from `due` once it is done."""
        lab, with_driver = self._lab, any(point.definition.needs_driver for point in due)
        guests = {name: lab.guests_of(name) for name in self._boot_order}
        if lab.driver and with_driver:
            guests[DRIVER] = lab.drivers
        machines = [machine for each in guests.values() for machine in each]
        with contextlib.ExitStack() as stack:
            stack.callback(side_by_side, lambda machine: machine.stop(), machines, ())
            stack.callback(self._store_consoles, guests)
            self._show(Activity(phase="booting"))
            earlier = self._writer.latest_boots()
            boots = boot_machines(self._spec, lab, guests, earlier)
            boots = {name: add_to_boot(boot) for name, boot in boots.items()}
            if len(due) == len(self._points):  # a round stores each arm's first boot
                for boot in boots.values():
                    self._writer.add_boot(self._attempt, boot)
            self._store_consoles(guests)
            refuse_unverified(self._spec, earlier | boots)
            for warning in warn_of_ignored_words(self._spec.plan, boots):
                self._writer.add_event("warning", warning)
            self._store_settings([name for name in boots if not self._writer.arm_settings(name)])
            start_neighbours(self._spec, lab)
            servers = Servers(self._spec, lab)
            while due:
                with self._steering.measuring(due[0].workload):
                    self._measure_point(due[0], servers)
                due.popleft()

    def _measure_point(self, point: Point, servers: Servers) -> None:
        self._steering.between_trials(partial(pause_all, self._lab))
        if point.workload in self._writer.status().skipped:
            del self._schedule[point.index]
            return
        trials = PointTrials(
            self._writer, self._lab, self._steering, self._attempt, point, self._show
        )
        trials.run(servers, self._schedule[point.index])
        self._trials += trials.stored
        self._steps_done += len(self._schedule[point.index])

    def _store_settings(self, arms: list[str]) -> None:
        def read(name: str) -> ArmSettings:
            machine = self._lab.arms[name]
            machine.set_paused(False)
            found = read_arm_settings(self._spec, self._spec.plan.arm(name), machine)
            machine.set_paused(True)
            return found

        found = side_by_side(read, arms, [self._lab.arms[name] for name in arms])
        for name, settings in zip(arms, found, strict=True):
            self._writer.add_settings(self._attempt, name, settings)

    def _store_consoles(self, guests: dict[str, list[Machine]]) -> None:
        """The first of each. A fault has the last lines of its own guest."""
        for name, (machine, *_) in guests.items():
            self._writer.set_console(self._attempt, name, machine.console.text())

    def _show(self, activity: Activity) -> None:
        done, steps = self._steps_done + activity.steps_done, sum(map(len, self._schedule.values()))
        load = self._read_host_load(activity)
        self._writer.update(activity=activity.changed(steps_done=done, steps=steps, host_load=load))

    def _read_host_load(self, activity: Activity) -> float | None:
        """Between two trials, so that it disturbs neither. No boot or pause is part of it."""
        paused, self._paused_seconds = self._paused_seconds, self._steering.paused_seconds
        if not activity.arm or paused != self._paused_seconds:
            self._load.reset()
        # Under Xen this kernel sees only dom0.
        sees_host = not (self._spec.measured.host.is_remote or self._spec.on_xen)
        return self._load.read() if activity.arm and sees_host else None

"""One point in one round: its servers, its pilot, and its trials in their order."""

import math
import random
import statistics
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

from twinbench.execution.collectors.choice import StartCollector, choose_extra_trials
from twinbench.execution.collectors.profile import ArmProfile
from twinbench.execution.environment import Environment
from twinbench.execution.guest_trial import TrialOutcome
from twinbench.execution.probes import ArmSearch, as_probe
from twinbench.execution.servers import Servers
from twinbench.execution.steering import Steering
from twinbench.execution.together import pause_all
from twinbench.execution.trial import TrialRunner
from twinbench.machines.protocols import Lab
from twinbench.model.records import Trial
from twinbench.model.status import Activity, Phase
from twinbench.stats.delta import MAX_VALUE, Limit, limit_of_most
from twinbench.stats.doubts import SPARE_THE_DRIVER
from twinbench.stats.schedule import Step
from twinbench.store.writer import RunWriter
from twinbench.workloads.open_loop import PROBES, THROUGHPUT
from twinbench.workloads.points import Point
from twinbench.workloads.ramps import find_shares, name_full_rate, ramp_name

PILOT_TRIALS = 3


class PointTrials:
    """`report` is told what is happening and how many scheduled steps are done."""

    def __init__(
        self,
        writer: RunWriter,
        lab: Lab,
        steering: Steering,
        attempt: int,
        point: Point,
        report: Callable[[Activity], None],
    ) -> None:
        self._writer, self._lab, self._steering = writer, lab, steering
        self._attempt, self._point, self._report = attempt, point, report
        self._steps_done, self._control = 0, writer.spec.plan.arms[0].name
        self._runner = self._measure_at({})
        self._profiles = {arm: ArmProfile() for arm in lab.arms if writer.spec.explains}
        self.stored: list[Trial] = []  # without their output

    def run(self, servers: Servers, steps: Sequence[Step]) -> None:
        point, arms = self._point, list(self._lab.arms)
        self._steering.between_trials(partial(pause_all, self._lab))
        fresh = not servers.serves(point)
        if fresh and point.definition.server:
            self._show("preparing")
        unable = servers.switch_to(point)
        if not unable:
            for number in range(point.sizing.first_warmup if fresh else 0):
                for arm in arms:
                    self._trial(Step(arm, number, True), f"arm {arm}, a new server")
            if problem := self._find_saturation() or self._size_work():
                unable = dict.fromkeys(arms, problem)
        for arm, problem in unable.items():
            self._store(Trial(point.index, arm, 0, False, time.time(), 0.0, {}, problem))
        if not unable and point.slo:
            self._search(steps)
        elif not unable and self._follow(steps):
            self._run_extra_trials()
        if any(trial.problem for trial in self.stored[-2 * len(arms) :]):
            servers.stop()  # the next point should not inherit a server that may be broken

    def _run_extra_trials(self) -> None:
        for arm, profile in self._profiles.items():
            self._trial(Step(arm, 0, True), f"arm {arm}, counting events", profile.counting)
            if found := profile.conclude():
                self._writer.add_profile(self._attempt, self._point.index, arm, found)
        for purpose, collector in choose_extra_trials(self._point).items():
            for arm in self._lab.arms:
                self._trial(Step(arm, 0, True), f"arm {arm}, {purpose}", collector)

    def _follow(self, steps: Sequence[Step]) -> bool:
        """False if it gave up: the rest could not make this round count, and each may time out."""
        sizing, pairs = self._point.sizing, self._writer.spec.plan.comparisons
        invalid: Counter[str] = Counter()
        for step in steps:
            count = sizing.warmup if step.warmup else sizing.trials
            profile = None if step.warmup else self._profiles.get(step.arm)
            detail = f"arm {step.arm}, trial {step.number + 1} of {count}"
            trial = self._trial(step, detail, profile.sampling if profile else None).trial
            self._steps_done += 1
            invalid[step.arm] += bool(trial.problem) and not step.warmup
            # Ending level keeps failures in all arms from looking uneven.
            if self._steps_done % len(self._lab.arms) == 0 and all(
                2 * max(invalid[pair.control], invalid[pair.arm]) > sizing.trials for pair in pairs
            ):
                return False
        return True

    def _search(self, steps: Sequence[Step]) -> None:
        """Each counted step is a search from the arm's own saturation. Arms take turns by probe."""
        counted = [step for step in steps if not step.warmup]
        saturation: dict[str, TrialOutcome] = {}
        order = [step.arm for step in counted if step.number == 0]
        warmups = max(self._point.sizing.warmup, 1)
        for number, arm in product(range(max(warmups, PILOT_TRIALS)), order):
            if number < warmups or saturation[arm].trial.problem:
                saturation[arm] = self._trial(Step(arm, number, True), f"arm {arm}, its saturation")
        self._steps_done += len(steps) - len(counted)
        for number in range(self._point.sizing.trials):
            # Or each round would ask at the same rates, and round its answer the same way.
            chance = random.Random(f"{self._writer.spec.measured.seed}/{self._attempt}/{number}")
            start, stretch = chance.uniform(0.15, 0.45), chance.uniform(0.9, 1.1)
            searches = {}
            for step in (step for step in counted if step.number == number):
                trial, found, _ = saturation[step.arm]
                if trial.problem:
                    problem = f"it found no saturation to search from: {trial.problem}"
                    self._store(trial._replace(number=number, warmup=False, problem=problem))
                else:
                    top, idle = stretch * found[THROUGHPUT], trial.limited == Limit.IDLE
                    searches[step.arm] = ArmSearch(self._point, step, top, idle)
            for probe in range(PROBES):
                for arm in list(searches)[:: -1 if probe % 2 else 1]:
                    if not searches[arm].problem:
                        self._probe(searches[arm], Step(arm, probe, True), start)
            for search in searches.values():
                self._store(search.conclude())
            self._steps_done += len(order)

    def _probe(self, search: ArmSearch, step: Step, start: float) -> None:
        rate = search.next_rate(start)
        self._steering.between_trials(partial(pause_all, self._lab))
        self._show("measuring", f"arm {step.arm}, probing at {rate:,}/s", step.arm)
        self._store(search.add(rate, self._measure_at({}, rate).run_trial(step)))

    def _find_saturation(self) -> str | None:
        """A ramp's first round measures the control's saturation; all later ones reuse it."""
        if not find_shares(self._point):
            return None
        saturation, name = self._writer.status().saturation, ramp_name(self._point)
        if name not in saturation:
            if self._control not in self._lab.arms:
                return "the control's pilot found no saturation"
            pilots = self._run_pilots("finding its saturation")
            rates = [got.get(THROUGHPUT, 0) for trial, got, _ in pilots if not trial.problem]
            if not rates or not 0 < (rate := statistics.median(rates)) <= MAX_VALUE:
                cause = pilots[-1].trial.problem or f"it printed no {THROUGHPUT}"
                return f"the pilot found no saturation: {cause}"
            saturation = saturation | {name: rate}
            limit = limit_of_most([trial.limited for trial, *_ in pilots if not trial.problem])
            with self._writer.transaction():
                if limit:
                    self._mark_ramp(name, limit)
                self._writer.update(saturation=saturation)
        self._runner = self._measure_at(saturation)
        return None

    def _mark_ramp(self, name: str, limit: int) -> None:
        points = (x for x in self._writer.spec.points if find_shares(x) and ramp_name(x) == name)
        marked = self._writer.status().limited_pilots | {point.index: limit for point in points}
        self._writer.update(limited_pilots=marked)
        self._writer.add_event(
            "warning",
            f"The pilot of {self._point.workload} did not saturate the control, so its rates are "
            f"shares of {name_full_rate(limit)}, and its trials count as limited. Write the rates "
            f"as numbers, or {SPARE_THE_DRIVER}.",
        )

    def _size_work(self) -> str | None:
        """Likewise for what a workload's own pilot finds, so that all arms do the same work."""
        names, status = self._point.definition.trial.pilot, self._writer.status()
        if not names or self._point.index in status.piloted:
            return None
        if self._control not in self._lab.arms:
            return "the control's pilot could not size the work"
        pilots = self._run_pilots("sizing the work")
        valid = [
            found
            for trial, found, _ in pilots
            if not trial.problem and all(math.isfinite(found.get(name, math.nan)) for name in names)
        ]
        if not valid:
            cause = pilots[-1].trial.problem or f"it did not print {' and '.join(names)}"
            return f"the pilot could not size the work: {cause}"
        values = {name: statistics.median(found[name] for found in valid) for name in names}
        self._writer.update(piloted=status.piloted | {self._point.index: values})
        self._runner = self._measure_at(status.saturation)
        return None

    def _run_pilots(self, purpose: str) -> list[TrialOutcome]:
        steps = (Step(self._control, number, True) for number in range(PILOT_TRIALS))
        return [self._trial(step, f"arm {self._control}, {purpose}") for step in steps]

    def _measure_at(self, saturation: dict[str, float], rate: int = 0) -> TrialRunner:
        """`rate` is that of a search's probe."""
        point = as_probe(self._point, rate) if self._point.slo else self._point
        status, index = self._writer.status(), self._point.index
        piloted, limit = status.piloted.get(index, {}), status.limited_pilots.get(index, 0)
        environment = Environment(self._writer.spec, self._lab, point, saturation, piloted)
        return TrialRunner(environment, partial(self._writer.add_event, "warning"), limit)

    def _trial(self, step: Step, detail: str, extra: StartCollector | None = None) -> TrialOutcome:
        self._steering.between_trials(partial(pause_all, self._lab))
        self._show("warming up" if step.warmup and not extra else "measuring", detail, step.arm)
        outcome = self._runner.run_trial(step, extra)
        self._store(outcome.trial)
        return outcome

    def _show(self, phase: Phase, detail: str = "", arm: str | None = None) -> None:
        point, done = self._point.index, self._steps_done
        self._report(Activity(phase=phase, detail=detail, point=point, steps_done=done, arm=arm))

    def _store(self, trial: Trial) -> None:
        self._writer.add_trial(self._attempt, trial)
        self.stored.append(trial._replace(output=""))

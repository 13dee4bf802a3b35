"""One trial of one point in all the copies of one arm, with the other arms paused."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from twinbench.execution.collectors.choice import StartCollector
from twinbench.execution.collectors.host_use import HostUse
from twinbench.execution.environment import Environment
from twinbench.execution.guest_trial import GuestTrial, TrialOutcome
from twinbench.execution.neighbours import find_idle_neighbour
from twinbench.execution.pace import find_limit
from twinbench.execution.together import side_by_side
from twinbench.execution.totals import add_copies
from twinbench.model.records import FULLNESS
from twinbench.stats.delta import Limit
from twinbench.stats.schedule import Step
from twinbench.workloads.ramps import at_its_rate

T = TypeVar("T")

_FULL = 0.6  # one thread on two vCPUs is 0.5


class TrialRunner:
    """`inherited` is the limit that its ramp's pilot met, which all its trials then have."""

    def __init__(
        self, environment: Environment, warn: Callable[[str], None], inherited: int
    ) -> None:
        self._point, self._is_pilot = at_its_rate(environment.point, environment.saturation)
        self._environment = replace(environment, point=self._point)
        self._lab, self._warn, self._inherited = environment.lab, warn, inherited

    def run_trial(self, step: Step, extra: StartCollector | None = None) -> TrialOutcome:
        self._wake(step.arm)
        outcome = self._measure(
            [GuestTrial(each, step) for each in self._environment.split(step.arm)], step.arm, extra
        )
        if cause := find_idle_neighbour(self._lab, step.arm):
            outcome = TrialOutcome(outcome.trial._replace(problem=cause), outcome.found, True)
        for neighbour in self._lab.neighbours.get(step.arm, ()):
            neighbour.set_paused(True)
        return outcome

    def _measure(
        self, parts: Sequence[GuestTrial], arm: str, extra: StartCollector | None
    ) -> TrialOutcome:
        if failed := next(filter(None, _in_all(parts, GuestTrial.run_before)), None):
            _in_all(parts, GuestTrial.end_what_before_left)
            return failed
        _in_all(parts, lambda part: part.start_collectors(extra))
        point, machines = self._point, [part.arm for part in parts]
        with HostUse(point, machines, self._environment.spec.on_xen) as host:
            _in_all(parts, GuestTrial.run_command)
        outcomes = _in_all(parts, GuestTrial.finish)
        if any(part.flooded for part in parts):
            self._warn(
                f"{point.label} floods its output, so only its start, its end and its "
                "name=value lines were read. "
                "Printing costs time too: send the rest to /dev/null."
            )
        trial, found, down = add_copies(point.definition, [self._limit(x) for x in outcomes])
        if trial.steal and self._environment.spec.shares_cpus(
            arm, point, len(self._lab.guests_of(arm))
        ):
            trial = trial._replace(steal=0.0)
        return TrialOutcome(host.add_to(trial, found), found, down)

    def _limit(self, outcome: TrialOutcome) -> TrialOutcome:
        trial, found, _ = outcome
        limit = find_limit(self._point.definition, trial, found, self._is_pilot)
        if self._must_be_full(trial.arm) and trial.metrics.get(FULLNESS, 1) < _FULL:
            limit = limit or Limit.IDLE
        return outcome._replace(trial=trial._replace(limited=limit or self._inherited))

    def _must_be_full(self, arm: str) -> bool:
        """Or its total, against that of another number of guests, would only count them."""
        spec = self._environment.spec
        pairs = (pair for pair in spec.plan.comparisons if arm in (pair.control, pair.arm))
        fills = spec.plan.arm(arm).copies == "fill" and (self._is_pilot or not self._point.has_rate)
        return fills and any(map(spec.differs_in_copies, pairs))

    def _wake(self, name: str) -> None:
        lab = self._lab
        for other in lab.arms.keys() - {name}:
            for machine in lab.guests_of(other):
                machine.set_paused(True)
        for copy in lab.copies:
            if copy.driver:
                copy.driver.set_paused(
                    not (self._point.definition.needs_driver and name in copy.arms)
                )
        for machine in reversed(lab.guests_of(name)):
            machine.set_paused(False)


def _in_all(parts: Sequence[GuestTrial], step: Callable[[GuestTrial], T]) -> list[T]:
    if len(parts) == 1:
        return [step(parts[0])]
    machines = [machine for part in parts for machine in (part.arm, part.driver) if machine]
    return side_by_side(step, parts, machines)

"""One trial of one point in one arm, with the other arms paused."""

import time
from collections.abc import Callable
from typing import NamedTuple

from twinbench.execution.collectors.choice import IN_EVERY_TRIAL, Collector
from twinbench.execution.collectors.driver_load import DriverLoad
from twinbench.execution.collectors.link_load import LinkLoad
from twinbench.execution.environment import Environment
from twinbench.execution.pace import find_limit
from twinbench.execution.servers import why_down
from twinbench.machines.agent_client import Done
from twinbench.machines.protocols import Machine
from twinbench.machines.replies import REPLY_SECONDS, Finished, run_command
from twinbench.model.records import Trial
from twinbench.plan.siblings import lacks_host_threads
from twinbench.stats.schedule import Step
from twinbench.workloads.ramps import offered_rates
from twinbench.workloads.reading import read_trial

_OWN_COMMAND_SECONDS = 600  # the limit of a trial that does not go by TB_SECONDS
_STORED_OUTPUT = 32 << 10
_TRIAL = "trial"  # what `before` leaves running lasts as long as that


class TrialOutcome(NamedTuple):
    trial: Trial
    found: dict[str, float]  # every number that was parsed, declared or not


class TrialRunner:
    """`inherited` is the limit that its ramp's pilot met, which all its trials then have."""

    def __init__(
        self, environment: Environment, warn: Callable[[str], None], inherited: int
    ) -> None:
        self._environment, self._warn, self._inherited = environment, warn, inherited
        self._point, self._definition = environment.point, environment.point.definition
        self._driver = environment.lab.driver if self._definition.needs_driver else None

    def run_trial(self, step: Step, extra: type[Collector] | None = None) -> TrialOutcome:
        definition, started = self._definition, time.time()
        arm = self._wake(step.arm)
        before = self._run_aside(step.arm, definition.trial.before, keep=_TRIAL)
        if before and before.status:
            arm.agent.call("end_kept", Done, REPLY_SECONDS, name=_TRIAL)
            problem = self._find_outage(arm) or f"`before` {before.describe_failure()}"
            failed = Trial(self._point.index, *step, started, 0.0, {}, problem)
            return TrialOutcome(failed._replace(output=_shorten(before.output)), {})
        collectors: list[Collector] = [
            kind(self._point, arm) for kind in filter(None, (extra, *IN_EVERY_TRIAL))
        ]
        if self._driver:
            collectors.append(DriverLoad(self._point, self._driver))
            if count_bits := self._environment.lab.count_bits:
                spec = self._environment.spec
                speed = spec.measured.host.link_speed(spec.plan.arm(step.arm))
                collectors.append(LinkLoad(count_bits, speed))
        assert definition.trial.run is not None
        finished = self._run(step.arm, definition.trial.run, definition.trial.on == "driver")
        for collector in reversed(collectors):
            collector.stop(finished)
        after = self._run_aside(step.arm, definition.trial.after)
        if before:
            arm.agent.call("end_kept", Done, REPLY_SECONDS, name=_TRIAL)

        reading = read_trial(
            definition,
            status=finished.status,
            stdout=finished.stdout,
            stderr=finished.stderr,
            elapsed=finished.elapsed,
            afterwards=after.stdout if after else "",
        )
        trouble = reading.problem
        if finished.timed_out:
            trouble = f"it hit its time limit of {self._timeout():g} s"
        elif after and after.status and not finished.status:
            trouble = f"`after` {after.describe_failure()}"
        if finished.dropped:
            self._warn(
                f"{self._point.label} floods its output, so only its start, its end and its "
                "name=value lines were read. "
                "Printing costs time too: send the rest to /dev/null."
            )
        output = _shorten(finished.output + (after.output if after else ""))
        trial = Trial(self._point.index, *step, started, finished.elapsed, reading.values, trouble)
        for collector in reversed(collectors):
            trial = collector.add_to(trial, reading.found)
        trial = trial._replace(limited=self._find_limit(trial, reading.found))
        if self._shares_cpus(step.arm):
            trial = trial._replace(steal=0.0)
        trouble = trial.problem and (self._find_outage(arm) or trial.problem)
        return TrialOutcome(trial._replace(problem=trouble, output=output), reading.found)

    def _find_limit(self, trial: Trial, found: dict[str, float]) -> int:
        is_pilot = 0 in offered_rates(self._point, self._environment.saturation).values()
        return find_limit(self._definition, trial, found, is_pilot) or self._inherited

    def _shares_cpus(self, name: str) -> bool:
        """Its vCPUs then wait by design, which says nothing of other work on the host."""
        spec = self._environment.spec
        arm, placement = spec.plan.arm(name), spec.measured.host.placement
        if arm.virt == "machine":
            return False
        own = set(placement.arms) - set(placement.driver if self._driver else ())
        return len(own) < (arm.vcpus or 1) or lacks_host_threads(arm, spec.on_xen)

    def _wake(self, name: str) -> Machine:
        lab = self._environment.lab
        for other in lab.arms.keys() - {name}:
            lab.arms[other].set_paused(True)
        if lab.driver:
            lab.driver.set_paused(self._driver is None)
        lab.arms[name].set_paused(False)
        return lab.arms[name]

    def _run_aside(self, arm: str, command: str | None, keep: str | None = None) -> Finished | None:
        return None if command is None else self._run(arm, command, False, keep)

    def _run(self, arm: str, command: str, on_driver: bool, keep: str | None = None) -> Finished:
        place = self._environment
        machine = self._driver if on_driver else place.lab.arms[arm]
        assert machine
        env = place.in_driver(arm) if on_driver else place.in_arm(arm)
        return run_command(
            machine.agent, command, folder=place.folder, env=env, timeout=self._timeout(), keep=keep
        )

    def _timeout(self) -> float:
        trial = self._definition.trial
        if trial.timeout is not None:
            return trial.timeout
        if trial.parser == "elapsed":
            return _OWN_COMMAND_SECONDS
        return 60 + 3 * self._point.sizing.seconds

    def _find_outage(self, arm: Machine) -> str | None:
        if cause := why_down(arm, self._definition.server):
            return f"the server is down: {cause}"
        if self._driver and (cause := why_down(self._driver, self._definition.backend)):
            return f"the back end is down: {cause}"
        return None


def _shorten(output: str) -> str:
    half = _STORED_OUTPUT // 2
    if len(output) <= _STORED_OUTPUT:
        return output
    return f"{output[:half]}\n[output cut]\n{output[-half:]}"

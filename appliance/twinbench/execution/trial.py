"""One trial of one point in one arm, with the other arms paused."""

import contextlib
import math
import operator
import time
from collections.abc import Callable
from typing import NamedTuple

from twinbench.execution.collectors.guest_counters import (
    find_steal,
    had_time_to_spare,
    usage_metrics,
)
from twinbench.execution.environment import Environment
from twinbench.execution.servers import why_down
from twinbench.machines.agent_client import AgentRefusedError, Done
from twinbench.machines.protocols import Machine
from twinbench.machines.replies import REPLY_SECONDS, Count, Counters, Finished, run_command
from twinbench.model.records import Trial
from twinbench.stats.delta import is_usable
from twinbench.stats.schedule import Step
from twinbench.workloads.counters import SERVER_CPU, SYSTEM_CALLS
from twinbench.workloads.definition import ELAPSED
from twinbench.workloads.reading import read_trial

_OWN_COMMAND_SECONDS = 600  # the limit of a trial that does not go by TB_SECONDS
_STORED_OUTPUT = 32 << 10
_TRIAL = "trial"  # what `before` leaves running lasts as long as that


class Outcome(NamedTuple):
    trial: Trial
    found: dict[str, float]  # every number that was parsed, declared or not


class _Timed(NamedTuple):
    finished: Finished
    used: Counters  # by the arm
    system_calls: float | None
    waited: float  # the seconds that the host kept its unluckiest vCPU waiting


class TrialRunner:
    def __init__(self, place: Environment, warn: Callable[[str], None]) -> None:
        self._place, self._warn = place, warn
        self._point, self._definition = place.point, place.point.definition
        self._driver = place.lab.driver if self._definition.needs_driver else None

    def run_trial(self, step: Step, count_system_calls: bool = False) -> Outcome:
        definition, started = self._definition, time.time()
        arm = self._wake(step.arm)
        before = self._run_aside(step.arm, definition.trial.before, keep=_TRIAL)
        if before and before.status:
            arm.agent.call("end_kept", Done, REPLY_SECONDS, name=_TRIAL)
            problem = self._find_outage(arm) or f"`before` {before.describe_failure()}"
            failed = Trial(self._point.index, *step, started, 0.0, {}, problem)
            return Outcome(failed._replace(output=_shorten(before.output)), {})
        finished, used, system_calls, waited = self._run_timed(step.arm, count_system_calls)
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
        operations = reading.found.get(definition.trial.operations or "", 0)
        counted = usage_metrics(used, operations, finished.elapsed)
        if definition.primary == SERVER_CPU:
            if not 0 < operations < math.inf:
                trouble = trouble or "the output counts no operations"
            elif (cost := (used.user + used.system) * 1e6 / operations) > 0 and is_usable(cost):
                counted[SERVER_CPU.name] = cost
            else:
                trouble = trouble or "the server used too little CPU time to measure"
        if system_calls is not None and finished.elapsed:
            counted[SYSTEM_CALLS.name] = system_calls / finished.elapsed
        trial = Trial(
            self._point.index,
            *step,
            started=started,
            elapsed=finished.elapsed,
            metrics={k: v for k, v in counted.items() if is_usable(v)} | reading.values,
            problem=trouble and (self._find_outage(arm) or trouble),
            limited=bool(reading.found.get("limited", self._is_limited(finished, used))),
            steal=find_steal(used, waited, finished.elapsed),
            output=_shorten(finished.output + (after.output if after else "")),
        )
        return Outcome(trial, reading.found)

    def _wake(self, name: str) -> Machine:
        lab = self._place.lab
        for other in lab.arms.keys() - {name}:
            lab.arms[other].set_paused(True)
        if lab.driver:
            lab.driver.set_paused(self._driver is None)
        lab.arms[name].set_paused(False)
        return lab.arms[name]

    def _run_timed(self, name: str, counting: bool) -> _Timed:
        arm, command = self._place.lab.arms[name], self._definition.trial.run
        counter = None
        if counting:
            with contextlib.suppress(AgentRefusedError):  # a kernel without tracepoints
                counter = arm.agent.call("start_counting", Done, REPLY_SECONDS)
        waits = arm.read_waits()
        if self._definition.trial.on == "driver":
            assert self._driver
            before = arm.agent.call("read_counters", Counters, REPLY_SECONDS)
            finished = self._run(self._driver, command, self._place.in_driver(name))
            used = arm.agent.call("read_counters", Counters, REPLY_SECONDS).since(before)
        else:
            finished = self._run(arm, command, self._place.in_arm(name))
            used = finished.after.since(finished.before)
        waited = max(map(operator.sub, arm.read_waits(), waits), default=0.0)
        calls = arm.agent.call("stop_counting", Count, REPLY_SECONDS).count if counter else None
        return _Timed(finished, used, calls, waited)

    def _is_limited(self, finished: Finished, used: Counters) -> bool:
        definition = self._definition
        if not definition.needs_driver:
            return False
        if definition.primary.better == "higher":
            return had_time_to_spare(used, min(self._point.sizing.seconds, finished.elapsed))
        is_timed = definition.source_of(definition.primary) == ELAPSED
        return is_timed and had_time_to_spare(used, finished.elapsed)

    def _run_aside(self, arm: str, command: str | None, keep: str | None = None) -> Finished | None:
        if command is None:
            return None
        return self._run(self._place.lab.arms[arm], command, self._place.in_arm(arm), keep)

    def _run(
        self, guest: Machine, command: str, env: dict[str, str], keep: str | None = None
    ) -> Finished:
        folder = self._place.folder
        return run_command(
            guest.agent, command, folder=folder, env=env, timeout=self._timeout(), keep=keep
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

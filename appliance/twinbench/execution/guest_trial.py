"""One guest's part in a trial, in steps that an arm's copies take together."""

import time
from typing import NamedTuple

from twinbench.execution.collectors.choice import IN_EVERY_TRIAL, Collector, StartCollector
from twinbench.execution.collectors.driver_load import DriverLoad
from twinbench.execution.collectors.link_load import LinkLoad
from twinbench.execution.environment import Environment
from twinbench.execution.servers import why_down
from twinbench.machines.agent_client import AgentRefusedError, Done
from twinbench.machines.protocols import Machine
from twinbench.machines.replies import REPLY_SECONDS, Finished, run_command
from twinbench.model.records import Trial
from twinbench.stats.schedule import Step
from twinbench.workloads.reading import read_trial

_OWN_COMMAND_SECONDS = 600  # the limit of a trial that does not go by TB_SECONDS
_STORED_OUTPUT = 32 << 10
_TRIAL = "trial"  # what `before` leaves running lasts as long as that


class TrialOutcome(NamedTuple):
    trial: Trial
    found: dict[str, float]  # every number that was parsed, declared or not
    server_down: bool = False  # or the back end, or a neighbour's load


class GuestTrial:
    def __init__(self, environment: Environment, step: Step) -> None:
        self._environment, self._step, self._started = environment, step, time.time()
        self._point, self._definition = environment.point, environment.point.definition
        self.arm = environment.lab.arms[step.arm]
        self.driver = environment.lab.driver if self._definition.needs_driver else None
        self.flooded = False
        self._container = environment.container("trial", step.arm)

    def run_before(self) -> TrialOutcome | None:
        """And start the trial's container. Returns the failed trial, if either fails."""
        before = self._run_aside(self._definition.trial.before, keep=_TRIAL)
        if before and before.status:
            return self._fail(f"`before` {before.describe_failure()}", before.output)
        if self._container:
            machine, env = self._place(self._definition.trial.on == "driver")
            terms = {"command": self._definition.trial.run, "folder": self._environment.folder}
            try:
                machine.agent.call(
                    "start_container",
                    Done,
                    3 * REPLY_SECONDS,
                    **terms,
                    env=env,
                    container=self._container,
                )
            except AgentRefusedError as error:
                return self._fail(f"its container did not start: {error.message}", "")
        return None

    def start_collectors(self, extra: StartCollector | None) -> None:
        environment = self._environment
        self._collectors: list[Collector] = [
            kind(self._point, self.arm) for kind in filter(None, (extra, *IN_EVERY_TRIAL))
        ]
        if self.driver:
            self._collectors.append(DriverLoad(self._point, self.driver))
            if count_bits := environment.lab.count_bits:
                spec = environment.spec
                speed = spec.measured.host.link_speed(spec.plan.arm(self._step.arm))
                self._collectors.append(LinkLoad(count_bits, speed))

    def run_command(self) -> None:
        trial = self._definition.trial
        assert trial.run is not None
        if self._container:
            agent, timeout = self._place(trial.on == "driver")[0].agent, self._timeout()
            wait = timeout + REPLY_SECONDS
            self._finished = agent.call("run_in_container", Finished, wait, timeout=timeout)
        else:
            self._finished = self._run(trial.run, trial.on == "driver")
        for collector in reversed(self._collectors):
            collector.stop(self._finished)
        self.flooded = bool(self._finished.dropped)

    def finish(self) -> TrialOutcome:
        self._end_container()
        finished, after = self._finished, self._run_aside(self._definition.trial.after)
        self.end_what_before_left()
        reading = read_trial(
            self._definition,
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
        where = self._point.index, *self._step, self._started
        trial = Trial(*where, finished.elapsed, reading.values, trouble)
        for collector in reversed(self._collectors):
            trial = collector.add_to(trial, reading.found)
        output = _shorten(finished.output + (after.output if after else ""))
        return self._blame(trial._replace(output=output), reading.found)

    def end_what_before_left(self) -> None:
        if self._definition.trial.before:
            self.arm.agent.call("end_kept", Done, REPLY_SECONDS, name=_TRIAL)

    def _end_container(self) -> None:
        if self._container:
            machine, _ = self._place(self._definition.trial.on == "driver")
            machine.agent.call("end_container", Done, REPLY_SECONDS)

    def _fail(self, problem: str, output: str) -> TrialOutcome:
        failed = Trial(self._point.index, *self._step, self._started, 0.0, {})
        return self._blame(failed._replace(problem=problem, output=_shorten(output)), {})

    def _blame(self, trial: Trial, found: dict[str, float]) -> TrialOutcome:
        outage = trial.problem and self._find_outage()
        return TrialOutcome(trial._replace(problem=outage or trial.problem), found, bool(outage))

    def _run_aside(self, command: str | None, keep: str | None = None) -> Finished | None:
        return None if command is None else self._run(command, False, keep)

    def _run(self, command: str, on_driver: bool, keep: str | None = None) -> Finished:
        (machine, env), folder = self._place(on_driver), self._environment.folder
        return run_command(
            machine.agent, command, folder=folder, env=env, timeout=self._timeout(), keep=keep
        )

    def _place(self, on_driver: bool) -> tuple[Machine, dict[str, str]]:
        place, arm = self._environment, self._step.arm
        machine = self.driver if on_driver else self.arm
        assert machine
        return machine, place.in_driver(arm) if on_driver else place.in_arm(arm)

    def _timeout(self) -> float:
        trial = self._definition.trial
        if trial.timeout is not None:
            return trial.timeout
        if trial.parser == "elapsed":
            return _OWN_COMMAND_SECONDS
        return 60 + 3 * self._point.sizing.seconds

    def _find_outage(self) -> str | None:
        if cause := why_down(self.arm, self._definition.server):
            return f"the server is down: {cause}"
        if self.driver and (cause := why_down(self.driver, self._definition.backend)):
            return f"the back end is down: {cause}"
        return None


def _shorten(output: str) -> str:
    half = _STORED_OUTPUT // 2
    if len(output) <= _STORED_OUTPUT:
        return output
    return f"{output[:half]}\n[output cut]\n{output[-half:]}"

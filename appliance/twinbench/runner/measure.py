"""One point in one round: its servers come up, its trials run one arm at a time, the servers go."""

import time
from collections.abc import Iterator

from twinbench.hypervisor.agent_client import AgentRefusedError, Done
from twinbench.runner.guests import Guest, Lab, side_by_side
from twinbench.runner.replies import REPLY_SECONDS, Counters, Finished, run_command
from twinbench.stats.schedule import Step
from twinbench.store.records import Spec, Trial
from twinbench.workloads.definition import Service
from twinbench.workloads.points import Point
from twinbench.workloads.reading import read_trial

_OWN_COMMAND_SECONDS = 600  # the limit of a trial that does not go by TB_SECONDS
_STORED_OUTPUT = 32 << 10


class Measurement:
    def __init__(self, spec: Spec, lab: Lab, point: Point) -> None:
        self._spec, self._lab, self._point = spec, lab, point
        self._definition = point.definition
        self._driver = lab.driver if point.definition.needs_driver else None
        self._folder = f"workloads/{point.folder}"

    def start_services(self) -> dict[str, str]:
        """Why an arm cannot run this point, for each that cannot. Arms start side by side."""
        arms = self._lab.arms
        if self._driver and (backend := self._definition.backend):
            env = self._env(self._spec.plan.arms[0].name)
            if problem := self._start(self._driver, backend, env):
                return dict.fromkeys(arms, f"the back end {problem}")
        if not (server := self._definition.server):
            return {}

        def start(arm: str) -> str | None:
            problem = self._start(arms[arm], server, self._arm_env(arm))
            arms[arm].set_paused(True)
            return problem

        problems = zip(arms, side_by_side(start, arms, arms.values()), strict=True)
        return {arm: f"the server {problem}" for arm, problem in problems if problem}

    def stop_services(self) -> None:
        """So that no idle server disturbs the next point."""
        for guest in self._guests_with_services():
            guest.set_paused(False)
            guest.agent.call("stop_service", Done, REPLY_SECONDS, name=self._point.folder)
            guest.set_paused(True)
        self.freeze()

    def freeze(self) -> None:
        for guest in (*self._lab.arms.values(), self._driver):
            if guest:
                guest.set_paused(True)

    def run_trial(self, step: Step) -> Trial:
        arm = self._lab.arms[step.arm]
        for other in self._lab.arms.values():
            if other is not arm:
                other.set_paused(True)
        for guest in filter(None, (arm, self._driver)):
            guest.set_paused(False)

        started, limited = time.time(), False
        if self._definition.trial.on == "driver":
            assert self._driver
            before = arm.agent.call("read_counters", Counters, REPLY_SECONDS)
            finished = self._run(self._driver, self._env(step.arm))
            used = arm.agent.call("read_counters", Counters, REPLY_SECONDS).since(before)
            limited = self._is_limited(used, finished.after.since(finished.before))
        else:
            finished = self._run(arm, self._arm_env(step.arm))
            used = finished.after.since(finished.before)

        reading = read_trial(
            self._definition,
            status=finished.status,
            stdout=finished.stdout,
            stderr=finished.stderr,
            elapsed=finished.elapsed,
        )
        problem = reading.problem
        if finished.timed_out:
            problem = f"it hit its time limit of {self._timeout():g} s"
        elif finished.dropped:
            problem = problem and f"{problem} ({finished.dropped} bytes of output were cut)"
        if problem:
            problem = self._server_problem(arm) or problem
        return Trial(
            self._point.index,
            *step,
            started=started,
            elapsed=finished.elapsed,
            metrics=reading.values,
            problem=problem,
            limited=limited,
            steal=used.steal / used.total if used.total else 0.0,
            output=_shorten(finished.output),
        )

    def _is_limited(self, arm: Counters, driver: Counters) -> bool:
        """Throughput says little about an arm that had time to spare."""
        if self._definition.metrics[0].better != "higher" or not (arm.total and driver.total):
            return False
        driver_saturated = driver.busy > 0.9 * driver.total and arm.busy < 0.75 * arm.total
        return driver_saturated or arm.busy < 0.5 * self._point.sizing.seconds

    def _run(self, guest: Guest, env: dict[str, str]) -> Finished:
        command = self._definition.trial.run
        return run_command(
            guest.agent, command, folder=self._folder, env=env, timeout=self._timeout()
        )

    def _timeout(self) -> float:
        trial = self._definition.trial
        if trial.timeout is not None:
            return trial.timeout
        if trial.parser == "elapsed":
            return _OWN_COMMAND_SECONDS
        return 60 + 3 * self._point.sizing.seconds

    def _start(self, guest: Guest, service: Service, env: dict[str, str]) -> str | None:
        guest.set_paused(False)
        if service.prepare:
            finished = run_command(
                guest.agent,
                service.prepare,
                folder=self._folder,
                env=env,
                timeout=service.timeout,
                leave_children=True,
            )
            if finished.status:
                return f"could not be prepared: it {finished.describe_failure()}"
        if service.start:
            try:
                guest.agent.call(
                    "start_service",
                    Done,
                    service.timeout + REPLY_SECONDS,
                    name=self._point.folder,
                    command=service.start,
                    ready=service.ready,
                    folder=self._folder,
                    env=env,
                    timeout=service.timeout,
                )
            except AgentRefusedError as error:
                return f"did not start: {error.message}"
        return None

    def _server_problem(self, arm: Guest) -> str | None:
        if self._definition.server and self._definition.server.start:
            try:
                arm.agent.call("check_service", Done, REPLY_SECONDS, name=self._point.folder)
            except AgentRefusedError as error:
                return f"the server is down: {error.message}"
        return None

    def _guests_with_services(self) -> Iterator[Guest]:
        if self._definition.server:
            yield from self._lab.arms.values()
        if self._driver and self._definition.backend:
            yield self._driver

    def _arm_env(self, arm: str) -> dict[str, str]:
        return self._spec.plan.arm(arm).env | self._env(arm)

    def _env(self, arm: str) -> dict[str, str]:
        """Without the arm's own variables, which must not change the driver."""
        own, driver = self._lab.addresses.get(arm, ("127.0.0.1", "127.0.0.1"))
        return self._point.env | {
            "TB_SECONDS": f"{self._point.sizing.seconds:g}",
            "TB_ARM_ADDRESS": own,
            "TB_DRIVER_ADDRESS": driver,
            "TB_SCRATCH": f"{self._lab.scratch}/{self._point.folder}",
        }


def _shorten(output: str) -> str:
    half = _STORED_OUTPUT // 2
    if len(output) <= _STORED_OUTPUT:
        return output
    return f"{output[:half]}\n[output cut]\n{output[-half:]}"

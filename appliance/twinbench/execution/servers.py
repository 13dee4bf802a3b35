"""A round's servers and back ends. Only those that the current point needs are up."""

from collections.abc import Collection
from typing import Any

from twinbench.execution.environment import Environment
from twinbench.execution.together import side_by_side
from twinbench.machines.agent_client import AgentRefusedError, Done
from twinbench.machines.protocols import Lab, Machine
from twinbench.machines.replies import REPLY_SECONDS, run_command
from twinbench.model.spec import Spec
from twinbench.workloads.definition import Service
from twinbench.workloads.points import Point, ServiceKey

_NAME = "service"  # a guest has one at a time


class Servers:
    def __init__(self, spec: Spec, lab: Lab) -> None:
        self._spec, self._lab = spec, lab
        self._server: ServiceKey | None = None
        self._backend: ServiceKey | None = None

    def serves(self, point: Point) -> bool:
        """Whether the arms' servers are those of this point, or it needs none and none is up."""
        return self._server == point.service_key(point.definition.server)

    def switch_to(self, point: Point) -> dict[str, str]:
        """Why an arm cannot run this point, for each that cannot. Arms start side by side."""
        arms, driver, definition = self._lab.arms, self._lab.driver, point.definition
        environment = Environment(self._spec, self._lab, point)
        if not self.serves(point):
            self._stop_servers()
        if self._backend != point.service_key(definition.backend):
            self._stop_backend()
        if driver and definition.backend and not self._backend:
            self._backend = point.service_key(definition.backend)
            env = environment.in_driver(next(iter(arms)))
            if problem := _start(driver, definition.backend, environment.folder, env):
                self.stop()
                return dict.fromkeys(arms, f"the back end {problem}")
        if not (server := definition.server) or self._server:
            return {}

        def start(arm: str) -> str | None:
            arms[arm].set_pinned(False)
            problem = _start(arms[arm], server, environment.folder, environment.in_arm(arm))
            arms[arm].set_paused(True)
            arms[arm].set_pinned(True)
            return problem

        if driver and definition.needs_driver:
            driver.set_paused(False)  # a server may need its back end to become ready
        self._server = point.service_key(server)
        problems = zip(arms, side_by_side(start, arms, arms.values()), strict=True)
        unable = {arm: f"the server {problem}" for arm, problem in problems if problem}
        if unable:
            self.stop()
        return unable

    def stop(self) -> None:
        self._stop_servers()
        self._stop_backend()

    def _stop_servers(self) -> None:
        if self._server:
            _stop(self._lab.arms.values())
        self._server = None

    def _stop_backend(self) -> None:
        if self._backend and self._lab.driver:
            _stop([self._lab.driver])
        self._backend = None


def why_down(machine: Machine, service: Service | None) -> str | None:
    if service and service.start:
        try:
            machine.agent.call("check_service", Done, REPLY_SECONDS, name=_NAME)
        except AgentRefusedError as error:
            return error.message
    return None


def _stop(machines: Collection[Machine]) -> None:
    def stop(machine: Machine) -> None:
        machine.set_paused(False)
        machine.agent.call("stop_service", Done, REPLY_SECONDS, name=_NAME)
        machine.set_paused(True)

    side_by_side(stop, machines, machines)


def _start(machine: Machine, service: Service, folder: str, env: dict[str, str]) -> str | None:
    machine.set_paused(False)
    terms: dict[str, Any] = {"folder": folder, "env": env, "timeout": service.timeout}
    if service.prepare:
        finished = run_command(machine.agent, service.prepare, **terms, keep=_NAME)
        if finished.status:
            return f"could not be prepared: it {finished.describe_failure()}"
    if service.start:
        terms |= {"name": _NAME, "command": service.start, "ready": service.ready}
        try:
            machine.agent.call("start_service", Done, service.timeout + REPLY_SECONDS, **terms)
        except AgentRefusedError as error:
            return f"did not start: {error.message}"
    return None

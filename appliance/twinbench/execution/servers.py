"""A round's servers and back ends. Only those that the current point needs are up."""

from collections.abc import Collection, Mapping
from typing import Any

from twinbench.execution.environment import Environment
from twinbench.execution.together import side_by_side
from twinbench.machines.agent_client import AgentRefusedError, Done
from twinbench.machines.protocols import Lab, Machine
from twinbench.machines.replies import REPLY_SECONDS, run_command
from twinbench.model.spec import Spec
from twinbench.workloads.definition import Service
from twinbench.workloads.points import Point, ServiceKey

_NAME = "service"  # a measured guest has one at a time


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
        lab, definition = self._lab, point.definition
        if not self.serves(point):
            self._stop_servers()
        if self._backend != point.service_key(definition.backend):
            self._stop_backend()
        if lab.driver and definition.backend and not self._backend:
            self._backend = point.service_key(definition.backend)
            if problem := self._start_backends(point, definition.backend):
                self.stop()
                return dict.fromkeys(lab.arms, f"the back end {problem}")
        if not (server := definition.server) or self._server:
            return {}
        whole = Environment(self._spec, lab, point)
        places = {x.lab.arms[arm]: (arm, x) for arm in lab.arms for x in whole.split(arm)}

        def start(machine: Machine) -> str | None:
            arm, place = places[machine]
            machine.set_pinned(False)
            problem = start_service(
                machine, server, place, place.in_arm(arm), place.container("server", arm)
            )
            machine.set_paused(True)
            machine.set_pinned(True)
            return problem

        for driver in lab.drivers if definition.needs_driver else ():
            driver.set_paused(False)  # a server may need its back end to become ready
        self._server = point.service_key(server)
        problems = zip(places.values(), side_by_side(start, places, places), strict=True)
        unable = {arm: f"the server {problem}" for (arm, _), problem in problems if problem}
        if unable:
            self.stop()
        return unable

    def _start_backends(self, point: Point, backend: Service) -> str | None:
        def start(lab: Lab) -> str | None:
            assert lab.driver
            place, arm = Environment(self._spec, lab, point), next(iter(lab.arms))
            return start_service(
                lab.driver, backend, place, place.in_driver(arm), place.container("backend", arm)
            )

        return next(filter(None, side_by_side(start, self._lab.copies, self._lab.drivers)), None)

    def stop(self) -> None:
        self._stop_servers()
        self._stop_backend()

    def _stop_servers(self) -> None:
        if self._server:
            _stop([machine for lab in self._lab.copies for machine in lab.arms.values()])
        self._server = None

    def _stop_backend(self) -> None:
        if self._backend:
            _stop(self._lab.drivers)
        self._backend = None


def why_down(machine: Machine, service: Service | None, name: str = _NAME) -> str | None:
    if service and service.start:
        try:
            machine.agent.call("check_service", Done, REPLY_SECONDS, name=name)
        except AgentRefusedError as error:
            return error.message
    return None


def _stop(machines: Collection[Machine]) -> None:
    def stop(machine: Machine) -> None:
        machine.set_paused(False)
        machine.agent.call("stop_service", Done, REPLY_SECONDS, name=_NAME)
        machine.set_paused(True)

    side_by_side(stop, machines, machines)


def start_service(
    machine: Machine,
    service: Service,
    place: Environment,
    env: dict[str, str],
    container: Mapping[str, str | None] | None,
    name: str = _NAME,
) -> str | None:
    machine.set_paused(False)
    terms: dict[str, Any] = {"folder": place.folder, "env": env, "timeout": service.timeout}
    if service.prepare:
        finished = run_command(machine.agent, service.prepare, **terms, keep=name)
        if finished.status:
            return f"could not be prepared: it {finished.describe_failure()}"
    if service.start:
        terms |= {
            "name": name,
            "command": service.start,
            "ready": service.ready,
            "container": container,
        }
        try:
            machine.agent.call("start_service", Done, service.timeout + REPLY_SECONDS, **terms)
        except AgentRefusedError as error:
            return f"did not start: {error.message}"
    return None

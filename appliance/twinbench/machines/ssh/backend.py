"""A machine that answers SSH as a back end, with any others that the plan's arms name."""

import contextlib
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial

from pydantic import BaseModel

from twinbench.errors import RefusedError, SshError
from twinbench.machines.protocols import Lab, LabRequest, Resource, Upload
from twinbench.machines.ssh.control import Control
from twinbench.machines.ssh.fitting import fit_plan
from twinbench.machines.ssh.held import HeldMachine
from twinbench.machines.ssh.holding import hold_machines
from twinbench.machines.ssh.lab import make_lab
from twinbench.machines.ssh.lease import RunId, name_controller
from twinbench.machines.ssh.obstacles import find_obstacle
from twinbench.machines.ssh.rebooter import SshRebooter
from twinbench.machines.ssh.survey import survey_machine
from twinbench.model.host import Survey
from twinbench.plan.model import Plan


class _Lease(BaseModel):
    run: RunId | None = None
    runner: str | None = None
    controller: str = ""
    live: bool = False
    size: int = 0
    token: str | None


class SshBackend:
    find_obstacle = staticmethod(find_obstacle)
    fit = staticmethod(fit_plan)

    def __init__(self, uri: str) -> None:
        self.uri = uri
        self._held: dict[str, HeldMachine] = {}
        self.rebooter = SshRebooter(uri, self._held)

    def survey(self, plan: Plan | None = None) -> Survey:
        others = tuple(map(survey_machine, _list_others(plan, self.uri)))
        return survey_machine(self.uri).changed(others=others)

    @contextlib.contextmanager
    def hold(self, request: LabRequest) -> Iterator[None]:
        with hold_machines(request) as held:
            self._held.update(held)
            yield

    def open_lab(self, request: LabRequest) -> AbstractContextManager[Lab]:
        return contextlib.nullcontext(make_lab(request, self._held))

    def list_queue(self) -> list[str]:
        with Control(self.uri) as control:
            lease = control.ask("read_lease", _Lease)
        return [lease.run] if lease.run and lease.live else []

    @contextlib.contextmanager
    def list_stored(self) -> Iterator[tuple[list[Resource], list[Upload]]]:
        with Control(self.uri) as control:
            lease, found = control.ask("read_lease", _Lease), []
            elsewhere = lease.live and lease.controller != name_controller()
            resource = partial(
                Resource, run=lease.run or "", claim="elsewhere" if elsewhere else None
            )
            if lease.run:
                remove = partial(control.do, "give_back", runner=lease.runner, may_reboot=False)
                found.append(
                    resource("files", f"of run {lease.run} on {control.name}", lease.size, remove)
                )
            if lease.token:
                remove = partial(_reboot, control, lease.runner)
                found.append(
                    resource("settings", f"of an arm, on {control.name}", 0, remove, reboots=True)
                )
            yield found, []


class SavedMachine:
    """One that `doctor --save` described."""

    find_obstacle = staticmethod(find_obstacle)
    fit = staticmethod(fit_plan)

    def __init__(self, survey: Survey) -> None:
        self._survey = survey

    def survey(self, plan: Plan | None = None) -> Survey:
        if _list_others(plan, self._survey.uri):
            raise RefusedError("The plan names other machines.", "Check it without --host.")
        return self._survey


def _list_others(plan: Plan | None, uri: str) -> list[str]:
    named = (arm.machine for arm in plan.arms) if plan else ()
    return list(dict.fromkeys(each for each in named if each and each != uri))


def _reboot(control: Control, runner: str | None) -> None:
    try:
        control.do("give_back", runner=runner, may_reboot=True)
    except SshError as error:
        if not error.may_pass:  # otherwise it has gone down before it could answer
            raise

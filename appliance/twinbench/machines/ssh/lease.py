"""A runner's claim on a machine, through its reboots and broken connections."""

import hashlib
import os
import secrets
import socket
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from twinbench import paths
from twinbench.errors import SshError
from twinbench.host.kernel_files import read_text
from twinbench.machines.agent_client import Done
from twinbench.machines.ssh.control import LONG_SECONDS, Control
from twinbench.machines.ssh.survey import Description
from twinbench.plan.model import Frozen
from twinbench.plan.ssh_address import name_machine
from twinbench.plan.units import format_duration
from twinbench.progress import Progress, Update

_POLL_SECONDS = 2
_BOOT_ID = "proc/sys/kernel/random/boot_id"
RunId = Annotated[str, Field(pattern=r"^\w{1,32}$")]


def name_controller() -> str:
    """The same for all runs of one user on this machine."""
    marks = socket.gethostname(), read_text(Path("/etc/machine-id")), paths.home()
    return hashlib.sha256(repr(marks).encode()).hexdigest()[:16]


def find_patience() -> int:
    """How long a machine may stay away, and how long it waits for a controller that does."""
    chosen = os.environ.get("TWINBENCH_BOOT_SECONDS", "")
    return int(chosen) if chosen.isdecimal() else 900


class Terms(Frozen):
    run: str
    may_reboot: bool = False
    runner: str = Field(default_factory=lambda: secrets.token_hex(8))
    controller: str = Field(default_factory=name_controller)
    patience: int = Field(default_factory=find_patience)


class Taken(BaseModel):
    taken: bool
    ahead: RunId | None = None
    token: str | None = None  # of the arm's boot that it is in
    unused: bool = False  # its boot loader passed over an arm's boot
    usual: Description | None = None


class Lease:
    """`progress` is told what it waits for, after `about`."""

    def __init__(
        self, uri: str, terms: Terms, checkpoint: Callable[[], None], progress: Progress
    ) -> None:
        self.uri, self.name, self._terms = uri, name_machine(uri), terms
        self.checkpoint, self._progress, self.about = checkpoint, progress, self.name
        self.token: str | None = None  # of the arm's boot that the machine is in
        self.is_lost = False
        self._control: Control | None = None
        self._leaving: str | None = None  # the boot that it has been told to end

    @property
    def control(self) -> Control:
        assert self._control
        return self._control

    def give_back(self, patient: bool) -> None:
        """With nothing of ours left, and in its own settings. Only if `patient` it waits."""
        self.checkpoint, self.about = lambda: None, f"{self.name} back into its own settings"
        while True:
            try:
                if not (self._control and self._control.is_open):
                    if not (answer := self._wait_for_return(patient)).taken:
                        return  # it has seen to that itself, or another runner has it now
                    self.token = answer.token
                if self.token and self._terms.may_reboot:
                    self._leave_boot("give_back", runner=self._terms.runner, may_reboot=True)
                    if patient and self._wait_for_return().taken:
                        continue  # it went down before it was done
                else:
                    self.control.do("give_back", runner=self._terms.runner, may_reboot=False)
                return
            except SshError as error:
                if not (patient and error.may_pass):
                    raise
            finally:
                self.close()

    def close(self) -> None:
        if self._control:
            self._control.close()

    def _leave_boot(self, operation: str, **arguments: object) -> None:
        self._leaving = self.control.ask("describe", Description).files.get(_BOOT_ID)
        try:
            self.control.ask(operation, Done, **arguments)
        except SshError as error:
            if not error.may_pass:  # otherwise it has gone down before it could answer
                self._leaving = None
                raise
        self.close()

    def _ask_for_it(self, again: bool) -> Taken:
        return self.control.ask("take", Taken, terms=self._terms.model_dump(), again=again)

    def _wait_for_return(self, patient: bool = True, again: bool = True) -> Taken:
        started = time.monotonic()
        while True:
            waited, problem = time.monotonic() - started, "It has not gone down."
            try:
                self._control = Control(self.uri, self.checkpoint)
                boot = self._leaving and self.control.ask("describe", Description).files[_BOOT_ID]
                if not boot or boot != self._leaving or not patient:
                    if patient:  # sshd can be up before /boot is mounted
                        self._show("waiting for the end of its boot")
                        self.control.ask("settle", Done, LONG_SECONDS)
                    answer, self._leaving = self._ask_for_it(again), None
                    return answer
            except SshError as error:
                if not (patient and error.may_pass):
                    self.is_lost = True
                    raise
                problem = error.message
            self.close()
            if waited > self._terms.patience:
                self.is_lost = True
                raise self._explain_absence(problem)
            self._show(f"waiting for it to come back, {waited:.0f} s")
            self._sleep()

    def _explain_absence(self, last: str) -> SshError:
        problem = f"did not come back within {format_duration(self._terms.patience)}."
        hint = (
            "Look at its console, or reset it: it then boots its own default. Complete rounds are "
            "kept, and `twinbench resume` goes on from them."
        )
        error = SshError(f"{self.name} {problem} {last}", hint, may_pass=False)
        error.cause, error.public = (
            f"{self.name} did not come back",
            SshError(f"The machine {problem}", hint),
        )
        return error

    def _show(self, waiting: str) -> None:
        self._progress(Update(f"{self.about}: {waiting}"))

    def _sleep(self) -> None:
        for _ in range(10 * _POLL_SECONDS):
            self.checkpoint()
            time.sleep(0.1)

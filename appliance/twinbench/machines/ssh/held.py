"""A machine while a run has it. It must stay the machine that the run began with."""

from collections.abc import Callable

from pydantic import BaseModel

from twinbench.errors import RefusedError, SshError
from twinbench.machines.protocols import LabRequest
from twinbench.machines.replies import Amount
from twinbench.machines.ssh.lease import Lease, Taken, Terms
from twinbench.machines.ssh.survey import Description, read_description
from twinbench.model.host import FIXED_FACTS, HostFacts, MachineSetup

_QUEUE_POLLS = 30


class _Bits(BaseModel):
    ways: tuple[Amount, Amount]


class HeldMachine(Lease):
    def __init__(self, setup: MachineSetup, terms: Terms, request: LabRequest) -> None:
        super().__init__(setup.uri, terms, request.checkpoint, request.progress)
        self.setup, self.was_taken = setup, False
        self.files: dict[str, str] = {}  # the names of its copies, by machine-init's variables

    def take(self, wait_behind: Callable[[str], None]) -> None:
        while not (answer := self._wait_for_return(again=False)).taken:
            self.close()  # the run ahead may reboot it
            if answer.ahead:
                wait_behind(answer.ahead)
            for _ in range(_QUEUE_POLLS):  # each login disturbs its trials a little
                self._sleep()
        self.was_taken = True
        self._arrive(answer)

    def reconnect(self) -> None:
        if not self.control.is_open:
            self._arrive(self._wait_for_return())

    def reboot(self, **entry: object) -> Taken:
        self._leave_boot("boot_once", **entry)
        self._arrive(answer := self._wait_for_return())
        return answer

    def read_facts(self) -> HostFacts:
        return read_description(self.uri, self.control.ask("describe", Description)).facts

    def count_bits(self) -> tuple[float, float]:
        assert self.setup.card
        return self.control.ask("count_bits", _Bits, card=self.setup.card.name).ways

    def _arrive(self, answer: Taken) -> None:
        if not (answer.taken and answer.usual):
            problem = f"{self.name} was cleaned or taken by another run while this one was away."
            raise SshError(problem, "`twinbench resume` takes it again.", may_pass=False)
        self.token = answer.token
        now = read_description(self.uri, answer.usual).facts
        if self.token:  # that was stored, and a virtual machine can have moved since
            now = now.changed(cpu_model=self.read_facts().cpu_model)
        if changed := self.setup.facts.find_changes(now, (*FIXED_FACTS, "cmdline")):
            raise RefusedError(
                f"{self.name} has changed since this run began: {', '.join(changed)}.",
                "Its rounds would not be alike. Start a new run; this one's result stays readable.",
            )

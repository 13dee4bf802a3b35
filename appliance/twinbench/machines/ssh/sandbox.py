"""An arm or the driver on a machine: the agent in namespaces of its own, on a login of its own."""

import contextlib
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field

from twinbench import paths
from twinbench.errors import FaultKind, SshError
from twinbench.machines.agent_client import AgentClient
from twinbench.machines.console import Console
from twinbench.machines.set_up import Allocation, Card, link_cards, set_up_machine
from twinbench.machines.ssh.held import HeldMachine
from twinbench.machines.ssh.login import LOST, Login
from twinbench.mitigations.observation import Observation
from twinbench.model.spec import Spec
from twinbench.plan.model import Arm

_START_SECONDS = 300


class Share(NamedTuple):
    """What it has of its machine."""

    name: str  # of its folder there
    cpus: Sequence[int]  # none: all
    on_network: bool = False  # the machine's, in place of links of its own
    pauses: bool = False
    sharing: int = 1  # how many sandboxes the machine has at once, at most


class _Held(BaseModel):
    cpus: int
    memory: int | None


class _Lent(BaseModel):
    mac: Annotated[str, Field(pattern=r"^[\da-f:]{17}$")]


class Sandbox:
    """`named` is None for the driver."""

    def __init__(self, held: HeldMachine, arm: Arm, named: str | None, share: Share) -> None:
        self.held, self.share, self._arm, self._named = held, share, arm, named
        self.cards: list[Card] = []
        self.console = Console()
        self.agent = AgentClient(named, self.console, held.checkpoint)
        self._login: Login | None = None
        self._paused = False

    def prepare(self) -> None: ...

    def set_pinned(self, pinned: bool) -> None: ...

    def read_waits(self) -> list[float]:
        return []

    def read_exits(self) -> None:
        return None

    def read_cpu(self) -> float | None:
        return None

    def read_dom0(self) -> list[float]:
        return []

    def start(self) -> None:
        """It is up when this returns, so that the driver's start can link the two."""
        held, share, own = self.held, self.share, "IMAGE" not in self.held.files
        if not held.control.is_open:
            raise SshError(f"The connection to {held.name} was lost.")
        self.cards, self.console, self._paused = [], Console(), False
        self.agent = AgentClient(self._named, self.console, held.checkpoint)
        self.agent.find_cause = self._find_cause
        self._login = Login(
            held.uri,
            self.agent,
            "sandbox.enter",
            name=share.name,
            script=(
                paths.DATA / "boot" / ("machine-own-init" if own else "machine-init")
            ).read_text(),
            files=held.files,
            cpus=list(share.cpus),
            memory=self._arm.memory,
            sharing=share.sharing,
            apart=[] if own else ["ipc", "uts", *["net"] * (not share.on_network)],
        )
        self.agent.wait_for_greeting(_START_SECONDS)

    def finish_boot(self) -> Observation:
        allocation = Allocation(self._named, tuple(self.share.cpus), tuple(self.cards))
        card = self.held.setup.card
        seen = set_up_machine(
            self.agent, self._arm, allocation, _START_SECONDS, card.name if card else ""
        )
        held = self.held.control.ask("read_share", _Held, name=self.share.name)
        vcpus = held.cpus if self.share.cpus else seen.vcpus
        return seen.changed(vcpus=vcpus, memory=held.memory or seen.memory)

    def set_paused(self, paused: bool) -> None:
        if self.share.pauses and self._login and paused != self._paused:
            self.held.control.do("set_paused", name=self.share.name, paused=paused)
            self._paused = paused

    def stop(self) -> None:
        login, self._login = self._login, None
        if login:
            if login.status == LOST:  # the other may not have noticed yet
                self.held.close()
            with contextlib.suppress(SshError):  # whoever takes the machine next sees to it
                self.held.control.do("end_sandbox", name=self.share.name)
            login.close()

    def _find_cause(self) -> tuple[FaultKind, str] | None:
        lost = self._login and self._login.status == LOST
        return ("ssh", f"lost its connection to {self.held.name}") if lost else None


class DriverBeside(Sandbox):
    """On the arms' machine, with a link to each of them."""

    def __init__(self, held: HeldMachine, driver: Arm, arms: Sequence[Sandbox]) -> None:
        super().__init__(
            held, driver, None, Share("driver", held.setup.placement.driver, sharing=len(arms) + 1)
        )
        self._arms = arms

    def start(self) -> None:
        super().start()
        for number, arm in enumerate(self._arms):
            theirs, ours = link_cards(number)
            ends = (arm.share.name, theirs.mac), (self.share.name, ours.mac)
            self.held.control.do("join", ends=ends)
            arm.cards.append(theirs)
            self.cards.append(ours)


class DriverOnCard(Sandbox):
    """On a machine of its own, with an `address` on the Ethernet of guests that have no other."""

    def __init__(
        self, held: HeldMachine, spec: Spec, address: str, copy: int = 0, copies: int = 1
    ) -> None:
        assert spec.measured.driver
        share = Share(f"driver-{copy}" if copy else "driver", (), sharing=copies)
        super().__init__(held, spec.measured.driver, None, share)
        self._address = address

    def start(self) -> None:
        assert self.held.setup.card
        self.held.reconnect()
        super().start()
        card = self.held.setup.card.name
        lent = self.held.control.ask("lend_card", _Lent, name=self.share.name, card=card)
        self.cards.append(Card(lent.mac, self._address, None, None))

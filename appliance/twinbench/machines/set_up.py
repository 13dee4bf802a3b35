"""What any machine is given, and is told once its agent is up."""

import math
import os
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from pydantic import BaseModel

from twinbench.machines.agent_client import AgentClient, AgentRefusedError, Done
from twinbench.mitigations.observation import Observation
from twinbench.model.host import HostSetup
from twinbench.plan.model import Arm

SCRATCH = "/var/tmp/twinbench"
DIRECT_SCRATCH = "/var/tmp/twinbench-direct"
SOCKET_LINK = (
    "On qemu:///session the link to the driver is a socket in QEMU, without vhost, so network "
    "workloads largely measure that socket. Join the libvirt group (`make setup` offers it), "
    "and run on qemu:///system."
)
LEFT_BRIDGES = (
    "Open vSwitch still has bridges of a run that died, as in a power cut. "
    "`twinbench clean --remove` removes them."
)


@dataclass(frozen=True)
class Card:
    """One end of a link."""

    mac: str
    address: str
    bridge: str | None  # on the host, unless the link is made of datagrams
    parent: str | None  # or the host's card that it shares


AnyCard = TypeVar("AnyCard", bound=Card, covariant=True)


class Allocation(NamedTuple, Generic[AnyCard]):
    """One machine's share of the host."""

    arm: str | None  # None for the driver
    cpus: tuple[int, ...]  # one for each vCPU
    cards: tuple[AnyCard, ...]
    disk: int = 0  # bytes, for storage trials


class _HashKey(BaseModel):
    key: str


def link_cards(number: int, bridge: str | None = None) -> tuple[Card, Card]:
    """The arm's and the driver's, on a link of their own. 198.18.0.0/15 is for benchmarks."""
    arm, driver = (
        Card(f"52:54:00:74:{number:02x}:0{end}", f"198.18.{number}.{end}", bridge, None)
        for end in (2, 1)
    )
    return arm, driver


def find_boot_timeout(host: HostSetup, arms: int, seconds: float) -> float:
    """`seconds` are allowed with hardware virtualization and a core to itself."""
    if (chosen := os.environ.get("TWINBENCH_BOOT_SECONDS", "")).isdecimal():
        return int(chosen)
    slow = host.why_emulated or host.host_is_guest or host.accelerator == "xen"
    sharing = math.ceil((arms + 1) / len(host.placement.all_cpus))  # with the driver
    if set(host.placement.arms) & set(host.placement.isolated):  # where they all boot on those
        sharing = max(sharing, arms)
    return seconds * (3 if slow else 1) * sharing


def set_up_machine(
    agent: AgentClient, arm: Arm, allocation: Allocation[Card], wait: float, own_card: str = ""
) -> Observation:
    """`own_card` names the one that leads to the driver, if the machine has set it up itself."""
    call, cards, key = agent.call, allocation.cards, None
    try:
        call("set_addresses", Done, wait, addresses={c.mac: f"{c.address}/24" for c in cards})
        if allocation.disk:
            disk = {"size": allocation.disk, "emulated": arm.devices == "emulated"}
            call("mount_disk", Done, 3 * wait, folder=DIRECT_SCRATCH, **disk)
        if arm.hash_key:
            card = own_card or cards[0].mac
            key = call("set_hash_key", _HashKey, wait, card=card, key=arm.hash_key).key
        return call("observe", Observation, wait, env=arm.env).changed(hash_key=key)
    except AgentRefusedError as error:
        raise agent.failure(f"could not be set up: {error.message}") from error

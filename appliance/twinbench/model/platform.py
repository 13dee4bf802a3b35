"""What is known of a machine that is reached by SSH, beyond the facts of any host."""

from ipaddress import IPv4Interface
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field

from twinbench.plan.model import Frozen

ANY_PLATFORM = 0xFF
EMULATOR = "QEMU without KVM"


class Processor(NamedTuple):
    vendor: str
    signature: int  # CPUID leaf 1, EAX
    platform: int = ANY_PLATFORM  # one bit, which tells Intel's packages of one die apart
    revision: int = 0


def _check_address(address: str) -> str:
    return str(IPv4Interface(address))


class NetworkCard(Frozen):
    name: Annotated[str, Field(pattern=r"^[!-.0-~]{1,15}$")]
    speed: int | None = None  # Mbit/s; many virtual cards give none
    address: Annotated[str, AfterValidator(_check_address)] | None = None  # with its prefix length
    bridge: bool = False
    up: bool = True


class Platform(Frozen):
    system: str  # its distribution
    hypervisor: str | None  # None on bare metal
    product: str | None = None  # its maker and model, from DMI
    instance_type: str | None = None  # where DMI gives one, as on EC2's Nitro
    processor: Processor
    boot_loader: str | None = None  # None unless it can boot something once
    secure_boot: bool = False
    selinux: bool = False
    cards: tuple[NetworkCard, ...] = ()  # the one that SSH came by is first
    folder: str  # for the image and for storage trials
    file_system: str = ""  # that it is on
    free_disk: int  # there
    free_boot: int = 0  # where kernels go
    can_pause: bool = True
    can_limit_memory: bool = True

"""Where and how a run's guests run. Stored with the run: add fields with defaults, drop none."""

from typing import Literal, NamedTuple

from twinbench.mitigations.observation import XenHost
from twinbench.plan.model import Frozen


class Core(NamedTuple):
    cpus: tuple[int, ...]  # its hardware threads
    node: int
    small: bool  # an efficiency core of a hybrid CPU


class Placement(Frozen):
    """Host CPUs, by their numbers."""

    arms: tuple[int, ...]
    driver: tuple[int, ...]
    controller: tuple[int, ...]

    @property
    def all_cpus(self) -> tuple[int, ...]:
        return tuple(sorted({*self.arms, *self.driver, *self.controller}))


class HostSetup(Frozen):
    uri: str
    hostname: str
    cpu_model: str
    accelerator: Literal["kvm", "qemu", "xen", "unknown"]  # unknown: not reached yet, or imported
    why_emulated: str | None = None
    nested: bool = False  # arms run under a Xen of their own, inside a guest
    host_is_guest: bool = False
    link: Literal["udp", "bridge", "unknown"]
    placement: Placement
    versions: dict[str, str] = {}
    xen: XenHost | None = None  # of a Xen host
    by_boot: bool = False  # the host reboots for each arm, so no two are up together
    storage: str | None = None  # the device beneath storage trials, if there are any
    facts: dict[str, object] | None = None  # of a remote host, as far as libvirt tells them


# Of imported trials.
UNKNOWN_BENCH = HostSetup(
    uri="",
    hostname="",
    cpu_model="",
    accelerator="unknown",
    link="unknown",
    placement=Placement(arms=(), driver=(), controller=()),
)

"""A host: what is known of it, and how a run uses it."""

from collections.abc import Iterable
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SerializerFunctionWrapHandler, model_serializer

from twinbench.mitigations.observation import XenHost
from twinbench.model.check import Check
from twinbench.model.placement import Core, Node, Placement
from twinbench.model.platform import EMULATOR, NetworkCard, Platform, Processor
from twinbench.plan.model import Arm, Frozen, Plan

# Facts that decide what a trial costs. Rounds on both sides of a change would be unlike data.
FIXED_FACTS = ("kernel", "cpu_model", "microcode", "cpus", "smt", "governor", "vulnerabilities")
Accelerator = Literal["kvm", "qemu", "xen", "ssh"]  # with ssh there are no guests


class Housekeeping(Frozen):
    """The CPUs of services, of new interrupts and of the kernel's workers, as it writes them."""

    service_cpus: str | None
    interrupt_mask: str | None
    worker_mask: str | None
    timers: tuple[str, ...] | None


class HostFacts(Frozen):
    """They hold for one boot. None stands for unknown, and what nobody looked for is not stored."""

    hostname: str | None = None
    uuid: str | None = None
    kernel: str | None = None
    cmdline: str | None = None
    boot_id: str | None = None
    cpu_model: str | None = None
    cpu_flags: tuple[str, ...] | None = None
    microcode: str | None = None
    cpus: int | None = None
    memory: int | None = None
    smt: bool | None = None
    governor: str | None = None
    halt_poll_ns: int | None = None
    isolated: tuple[int, ...] | None = None  # CPUs, by isolcpus or nohz_full
    virtualized: bool | None = None
    vulnerabilities: dict[str, str] | None = None
    housekeeping: Housekeeping | None = None

    @model_serializer(mode="wrap")
    def _only_looked_for(self, dump: SerializerFunctionWrapHandler) -> dict[str, object]:
        return {key: value for key, value in dump(self).items() if key in self.model_fields_set}

    def find_changes(self, now: "HostFacts", names: Iterable[str]) -> list[str]:
        """The line for itlb_multihit depends on whether any guest is running just now."""

        def read(facts: HostFacts, name: str) -> object:
            value = getattr(facts, name)
            return value | {"itlb_multihit": ""} if isinstance(value, dict) else value

        return [name for name in names if read(self, name) != read(now, name)]

    @property
    def public(self) -> "HostFacts":
        private = {"hostname", "cmdline", "boot_id", "uuid"}
        return HostFacts.model_validate(self.model_dump(exclude=private))


class MachineSetup(Frozen):
    """A machine that is reached by SSH, as a run found it, and the run's share of it."""

    uri: str
    facts: HostFacts
    platform: Platform
    placement: Placement
    card: NetworkCard | None = None  # its end of the link, if the driver has a machine of its own


class HostSetup(Frozen):
    """Where and how a run's machines run."""

    uri: str
    hostname: str
    cpu_model: str
    accelerator: Accelerator
    why_emulated: str | None = None
    nested: bool = False  # arms run under a Xen of their own, inside a guest
    host_is_guest: bool = False
    link: Literal["udp", "bridge", "veth", "network"]
    placement: Placement
    versions: dict[str, str] = {}
    xen: XenHost | None = None  # of a Xen host
    topoext: bool = False  # an AMD feature, without which a guest sees no sibling threads
    by_boot: bool = False  # the host reboots for each arm, so no two are up together
    in_turns: bool = False  # no two are up together, since memory holds only one
    storage: str | None = None  # the device beneath storage trials, if there are any
    facts: HostFacts | None = None  # of a remote host; this machine's are read for each round
    machines: tuple[MachineSetup, ...] = ()  # that arms run on by SSH. The above is of the first
    driver: MachineSetup | None = None  # if it has a machine of its own
    uplink: NetworkCard | None = None  # by which guests and metal arms reach that

    def machine_for(self, arm: Arm) -> MachineSetup | None:
        return next((x for x in self.machines if arm.machine in (None, x.uri)), None)

    def link_speed(self, arm: Arm) -> int | None:
        """In Mbit/s, of the slower end of its link to a driver on another machine."""
        own = self.machine_for(arm)
        ends = self.driver and self.driver.card, own.card if own else self.uplink
        return min((end.speed for end in ends if end and end.speed), default=None)

    @property
    def processor(self) -> Processor | None:
        """None for this machine's."""
        return self.machines[0].platform.processor if self.machines else None

    @property
    def rebooted(self) -> list[str]:
        """The addresses of the machines that the run may reboot only with the operator's leave."""
        return [machine.uri for machine in self.machines if self.by_boot]

    @property
    def is_remote(self) -> bool:
        return self.facts is not None

    @property
    def spare_cpus(self) -> set[int]:
        """Those of this machine that the run leaves to its controller and viewers, if it says."""
        # Xen's numbers are those of the hardware, and not dom0's.
        return set(() if self.is_remote or self.accelerator == "xen" else self.placement.controller)


class Survey(Frozen):
    """What a host can run, as its back end finds it."""

    uri: Annotated[str, AfterValidator(lambda uri: urlsplit(uri) and uri)]
    hostname: str
    cpu_model: str
    accelerator: Accelerator  # the best that it has
    why_no_kvm: str | None
    is_guest: bool  # of some other hypervisor
    virts: tuple[str, ...]  # those an arm can ask for
    cores: Annotated[tuple[Core, ...], Field(min_length=1)]
    nodes: tuple[Node, ...] = ()
    free_memory: int
    versions: dict[str, Annotated[str, Field(pattern=r"^\d+(\.\d+)*$")]]
    why_no_reboots: tuple[str, str] | None  # the cause and the next step
    xen: XenHost | None = None
    cpu_models: tuple[str, ...] = ()  # those an arm can name, if the host lists them
    appliance: bool = False
    lacks_scratch: bool = False  # it is the appliance, and has no disk for storage trials
    has_root: bool = False  # twinbench runs on that host itself, as root
    remote: bool = False
    why_no_ovs: tuple[str, str] | None = (
        "nothing is known of this host's Open vSwitch",
        "Describe the host again, with `twinbench doctor --save FILE` on it.",
    )
    left_bridges: tuple[str, ...] = ()  # in Open vSwitch, by runners that are dead
    energy: Literal["readable", "root only"] | None = None  # of its CPUs, by RAPL
    facts: HostFacts = HostFacts()
    unknown: str | None = None  # says what those facts lack
    power_saving: dict[str, str] = {}  # a warning for each kind that is on
    platform: Platform | None = None  # of a machine that is reached by SSH
    noise: tuple[Check, ...] = ()  # of such a machine
    # What a plan and its options add.
    others: tuple["Survey", ...] = ()  # further machines that arms name
    driver: "Survey | None" = None
    uplink: NetworkCard | None = None

    def emulates(self, plan: Plan) -> bool:
        if any(x.platform and x.platform.hypervisor == EMULATOR for x in (self, *self.others)):
            return True
        return self.accelerator == "qemu" or any(arm.virt == "qemu" for arm in plan.arms)

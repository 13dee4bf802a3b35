"""A plan once it has been read: factors are crossed, units are numbers, comparisons are named."""

from typing import Literal, Self, get_args

from pydantic import BaseModel, ConfigDict

AskedVirt = Literal["auto", "kvm", "qemu", "xen-pv", "xen-pvh", "xen-hvm", "metal"]
Virt = Literal[AskedVirt, "machine"]  # on a machine that is reached by SSH, whatever that is
Devices = Literal["paravirtual", "emulated"]
Scale = Literal["smoke", "standard", "full"]
Copies = int | Literal["fill"]
Switch = Literal["bridge", "ovs"]
Runtime = Literal["none", "crun", "gvisor"]
RUNTIME_PACKAGES = {"crun": "crun", "gvisor": "runsc"}  # Debian's
Terms = Literal["change", "time", "values", "spread", "count", "cpu"]
Scalar = bool | int | float | str


class Frozen(BaseModel):
    """Immutable, and stored in a run's file as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    def changed(self, **changes: object) -> Self:
        """Unlike `model_copy`, it refuses a key that the record does not have."""
        if unknown := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no {', '.join(sorted(unknown))}")
        return self.model_copy(update=changes)


class Cpu(Frozen):
    """A CPU model (None: the host's default) with features added or masked."""

    model: str | None = None
    add: tuple[str, ...] = ()
    mask: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """As a plan writes it: Skylake-Server,+pcid,-smap."""
        features = [*(f"+{name}" for name in self.add), *(f"-{name}" for name in self.mask)]
        return ",".join(filter(None, [self.model, *features]))


class WorkloadEntry(Frozen):
    """One `[[workloads]]` table."""

    key: str  # where it stands in the plan, for messages: workloads[2]
    name: str
    settings: dict[str, object] = {}  # every other key as written; `workloads` checks them


class Neighbours(Frozen):
    """Guests like the measured ones, which run another workload meanwhile."""

    workload: WorkloadEntry
    copies: Copies = "fill"


class Arm(Frozen):
    name: str
    cmdline: str = ""
    kernel: str | None = None
    virt: Virt = "auto"
    cpu: Cpu = Cpu()
    vcpus: int | None = None
    threads: int | None = None  # vCPUs to a core, as the guest sees them
    memory: int | None = None  # bytes
    hugepages: int | None = None  # the size of the host's reserved pages that hold its memory
    devices: Devices = "paravirtual"
    sysctl: dict[str, str] = {}
    env: dict[str, str] = {}
    setup: str | None = None
    image: str | None = None
    xen_cmdline: str = ""
    host_cmdline: str = ""
    host_kernel: str | None = None
    microcode: str | None = None  # of the host: "firmware", "debian" or a file
    hash_key: str | None = None  # the network card's receive-hash key, in hexadecimal
    machine: str | None = None  # the ssh:// address that it runs on, if not the run's
    copies: Copies | None = None  # of its guest, which work at once
    neighbours: Neighbours | None = None
    switch: Switch | None = None  # on the host, between the arm and the driver
    runtime: Runtime = "none"  # of its containers
    levels: dict[str, str] = {}  # factor -> level
    optional: bool = False  # left out, with a warning, on a host that cannot run it
    scales: tuple[Scale, ...] = get_args(Scale)  # at the others it is left out


# An arm's keys that say where it stands in the plan, and ask nothing of its guest.
NOT_SETTINGS = {"name", "levels", "optional", "scales"}


class Comparison(Frozen):
    control: str
    arm: str


class Interaction(Frozen):
    """Does one factor cost the same at two levels of another? `second` against `first`."""

    factor: str
    across: str
    first: Comparison
    second: Comparison


class Stop(Frozen):
    margin: float = 0.03
    max_rounds: int | None = None  # or what its comparisons and their noise need
    max_time: float | None = None  # seconds


class PublishedFigure(Frozen):
    """One finding of a study, and what in a run answers to it."""

    name: str
    found: str
    workload: tuple[str, ...] = ()  # none means all
    params: dict[str, tuple[Scalar, ...]] = {}  # a point has one of these values for each
    metric: str | None = None  # None for the primary one
    compare: Comparison | None = None  # None if it is not measured
    against: Comparison | None = None  # the first of an interaction whose second is `compare`
    across: str | None = None  # a parameter, for the interaction or the cost of its values
    terms: Terms = "change"
    not_comparable: str = ""  # why not
    not_measured: str = ""  # why not


class Study(Frozen):
    """The published study that a plan repeats. Its figures are context, never an expectation."""

    by: str
    found: str = ""
    stand_ins: str = ""
    figures: tuple[PublishedFigure, ...] = ()


class BillItem(Frozen):
    """Mitigations that share a mechanism, and the arm that has only them off."""

    arm: str
    title: str
    switch: str  # as on the command line
    attack: str  # that it protects against
    flaws: tuple[str, ...]  # each with its CVEs
    files: tuple[str, ...]  # in sysfs
    alone_on: str | None = None  # the arm that has all other items off


class Unswitchable(Frozen):
    name: str
    reason: str
    text: str = ""  # the kernel's own words


class Bill(Frozen):
    """What `twinbench bill` found in a guest or on its host, and which arm stands for what."""

    side: Literal["guest", "host"] = "guest"
    items: tuple[BillItem, ...] = ()
    unswitchable: tuple[Unswitchable, ...] = ()
    default: str = "default"
    all_off: str = "all-off"
    floor: str = "all-off"  # has every item off; an item that is alone on is set against it
    both_off: str | None = None  # has all off on the host and in the guest
    no_smt: str | None = None
    host_items: tuple[BillItem, ...] = ()  # that are in every arm of a guest's bill
    host_advice: str = ""  # how to price those


class Plan(Frozen):
    source: str  # the file or shipped name, for messages
    title: str
    description: str = ""
    arms: tuple[Arm, ...]
    workloads: tuple[WorkloadEntry, ...]
    comparisons: tuple[Comparison, ...]
    interactions: tuple[Interaction, ...] = ()
    stop: Stop = Stop()
    scaled_stops: dict[Scale, Stop] = {}  # in place of `stop`
    study: Study | None = None
    checker: bool = False  # run spectre-meltdown-checker in each arm, once
    bill: Bill | None = None
    secrets: tuple[str, ...] = ()  # names of variables; their values are never stored

    def arm(self, name: str) -> Arm:
        return next(arm for arm in self.arms if arm.name == name)

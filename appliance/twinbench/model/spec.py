"""All that is fixed before a run's first round."""

import statistics
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from pydantic import Field

from twinbench import __version__
from twinbench.model.attachments import Subject
from twinbench.model.host import HostSetup
from twinbench.model.image import ImageDefinition, Manifest
from twinbench.model.placement import Placement
from twinbench.model.status import Status
from twinbench.plan.model import Arm, Comparison, Frozen, Plan, Scale
from twinbench.plan.siblings import differ_in_smt, lacks_host_threads
from twinbench.stats.bisection import Question
from twinbench.workloads.points import Point


class StoredKernel(Frozen):
    folder: str  # in the cache
    release: str


class StoredMicrocode(Frozen):
    folder: str  # in the cache
    revisions: tuple[str, ...]  # that it holds for the host's CPU, in rising order


class Container(Frozen):
    """An image as a workload names it, and the one that this name meant when the run began."""

    reference: str
    digest: str  # sha256:...

    @property
    def label(self) -> str:
        """Of its disk, and the name of its folder in the cache."""
        return self.digest.removeprefix("sha256:")[:16]


class Member(Frozen):
    """Ties a run to those of the same plan that began with it on other hosts."""

    group: str  # the start of all their ids
    host: str  # a name that none of the others has


class Explains(Frozen):
    """Makes a run the profile of another, whose trials stay apart from its own."""

    run: str
    points: tuple[int, ...]  # for each of its own, the index in that run
    subjects: tuple[Subject, ...]  # by its own points


class BisectionStep(Frozen):
    """Makes a run end as soon as it has answered one question of a bisection."""

    bisection: str
    question: Question
    metric: str | None = None  # if one has been chosen


class Label(NamedTuple):
    """Says what the numbers describe, where that is not this host as it would run."""

    name: Literal[
        "emulated", "nested", "forced", "unlike", "microcode", "machines", "imported", "profiled"
    ]
    text: str


class Built(Frozen):
    """What a run's machines boot from, in the cache."""

    image: Manifest
    kernels: dict[str, StoredKernel]  # by an arm's `kernel`; "default" is always there
    own_images: dict[str, str] = {}  # an arm's `image` -> its folder
    microcode: dict[str, StoredMicrocode] = {}  # by an arm's `microcode`
    containers: tuple[Container, ...] = ()


class Unbuilt(Frozen):
    """What a run's runner must build first."""

    image: ImageDefinition
    folder: str  # the plan's
    digests: dict[str, str]  # of the plan's own files, when it was submitted
    containers: tuple[Container, ...] = ()


class Measured(Frozen):
    """The origin of a run that twinbench measures itself."""

    host: HostSetup
    build: Built | Unbuilt
    seed: int
    driver: Arm | None = None
    estimated_round_seconds: float | None = None


class Imported(Frozen):
    """The origin of trials that were measured elsewhere, on a host that is unknown."""

    source: str  # their files
    by_boot: bool = False  # the arms were never up together
    own_driver: bool = False  # the driver had a machine of its own
    labels: tuple[Label, ...] = ()  # of the run that those files are an export of
    machines: dict[str, int] = {}  # a number for each arm's, if they were several
    control_assumed: bool = False  # nothing named the control, so the first arm was taken


class Pending(Frozen):
    """The origin of a run whose host has not answered yet. Its points are another host's."""

    uri: str
    folder: str  # the plan's
    rounds: int | None = None
    scale: Scale | None = None
    seconds: float | None = None
    driver: str | None = None
    link: str | None = None
    containers: tuple[Container, ...] = ()  # as they were pinned for the other hosts


class Spec(Frozen):
    id: str
    created: str = Field(default_factory=lambda: datetime.now(UTC).isoformat("T", "milliseconds"))
    version: str = __version__
    command: tuple[str, ...]
    plan_text: str
    plan: Plan  # where it is measured, with every arm's virt, vcpus and memory filled in
    points: tuple[Point, ...]
    family: int  # all that gets a verdict, over all points
    scale: Scale | None  # None for imported trials
    origin: Measured | Imported | Pending
    member: Member | None = None
    neighbours: dict[str, Point] = {}  # by arm: what its neighbours run
    tags: tuple[str, ...] = ()
    explains: Explains | None = None
    step: BisectionStep | None = None

    @property
    def measured(self) -> Measured:
        """For code that only ever meets such runs."""
        assert isinstance(self.origin, Measured)
        return self.origin

    @property
    def imported(self) -> Imported | None:
        return self.origin if isinstance(self.origin, Imported) else None

    @property
    def host(self) -> HostSetup | None:
        return self.origin.host if isinstance(self.origin, Measured) else None

    @property
    def built(self) -> Built | None:
        build = self.host and self.measured.build
        return build if isinstance(build, Built) else None

    @property
    def by_boot(self) -> bool:
        """No two arms are up together."""
        if self.imported:
            return self.imported.by_boot
        return self.host is not None and (self.host.by_boot or self.host.in_turns)

    @property
    def reboots_host(self) -> bool:
        """For each arm. Trials that were imported do not say why theirs took turns."""
        told_by = self.host or self.imported
        return told_by is not None and told_by.by_boot

    @property
    def on_xen(self) -> bool:
        return self.host is not None and self.host.accelerator == "xen"

    @property
    def on_machines(self) -> bool:
        """Its arms run on machines that are reached by SSH, so it has no guests."""
        return self.host is not None and self.host.accelerator == "ssh"

    @property
    def has_own_driver(self) -> bool:
        return self.imported.own_driver if self.imported else bool(self.host and self.host.driver)

    def spans_machines(self, *arms: str) -> bool:
        if imported := self.imported:
            return len(set(map(imported.machines.get, arms))) > 1
        host = self.host
        found = [host.machine_for(self.plan.arm(name)) for name in arms] if host else []
        return len({machine and machine.uri for machine in found}) > 1

    def differs_in_smt(self, pair: Comparison) -> bool:
        return differ_in_smt(self.plan.arm(pair.control), self.plan.arm(pair.arm), self.on_xen)

    def differs_in_copies(self, pair: Comparison) -> bool:
        arms = self.plan.arm(pair.control), self.plan.arm(pair.arm)
        if not self.host:
            return len({arm.copies or 1 for arm in arms}) > 1
        counts = {self.host.placement.count_guests(arm).copies for arm in arms}
        fills = any(arm.copies == "fill" for arm in arms)  # then a reboot may halve them
        return len(counts) > 1 or (fills and self.differs_in_smt(pair))

    def shares_cpus(self, name: str, point: Point, guests: int) -> bool:
        """That arm's vCPUs then wait by design, which says nothing of other work on the host."""
        arm, placement = self.plan.arm(name), self.measured.host.placement
        if arm.virt == "machine":
            return False
        own = set(placement.arms) - set(placement.driver if point.definition.needs_driver else ())
        crowded = len(own) < (arm.vcpus or 1) * guests
        return crowded or placement.own_helpers or lacks_host_threads(arm, self.on_xen)

    @property
    def lacks_control(self) -> bool:
        return self.imported is not None and self.imported.control_assumed

    @property
    def emulated(self) -> bool | None:
        if self.imported and any(label.name == "emulated" for label in self.imported.labels):
            return True
        return self.host.why_emulated is not None if self.host else None

    def pace(self, round_seconds: Sequence[float]) -> float | None:
        """How long the next round should take, after those. Settled points make it quicker."""
        latest = round_seconds[-3:]
        estimate = self.measured.estimated_round_seconds if self.host else None
        return statistics.fmean(latest) if latest else estimate

    def seconds_left(self, status: Status, round_seconds: Sequence[float]) -> float | None:
        """At most: points that settle leave early. An estimate until a round has been timed."""
        if (pace := self.pace(round_seconds)) is None:
            return None
        budget, activity = status.budget, status.activity
        under_way = activity.steps_done / activity.steps if activity.steps else 0
        left = (budget.rounds - len(round_seconds) - under_way) * pace
        if budget.seconds is not None:
            left = min(left, budget.seconds - sum(round_seconds))
        return max(left, 0)

    @property
    def shared_id(self) -> str:
        """The name of this run together with its like on other hosts."""
        return self.member.group if self.member else self.id

    @property
    def host_name(self) -> str:
        return self.member.host if self.member else self.host.hostname if self.host else ""

    def describe_host(self) -> dict[str, object]:
        """As JSON has it, which gives a host that was never seen the same keys."""
        if self.host:
            return self.host.model_dump(mode="json")
        pending = self.origin if isinstance(self.origin, Pending) else None
        unseen = HostSetup(
            uri=pending.uri if pending else "",
            hostname=self.host_name,
            cpu_model="unknown" if pending else "",
            accelerator="qemu",
            link="udp",
            placement=Placement(arms=(), driver=(), controller=()),
            by_boot=self.by_boot,
        )
        return unseen.model_dump(mode="json") | {"accelerator": "unknown", "link": "unknown"}

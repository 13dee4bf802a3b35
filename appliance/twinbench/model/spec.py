"""All that is fixed before a run's first round."""

import statistics
from collections.abc import Sequence
from typing import Literal, NamedTuple

from twinbench.model.host import HostSetup
from twinbench.model.status import Status
from twinbench.plan.model import Arm, Frozen, Plan, Scale
from twinbench.workloads.points import Point


class StoredKernel(Frozen):
    folder: str  # in the cache
    release: str


class Member(Frozen):
    """Ties a run to those of the same plan that began with it on other hosts."""

    group: str  # the start of all their ids
    host: str  # a name that none of the others has


class Request(Frozen):
    """What was asked of a host that has not been reached yet."""

    folder: str  # the plan's
    rounds: int | None = None
    scale: Scale | None = None
    seconds: float | None = None


class Unbuilt(Frozen):
    """What a run's runner must build before it has an image and kernels."""

    image: dict[str, object]  # its definition
    folder: str  # the plan's
    digests: dict[str, str]  # of the plan's own kernels and images, when it was submitted


class Label(NamedTuple):
    """Says what the numbers describe, where that is not this host as it would run."""

    name: Literal["emulated", "nested", "forced", "imported"]
    text: str


class Spec(Frozen):
    """All that is fixed before the first round."""

    id: str
    created: str
    version: str  # of twinbench
    command: tuple[str, ...]
    plan_text: str
    plan: Plan  # with every arm's virt, vcpus and memory filled in
    driver: Arm | None = None
    points: tuple[Point, ...]
    family: int  # all that gets a verdict, over all points
    scale: Scale | None  # None for imported trials
    seed: int
    bench: HostSetup
    image: dict[str, object]  # its manifest
    # The cache's folders for the arms' `kernel` and `image`. Kernel "default" is always there.
    kernels: dict[str, StoredKernel] = {}
    own_images: dict[str, str] = {}
    estimated_round_seconds: float | None = None
    unbuilt: Unbuilt | None = None
    member: Member | None = None
    request: Request | None = None  # until it is gone, the rest is not fitted to the host
    # The files that its trials came from. It then knows no host, image, seed, boots or times.
    imported: str | None = None
    exported_labels: tuple[Label, ...] = ()  # of the run that those files are an export of
    control_assumed: bool | None = None  # format 1 shows that only in its command

    @property
    def lacks_control(self) -> bool:
        """Nothing named it, so the first arm in the imported files was taken."""
        if self.control_assumed is not None or not self.imported:
            return bool(self.control_assumed)
        return not any(word.startswith(("--control", "--compare")) for word in self.command)

    @property
    def emulated(self) -> bool | None:
        if any(label.name == "emulated" for label in self.exported_labels):
            return True
        return None if self.request or self.imported else self.bench.why_emulated is not None

    def pace(self, round_seconds: Sequence[float]) -> float | None:
        """How long the next round should take, after those. Settled points make it quicker."""
        latest = round_seconds[-3:]
        return statistics.fmean(latest) if latest else self.estimated_round_seconds

    def seconds_left(self, status: "Status", round_seconds: Sequence[float]) -> float | None:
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
        return self.member.host if self.member else self.bench.hostname

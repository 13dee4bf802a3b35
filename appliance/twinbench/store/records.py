"""What a run's file holds. Files must stay readable: add fields with defaults, never drop any."""

import statistics
from collections.abc import Sequence
from typing import Literal, NamedTuple

from twinbench.errors import FaultKind
from twinbench.host.bench import Bench
from twinbench.mitigations.observation import Observation
from twinbench.mitigations.verify import Verification
from twinbench.plan.model import Arm, Frozen, Plan, Scale
from twinbench.workloads.points import Point

State = Literal["running", "paused", "finished", "stopped", "interrupted", "failed"]
LIVE_STATES: tuple[State, ...] = ("running", "paused")
Phase = Literal["starting", "building", "booting", "preparing", "warming up", "measuring"]
EventKind = Literal["action", "warning", "note"]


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
    bench: Bench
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


class Budget(Frozen):
    rounds: int
    exact: bool = False  # run every point in all of them, settled or not
    seconds: float | None = None
    # Where the plan sets no cap: from this round on, a point that is too noisy to settle leaves.
    planned: int | None = None


class Focus(Frozen):
    """Rounds that measure one workload alone, settled or not."""

    workload: str
    first: int
    last: int


class Failure(Frozen):
    message: str
    hint: str | None = None
    exit_status: int = 1


class Fault(Frozen):
    """Why an attempt at a round was given up."""

    time: float
    round: int
    kind: FaultKind
    cause: str
    arm: str | None = None  # None for the driver, libvirt and the host
    point: int | None = None  # None before the first
    console: str = ""  # the guest's last lines

    @property
    def own(self) -> bool:
        """Whether the guest went down by itself."""
        return self.kind not in ("destroyed", "disk-full", "libvirt", "suspend")


class Activity(Frozen):
    """What the runner is doing now."""

    phase: Phase = "starting"
    detail: str = ""
    point: int | None = None
    steps_done: int = 0  # of this round
    steps: int = 0
    ahead: int = 0  # runs on the same host, while this one waits for its turn


class Status(Frozen):
    """All that changes as a run goes on, apart from its measurements."""

    state: State
    budget: Budget
    activity: Activity = Activity()
    dropped: dict[int, str] = {}  # point -> why it is no longer measured
    saturation: dict[str, float] = {}  # ramp -> the control's highest rate, from its pilot
    failure: Failure | None = None
    pid: int | None = None  # of its latest runner
    skipped: tuple[str, ...] = ()  # workloads that the operator has set aside
    focus: Focus | None = None
    piloted: dict[int, dict[str, float]] = {}  # point -> the values of its `trial.pilot`
    faults: tuple[Fault, ...] = ()
    limit: float | None = None  # of the gate that it was last started or watched with

    @property
    def waiting(self) -> bool:
        return self.state == "running" and self.activity.ahead > 0


class CveFinding(Frozen):
    cve: str
    name: str
    vulnerable: bool | None  # None if the checker cannot tell
    text: str


class Checker(Frozen):
    """What spectre-meltdown-checker said."""

    findings: tuple[CveFinding, ...] = ()
    problem: str | None = None


class Boot(Frozen):
    arm: str
    seconds: float
    observation: Observation
    verification: Verification
    checker: Checker | None = None  # from the arm's first boot in the run
    # Where the host rebooted for this arm.
    host: Observation | None = None
    host_facts: dict[str, object] = {}


class Trial(NamedTuple):
    point: int
    arm: str
    number: int
    warmup: bool
    started: float  # Unix time
    elapsed: float
    metrics: dict[str, float]
    problem: str | None = None  # why it is invalid
    limited: bool = False  # by the driver or the link
    steal: float = 0.0  # the share of it for which the host kept the arm waiting
    output: str = ""

    def valid_value(self, metric: str) -> float | None:
        return None if self.problem else self.metrics.get(metric)


class RoundTrial(NamedTuple):
    round: int
    state: Literal["running", "complete", "discarded"]  # of that attempt at the round
    trial: Trial


class DeltaKey(NamedTuple):
    point: int
    metric: str
    control: str
    arm: str


class Event(NamedTuple):
    id: int
    time: float
    kind: EventKind
    text: str

"""All that changes as a run goes on, apart from its measurements."""

from typing import Literal

from twinbench.errors import FaultKind, TwinbenchError
from twinbench.plan.model import Frozen

State = Literal["running", "paused", "finished", "stopped", "interrupted", "failed"]


LIVE_STATES: tuple[State, ...] = ("running", "paused")


Phase = Literal["starting", "building", "booting", "preparing", "warming up", "measuring"]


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
    """The error that ended a run."""

    message: str
    hint: str | None = None
    exit_status: int = 1
    public: "Failure | None" = None  # what a redacted report shows in its place
    arm: str | None = None  # whose own fault it is

    @classmethod
    def of(cls, error: TwinbenchError) -> "Failure":
        public = cls.of(error.public) if error.public else None
        told = {"message": error.message, "hint": error.hint, "exit_status": error.exit_status}
        return cls.model_validate(told | {"public": public, "arm": error.arm})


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
        return self.kind not in ("destroyed", "disk-full", "libvirt", "ssh", "suspend")


class Activity(Frozen):
    """What the runner is doing now."""

    phase: Phase = "starting"
    detail: str = ""
    point: int | None = None
    steps_done: int = 0  # of this round
    steps: int = 0
    ahead: int = 0  # runs on the same host, while this one waits for its turn
    arm: str | None = None  # whose trial is under way
    host_load: float | None = None  # over all its CPUs, in the trials just before


class Status(Frozen):
    """All that changes as a run goes on, apart from its measurements."""

    state: State
    budget: Budget
    activity: Activity = Activity()
    dropped: dict[int, str] = {}  # point -> why it is no longer measured
    saturation: dict[str, float] = {}  # ramp -> the control's highest rate, from its pilot
    limited_pilots: dict[int, int] = {}  # point -> the `Limit` that such a pilot met first
    failure: Failure | None = None
    pid: int | None = None  # of its latest runner
    skipped: tuple[str, ...] = ()  # workloads that the operator has set aside
    focus: Focus | None = None
    piloted: dict[int, dict[str, float]] = {}  # point -> the values of its `trial.pilot`
    faults: tuple[Fault, ...] = ()
    noise: tuple[str, ...] = ()  # the sources of it that have been warned of
    limit: float | None = None  # of the gate that it was last started or watched with

    @property
    def waiting(self) -> bool:
        return self.state == "running" and self.activity.ahead > 0

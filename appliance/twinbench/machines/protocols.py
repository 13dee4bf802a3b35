"""All that planning and the runner ask of a host and its machines, whatever runs them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from twinbench.errors import TwinbenchError
from twinbench.machines.agent_client import AgentClient
from twinbench.machines.console import Console
from twinbench.machines.replies import Parameters
from twinbench.mitigations.observation import Observation
from twinbench.model.host import HostFacts, HostSetup, Survey
from twinbench.model.records import Attempt
from twinbench.model.spec import Spec
from twinbench.plan.model import Arm, Plan
from twinbench.progress import Progress
from twinbench.workloads.points import Point

WaitBehind = Callable[[list[str], Callable[[], None]], None]
"""Told which runs are ahead, and how to let others pass until it returns."""


class Machine(Protocol):
    """An arm or the driver. What it cannot do, such as pause, it does not."""

    agent: AgentClient
    console: Console

    def prepare(self) -> None:
        """Once, before the first boot."""

    def start(self) -> None:
        """Begin a fresh boot. The driver's begins after the arms'."""

    def finish_boot(self) -> Observation:
        """Wait until it can run a trial."""

    def set_paused(self, paused: bool) -> None:
        """Does nothing to a machine that is not up."""

    def set_pinned(self, pinned: bool) -> None:
        """Once booted it is, to the cores that all arms share. Unpinned, arms can overlap."""

    def read_waits(self) -> list[float]:
        """For each vCPU, the seconds that the host has kept it waiting. Empty if it cannot say."""

    def read_dom0(self) -> list[float]:
        """For each vCPU of the dom0 that serves it, its busy seconds so far. Empty without one."""

    def read_cpu(self) -> float | None:
        """The host's CPU seconds for it so far, in all its threads. None if unknown."""

    def read_exits(self) -> float | None:
        """How often its vCPUs have left the guest so far. Only KVM says."""

    def stop(self) -> None:
        """Safe at any moment, and more than once."""


class Lab(NamedTuple):
    """A run's machines and the links between them. None of it outlives the run."""

    arms: Mapping[str, Machine]
    driver: Machine | None
    addresses: Mapping[str, tuple[str, str]]  # arm -> its own and the driver's, on their link
    scratch: str  # the folder, inside the machines, that workloads may write in
    direct_scratch: str  # the same on the disk that bypasses the host's page cache
    # On a link to a driver on another machine: the bits so far, each way.
    count_bits: Callable[[], Sequence[float]] | None = None
    # For the second copy of each arm that has one, the third, and so on, each with its own driver.
    further: Sequence["Lab"] = ()
    neighbours: Mapping[str, Sequence[Machine]] = {}  # by arm

    @property
    def copies(self) -> list["Lab"]:
        return [self, *self.further]

    @property
    def drivers(self) -> list[Machine]:
        return [lab.driver for lab in self.copies if lab.driver]

    @property
    def guests(self) -> list[Machine]:
        return [machine for arm in self.arms for machine in self.guests_of(arm)]

    def copies_of(self, arm: str) -> list["Lab"]:
        return [lab for lab in self.copies if arm in lab.arms]

    def guests_of(self, arm: str) -> list[Machine]:
        """Its copies, and then its neighbours."""
        return [*(lab.arms[arm] for lab in self.copies_of(arm)), *self.neighbours.get(arm, ())]

    def only(self, arm: str) -> "Lab":
        first, *further = (lab._replace(arms={arm: lab.arms[arm]}) for lab in self.copies_of(arm))
        return first._replace(further=further)


class LabRequest(NamedTuple):
    spec: Spec
    arms: tuple[Arm, ...]  # all of the plan's, unless they take turns by boot
    workload_files: Mapping[str, bytes]
    work: Path  # an empty folder that lasts as long as the lab
    checkpoint: Callable[[], None]  # for every wait: it raises once the run should end
    wait_behind: WaitBehind
    progress: Progress = lambda _: None
    warn: Callable[[str], None] = lambda _: None


class Obstacle(NamedTuple):
    """What keeps a host from running an arm as it is written."""

    key: str
    problem: str
    hint: str


class Fit(NamedTuple):
    plan: Plan  # with every arm's virt, vcpus and memory set
    driver: Arm | None
    host: HostSetup
    memory: int  # that the machines which are up together need
    boot_seconds: Mapping[str, float]  # roughly, for each arm, under emulation
    image_layers: set[str]  # needed beyond the workloads' own
    warnings: list[str]


@dataclass
class Item:
    """One thing that can be removed."""

    kind: str
    name: str
    size: int  # bytes on disk
    remove: Callable[[], None]
    removed: bool = False
    problem: str | None = None

    def try_to_remove(self) -> None:
        try:
            self.remove()
        except TwinbenchError as error:
            self.problem = error.message
        except OSError as error:
            self.problem = str(error)
        self.removed = self.problem is None


@dataclass(kw_only=True)
class Resource(Item):
    """Something of a run's on a host, which is a leftover unless that run is live."""

    run: str
    claim: Literal["live", "elsewhere"] | None  # of a runner, as far as the back end can tell
    reboots: bool = False  # removing it does


@dataclass(kw_only=True)
class Upload(Item):
    """A host's copy of a file in the cache."""

    digest: str
    whole: bool


class HostKernel(Protocol):
    def observe(self) -> Observation: ...

    def read_parameters(self, names: list[str]) -> Parameters: ...


class Rebooter(Protocol):
    """A host that takes an arm's settings by booting with them."""

    def boot_for(
        self, run_file: Path, spec: Spec, attempt: Attempt, checkpoint: Callable[[], None]
    ) -> None:
        """The attempt's first arm. If the runner goes down with the host, it raises `Rebooting`."""

    def take_attempt(self, run_file: Path) -> Attempt | None:
        """For the runner after that: the attempt that this boot is for. It is given once."""

    def read_facts(self, arm: Arm) -> HostFacts:
        """Of the boot that it has had for that arm."""

    @property
    def kernel(self) -> HostKernel | None:
        """None where an arm is the machine itself, and has no host beneath it to verify."""


class Planner(Protocol):
    """All that planning asks of a host. A saved description of one can answer too."""

    def survey(self, plan: Plan | None = None) -> Survey:
        """Given a plan, it also refuses the names in it that only the host can check."""

    def find_obstacle(self, arm: Arm, survey: Survey, with_driver: bool) -> Obstacle | None: ...

    def fit(self, plan: Plan, points: Sequence[Point], survey: Survey) -> Fit:
        """Settles what the plan leaves open. None of its arms has an obstacle."""


class Backend(Planner, Protocol):
    """One host, and the way to it. What fails there raises `HostError`."""

    @property
    def uri(self) -> str: ...

    @property
    def rebooter(self) -> Rebooter:
        """Used only if `fit` said that the arms take turns by boot."""

    def hold(self, request: LabRequest) -> AbstractContextManager[None]:
        """For as long as a runner measures. Its labs and reboots all come inside."""

    def open_lab(self, request: LabRequest) -> AbstractContextManager[Lab]:
        """Once it is this run's turn on the host."""

    def list_queue(self) -> list[str]:
        """The runs that have the host or wait for it, from whichever machine they came."""

    def list_stored(self) -> AbstractContextManager[tuple[list[Resource], list[Upload]]]:
        """All that twinbench has on the host. Inside, each can be removed, in this order."""

"""What a run's rounds leave in its file: boots, trials and events."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from twinbench.mitigations.observation import Observation
from twinbench.model.attachments import ArmSettings, ProfilePair, Subject
from twinbench.model.host import HostFacts
from twinbench.model.usage import Level, Usage
from twinbench.plan.model import Frozen
from twinbench.stats.delta import Delta, Limit, is_usable
from twinbench.verify.microcode import Revisions
from twinbench.verify.outcomes import Verification

EventKind = Literal["action", "warning", "note"]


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
    copies: int = 1  # that booted, of which this record is the first, or one that went wrong
    neighbours: int = 0
    # Where the host rebooted for this arm.
    host: Observation | None = None
    host_facts: HostFacts = HostFacts()
    microcode: Revisions = Revisions()


# Among a trial's metrics, under names that no workload can declare: the share of the time for which
# the busiest CPU, or in the driver the busiest CPU or thread, was at work. For a link to a
# driver on another machine it is the share of its speed, in the busier direction.
LOADS = {name: f"runner:{name}_load" for name in ("arm", "driver", "dom0", "link")}
LINK_RATE = "runner:link_rate"  # the same in Mbit/s, which is known also where its speed is not
FULLNESS = "runner:fullness"  # the mean share of the time for which an arm's vCPUs were at work
# Of a probe in a search: its rate, and 1 if it met the target.
OFFERED, MET = "runner:offered", "runner:met"


class Trial(NamedTuple):
    point: int
    arm: str
    number: int
    warmup: bool
    started: float  # Unix time
    elapsed: float
    metrics: dict[str, float]
    problem: str | None = None  # why it is invalid
    limited: int = Limit.NONE
    steal: float = 0.0  # the share of it for which the host kept the arm waiting
    output: str = ""

    def with_metrics(self, more: Mapping[str, float]) -> "Trial":
        """One of its own with the same name stays."""
        usable = {name: value for name, value in more.items() if is_usable(value)}
        return self._replace(metrics=usable | self.metrics)

    def with_load(self, machine: str, share: float) -> "Trial":
        return self.with_metrics({LOADS[machine]: round(min(share, 1), 3)})

    def load_of(self, machine: str) -> float | None:
        return self.metrics.get(LOADS[machine])

    @property
    def usage(self) -> Usage:
        readings = self.steal, self.metrics.get(LINK_RATE), self.load_of("link")
        return Usage(*map(Level.of, readings))

    def valid_value(self, metric: str) -> float | None:
        return None if self.problem else self.metrics.get(metric)


class RoundTrial(NamedTuple):
    round: int
    state: Literal["running", "complete", "discarded"]  # of that attempt at the round
    trial: Trial


class Probe(NamedTuple):
    """One trial of a search for the highest rate that meets a target."""

    rate: float
    latency: float | None  # None if it failed
    met: bool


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


Invalid = tuple[int, str, int, str]  # point, arm, how many trials, and the first reason


@dataclass(frozen=True, eq=False)
class RunRecords:
    """What has been read of a run so far. Never changed, so threads may share it."""

    rounds: Mapping[int, float] = field(default_factory=dict)  # number -> seconds
    deltas: Mapping[DeltaKey, dict[int, Delta]] = field(default_factory=dict)  # not yet weighed
    under_way: Mapping[int, tuple[Trial, ...]] = field(default_factory=dict)  # by point
    invalid: tuple[Invalid, ...] = ()
    boots: Mapping[str, Boot] = field(default_factory=dict)
    events: tuple[Event, ...] = ()
    usage: Mapping[tuple[int, str], Usage] = field(default_factory=dict)  # by point and arm
    probes: Mapping[tuple[int, str], tuple[Probe, ...]] = field(default_factory=dict)  # likewise
    settings: Mapping[str, ArmSettings] = field(default_factory=dict)  # by arm
    profiles: Mapping[Subject, tuple[ProfilePair, ...]] = field(default_factory=dict)
    running: int | None = None  # the attempt of `under_way`
    last_attempt: int = 0
    last_discarded: int | None = None
    last_trial: int = 0


class Attempt(Frozen):
    """One try at a round, while it is under way."""

    id: int
    round: int
    points: tuple[int, ...]
    arms: tuple[str, ...]  # in the order of their boots; those that are done may be left out
    started: float  # Unix time
    blamed: tuple[int | None, ...] = ()  # for each earlier try, the point that ended it

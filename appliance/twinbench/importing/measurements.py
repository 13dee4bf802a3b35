"""What every format is read into, and how much of it one import may hold."""

import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from twinbench.errors import InputError
from twinbench.model.trial_csv import Terms
from twinbench.plan.arms import MAX_ARMS
from twinbench.plan.model import Scalar
from twinbench.plan.units import MAX_ROUNDS, quoted
from twinbench.stats.histogram import Histogram
from twinbench.text import one_line
from twinbench.workloads.definition import MAX_METRICS
from twinbench.workloads.directions import Better
from twinbench.workloads.params import as_written, label_point
from twinbench.workloads.points import MAX_POINTS

MAX_ROWS = 1_000_000
MAX_NAME = 200
_LONGEST_READ = 1 << 17  # of a name; Linux takes no longer argument


@dataclass(frozen=True)
class Place:
    """A point, before it has a number. The order of its parameters does not matter."""

    workload: str
    identity: frozenset[tuple[str, str]]
    params: dict[str, Scalar] = field(compare=False)

    @classmethod
    def of(cls, workload: str, params: dict[str, Scalar]) -> "Place":
        written = frozenset((name, as_written(value)) for name, value in params.items())
        return cls(workload, written, params)

    @property
    def label(self) -> str:
        return tidy(label_point(self.workload, self.params))


class Quantity(NamedTuple):
    """A metric, as a file describes it. None stands for what the file does not say."""

    name: str
    unit: str | None = None
    better: Better | None = None
    primary: bool | None = None


class FilePage(NamedTuple):
    """Some lines of a file. Counted from here, a line's number is small and takes no memory."""

    file: str
    start: int = 0


@dataclass(slots=True)
class Measurement:
    """One metric of one trial. A million are held at once, so they share their parts."""

    page: FilePage
    line: int  # on that page. 0 where the format has none to speak of
    round: int | str
    arm: str
    place: Place
    quantity: Quantity
    value: float | None = None
    problem: str | None = None
    limited: int = 0
    host_wait: float = 0.0
    link: tuple[float | None, float | None] | None = None  # its load, and its rate in Mbit/s
    latencies: Histogram | None = None  # of its trial

    @property
    def origin(self) -> str:
        line = self.page.start + self.line
        return f"{self.page.file}: line {line}" if line else self.page.file


class Census:
    """Refuses at the first measurement past a limit, before the rest takes time and memory."""

    def __init__(self) -> None:
        self._arms: set[str] = set()
        self._rounds: set[int | str] = set()
        self._metrics: dict[Place, set[str]] = defaultdict(set)

    def count(self, row: Measurement) -> None:
        metrics = self._metrics[row.place]
        if row.quantity.name in metrics and row.arm in self._arms and row.round in self._rounds:
            return
        metrics.add(row.quantity.name)
        self._arms.add(row.arm)
        self._rounds.add(row.round)
        origin = row.origin
        refuse_over(origin, len(self._arms), MAX_ARMS, "arms")
        refuse_over(origin, len(self._rounds), MAX_ROUNDS, "rounds")
        refuse_over(origin, len(self._metrics), MAX_POINTS, "points")
        refuse_over(origin, len(metrics), MAX_METRICS, "metrics of one workload")


@dataclass(frozen=True)
class Source:
    name: str  # for messages
    measurements: list[Measurement]  # in trial order
    warnings: list[str]
    terms: dict[Place, Terms] = field(default_factory=dict)  # where twinbench wrote the file


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text))


def read_name(text: str, what: str, longest: int = MAX_NAME) -> str:
    name = tidy(text)
    if not name:
        raise InputError(f"the {what} is empty", "Fill it in, on every row.")
    if len(name) > longest:
        raise InputError(f"the {what} {quoted(name)} has over {longest} characters", "Shorten it.")
    return name


def fit_name(text: str) -> str:
    """For names that a tool chose. The checksum keeps apart two that differ only in the middle."""
    name, half = tidy(text[:_LONGEST_READ]) or "(empty)", MAX_NAME // 2 - 7
    if len(name) <= MAX_NAME:
        return name
    return f"{name[:half]}...{zlib.crc32(name.encode()):08x}...{name[-half:]}"


def refuse_over(source: str, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(
            f"{source}: an import takes at most {limit:,} {things}, and this has more.",
            "Split it by workload, or leave some out.",
        )


def list_some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:5]) + (f" and {len(listed) - 5} more" if listed[5:] else "")

"""What every format is read into, and how much of it one import may hold."""

import functools
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from twinbench.errors import InputError
from twinbench.plan.model import Scalar
from twinbench.plan.units import quoted
from twinbench.report.csv_cells import Terms
from twinbench.text import one_line
from twinbench.workloads.directions import Better
from twinbench.workloads.params import as_written

MAX_MEBIBYTES = 128  # of all files together
MAX_ROWS = 1_000_000
MAX_NAME = 200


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
        words = (f"{name}={as_written(value)}" for name, value in self.params.items())
        return tidy(" ".join((self.workload, *words)))


class Measurement(NamedTuple):
    """One metric of one trial. None stands for what the file does not say."""

    line: int
    round: int | str
    arm: str
    place: Place
    metric: str
    value: float | None
    unit: str | None = None
    better: Better | None = None
    primary: bool | None = None
    problem: str | None = None
    limited: bool = False
    host_wait: float = 0.0


@dataclass(frozen=True)
class Source:
    name: str  # for messages
    measurements: list[Measurement]  # in trial order
    warnings: list[str]
    terms: dict[Place, Terms] = field(default_factory=dict)  # where twinbench wrote the file


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text))


@functools.lru_cache(maxsize=4096)
def read_name(text: str, what: str, longest: int = MAX_NAME) -> str:
    name = tidy(text)
    if not name:
        raise InputError(f"the {what} is empty", "Fill it in, on every row.")
    if len(name) > longest:
        raise InputError(f"the {what} {quoted(name)} has over {longest} characters", "Shorten it.")
    return name


def refuse_over(source: str, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise InputError(
            f"{source}: an import takes at most {limit:,} {things}, and this has {count:,}.",
            "Split it by workload, or leave some out.",
        )


def list_some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:5]) + (f" and {len(listed) - 5} more" if listed[5:] else "")

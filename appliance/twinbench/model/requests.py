"""What an operator asks for: a plan, the options of its run, and orders to a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import NonNegativeInt

from twinbench.plan.model import Plan, Scale
from twinbench.plan.reader import read_plan

Command = Literal[
    "pause", "resume", "stop", "interrupt", "extend", "skip", "unskip", "focus", "gate"
]


@dataclass(frozen=True)
class PlanFile:
    plan: Plan
    text: str
    folder: Path  # what its paths are relative to
    # For a plan that was made of options: which of them each of its keys stands for.
    origins: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()  # of how it was made

    @classmethod
    def made(cls, source: str, document: Mapping[str, object], folder: Path | None = None) -> Self:
        """A plan that nobody wrote. Its text is kept with its run all the same."""
        import tomlkit  # too slow an import for a viewer

        text = tomlkit.dumps(document)
        return cls(read_plan(text, source), text, folder or Path.cwd())


class RunOptions(NamedTuple):
    rounds: int | None = None
    scale: Scale | None = None
    seconds: float | None = None
    limit: float | None = None  # of a gate
    uris: tuple[str, ...] = ()  # none: this machine
    allow_reboot: bool = False  # of machines that are reached by SSH
    driver: str | None = None  # the address of a machine of its own
    link: str | None = None  # bridge:NAME or card:NAME, by which guests reach that
    tags: tuple[str, ...] = ()


class Order(NamedTuple):
    command: Command
    rounds: NonNegativeInt | None = None
    workload: str | None = None
    limit: float | None = None  # of a gate
    allow_reboot: bool = False  # if it starts a run again

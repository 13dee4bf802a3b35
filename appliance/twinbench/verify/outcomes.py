"""What checking an arm finds out about each of its settings."""

from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import field_validator

from twinbench.mitigations.observation import Observation
from twinbench.plan.model import Arm, Frozen
from twinbench.text import printable


class Problem(Frozen):
    """Why a setting makes a measurement meaningless, and what to do. Both are sentences."""

    setting: str
    reason: str
    fix: str

    @field_validator("setting", "reason", "fix")
    @classmethod
    def _safe_to_print(cls, text: str) -> str:
        return printable(text)  # reasons quote the guest


class Verification(Frozen):
    checked: tuple[str, ...] = ()  # settings seen by their effect
    unchecked: tuple[str, ...] = ()  # settings that were only delivered
    forced: tuple[str, ...] = ()  # sentences: costs that this host does not pay by default
    caveats: tuple[str, ...] = ()  # sentences: what a setting did only in part
    problems: tuple[Problem, ...] = ()

    @property
    def verified(self) -> bool:
        return not self.problems


@dataclass(frozen=True)
class Checked:
    setting: str


@dataclass(frozen=True)
class Unchecked:
    setting: str


@dataclass(frozen=True)
class Forced:
    sentence: str


@dataclass(frozen=True)
class Caveat:
    sentence: str


CheckResult = Checked | Unchecked | Forced | Caveat | Problem


@dataclass(frozen=True)
class ArmSeen:
    """One arm of a comparison: what it asked for, and what its guest reported."""

    asked: Arm
    seen: Observation


def gather(findings: Iterable[CheckResult]) -> Verification:
    unique = list(dict.fromkeys(findings))
    return Verification(
        checked=tuple(each.setting for each in unique if isinstance(each, Checked)),
        unchecked=tuple(each.setting for each in unique if isinstance(each, Unchecked)),
        forced=tuple(each.sentence for each in unique if isinstance(each, Forced)),
        caveats=tuple(each.sentence for each in unique if isinstance(each, Caveat)),
        problems=tuple(each for each in unique if isinstance(each, Problem)),
    )


def against(control: object, arm: object) -> str:
    """Name a setting on which two arms were asked to differ."""
    return f"{control or 'the default'} against {arm or 'the default'}"

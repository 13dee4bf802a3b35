"""What `doctor` says of one thing."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["ok", "warning", "problem"]


@dataclass(frozen=True)
class Check:
    level: Level
    name: str
    state: str
    advice: str = ""


def grade(name: str, ok: bool, state: str, advice: str, otherwise: Level = "warning") -> Check:
    """What is `ok` needs no advice."""
    return Check("ok", name, state) if ok else Check(otherwise, name, state, advice)

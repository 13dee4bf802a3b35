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

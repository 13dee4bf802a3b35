"""The hosts that run the control today."""

import math
from dataclasses import dataclass, field, replace
from decimal import Decimal

from twinbench.errors import InputError

MOST_HOSTS = 10_000_000
_UNMEASURABLE = 0.001  # of the need; so small a shortfall buys no host


@dataclass(frozen=True)
class Part:
    """The hosts of a mix that run one point."""

    name: str  # as it was typed
    hosts: int
    cost: Decimal | None = None  # of each host
    point: int | None = None  # its index, once it has been found in a run


@dataclass(frozen=True)
class Fleet:
    hosts: int  # of a mix, in all its parts
    utilisation: float | None = None  # today's
    target: float | None = None  # default: today's
    cost: Decimal | None = None  # of each host, unless it is a mix
    currency: str = ""
    parts: tuple[Part, ...] = ()  # if it is a mix
    text: str = field(default="", compare=False)  # as it was typed

    def __post_init__(self) -> None:
        if not 1 <= self.hosts <= MOST_HOSTS:
            raise InputError(
                f"A fleet has 1 to {MOST_HOSTS:,} hosts.", "Give the number that you run today."
            )
        for share in (self.utilisation, self.target):
            if share is not None and not 0.001 <= share <= 1:
                raise InputError(
                    f"A utilisation lies from 0.1% to 100%, and {share * 100:g}% does not.",
                    "Give the share of the hosts' capacity that is in use at the peak.",
                )
        if self.target is not None and self.utilisation is None:
            raise InputError(
                "A target utilisation means nothing without today's.",
                "Give today's utilisation too.",
            )

    @property
    def priced(self) -> bool:
        return self.cost is not None or any(part.cost is not None for part in self.parts)

    def running(self, point: int) -> "Fleet | None":
        """The hosts that run this point: all of them, unless it is a mix."""
        if not self.parts:
            return self
        part = next((part for part in self.parts if part.point == point), None)
        return replace(self, hosts=part.hosts, cost=part.cost, parts=()) if part else None

    def without_names(self) -> "Fleet":
        """A name as it was typed may spell a value that a report hides."""
        parts = (replace(part, name=f"part {n}") for n, part in enumerate(self.parts, 1))
        return replace(self, parts=tuple(parts), text="")

    def hosts_for(self, extra: float) -> int:
        """With `extra` more capacity for the same work, in whole hosts."""
        tightening = self.utilisation / self.target if self.utilisation and self.target else 1
        need = self.hosts * (1 + extra) * tightening
        return max(math.ceil(need - min(need * _UNMEASURABLE, 0.1)), 1)

    def utilisation_with(self, extra: float) -> float | None:
        """If no host is added."""
        return self.utilisation and self.utilisation * (1 + extra)

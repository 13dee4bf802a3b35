"""The hosts that run the control today."""

import math
from dataclasses import dataclass

from twinbench.errors import InputError

MOST_HOSTS = 10_000_000
_UNMEASURABLE = 0.001  # of the need; so small a shortfall buys no host


@dataclass(frozen=True)
class Fleet:
    hosts: int
    utilisation: float | None = None  # today's
    target: float | None = None  # default: today's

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

    def hosts_for(self, extra: float) -> int:
        """With `extra` more capacity for the same work, in whole hosts."""
        tightening = self.utilisation / self.target if self.utilisation and self.target else 1
        need = self.hosts * (1 + extra) * tightening
        return max(math.ceil(need - min(need * _UNMEASURABLE, 0.1)), 1)

    def utilisation_with(self, extra: float) -> float | None:
        """If no host is added."""
        return self.utilisation and self.utilisation * (1 + extra)

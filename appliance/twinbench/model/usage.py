"""What counted trials saw of steal, and of the link to a driver on another machine."""

from collections.abc import Iterable
from typing import NamedTuple


class Level(NamedTuple):
    """Of one reading, over the trials that have it."""

    trials: int = 0
    total: float = 0.0
    peak: float | None = None

    @classmethod
    def of(cls, value: float | None) -> "Level":
        return cls() if value is None else cls(1, value, value)

    @property
    def mean(self) -> float | None:
        return self.total / self.trials if self.trials else None


class Usage(NamedTuple):
    steal: Level = Level()
    link_rate: Level = Level()  # Mbit/s
    link_load: Level = Level()


def add_usage(parts: Iterable[Usage]) -> Usage:
    return Usage(*map(_add_levels, zip(Usage(), *parts, strict=True)))


def _add_levels(levels: tuple[Level, ...]) -> Level:
    counts, totals, peaks = zip(*levels, strict=True)
    peak = max((each for each in peaks if each is not None), default=None)
    return Level(sum(counts), sum(totals), peak)

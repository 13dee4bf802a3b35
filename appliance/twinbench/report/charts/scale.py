"""From values to places between 0 and 1, with round numbers to mark."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from twinbench.stats.interval import Interval


class Tick(NamedTuple):
    at: float
    label: str


@dataclass(frozen=True)
class AxisScale:
    low: float
    high: float
    knee: float | None = None  # linear within this of zero, and logarithmic beyond

    def place(self, value: float) -> float:
        """Values beyond an end are put at that end."""
        low, high, at = map(self._bend, (self.low, self.high, value))
        return min(max((at - low) / (high - low), 0), 1)

    def span(self, interval: Interval | None) -> tuple[float, float] | None:
        return interval and (self.place(interval.low), self.place(interval.high))

    def cuts(self, interval: Interval | None) -> tuple[bool, bool]:
        """Whether the interval goes on beyond each end."""
        return (interval.low < self.low, interval.high > self.high) if interval else (False, False)

    def ticks(self, gap: float, word: Callable[[float], str]) -> list[Tick]:
        return [Tick(self.place(x), word(x) if x else "0") for x in self._round_values(gap)]

    def _round_values(self, gap: float) -> list[float]:
        """At least `gap` apart once placed. Zero is among them if it is in range."""
        if self.knee is None:
            least = (self.high - self.low) * gap
            power = 10 ** math.floor(math.log10(least))
            step = next(power * each for each in (1, 2, 5, 10) if power * each >= least)
            first, last = math.ceil(self.low / step), math.floor(self.high / step)
            return [step * count for count in range(first, last + 1)]
        top = math.ceil(math.log10(max(self.high, -self.low)))
        powers = range(math.floor(math.log10(self.knee)), top + 1)
        sizes = [digit * 10.0**power for digit in (1, 3) for power in reversed(powers)]
        wanted = [0, *(sign * size for size in sizes for sign in (1, -1))]
        return sorted(self.spaced((x for x in wanted if self.low <= x <= self.high), gap))

    def spaced(self, values: Iterable[float], gap: float) -> list[float]:
        """Earlier values win."""
        kept: list[float] = []
        for value in values:
            if all(abs(self.place(value) - self.place(other)) >= gap for other in kept):
                kept.append(value)
        return kept

    def _bend(self, value: float) -> float:
        return value if self.knee is None else math.asinh(value / self.knee)


def ticks_in_letters(ticks: Iterable[Tick], width: int) -> str:
    letters = " " * width
    for at, label in sorted(ticks, key=lambda tick: tick.label != "0"):
        start = min(max(round(at * (width - 1)) - len(label) // 2, 0), width - len(label))
        if letters[max(start - 1, 0) : start + len(label) + 1].isspace():
            letters = letters[:start] + label + letters[start + len(label) :]
    return letters

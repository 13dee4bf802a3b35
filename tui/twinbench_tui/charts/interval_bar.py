"""A change and its interval, drawn against zero and the margin, with worse to the right."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from textual.content import Content, Span

from twinbench.report.charts.outliers import find_reach
from twinbench.stats.interval import Interval
from twinbench_tui import styles

_REACHES = (0.1, 0.25, 0.5, 1.0, 3.0, 9.0, 99.0)  # few, so that the axis seldom moves
_TINY_RATIO = 1e-9
_MIRRORED = {"◀": "▶", "▶": "◀"}


@dataclass(frozen=True)
class ChangeAxis:
    """Shared by all rows: linear inside the margin and logarithmic beyond it.

    So 1% and 1,000% can both be read. Rounding is away from zero, so a bar touches the zero mark
    or passes a margin's mark only if its interval does.
    """

    half: int  # cells on each side of zero
    margin: float
    reach: float  # the rise at one edge; the other is the inverse ratio

    @classmethod
    def fitting(cls, changes: Iterable[float], margin: float, width: int) -> Self:
        """A change that dwarfs the others is left beyond the edge."""
        least = max(_distance(-margin), _distance(3 * margin))
        largest = find_reach(map(_distance, changes), least)
        reach = next((each for each in _REACHES if _distance(each) > 1.1 * largest), _REACHES[-1])
        return cls(max((width - 1) // 2, 3), margin, reach)

    @property
    def width(self) -> int:
        return 2 * self.half + 1

    def cell(self, change: float) -> int:
        """From the left edge."""
        inner = max(self.half // 4, 2)
        if abs(change) <= self.margin:
            steps = math.ceil(abs(change) / self.margin * inner)
        else:
            start = _distance(math.copysign(self.margin, change))
            span = max(math.log(_distance(self.reach) / start), 0.01)
            share = math.log(_distance(change) / start) / span
            steps = inner + max(math.ceil(share * (self.half - inner)), 1)
        return self.half + min(steps, self.half) * (1 if change > 0 else -1)

    def scale(self) -> Content:
        """The heading of a column of bars."""
        low, high = f"{1 + self.reach:g}x better", f"{1 + self.reach:g}x worse"
        if len(low) + 2 > self.half:
            low, high = "better", "worse"
        zero = "0" if len(low) < self.half else " "
        return Content(f"{low[: self.half]:<{self.half}}{zero}{high[: self.half]:>{self.half}}")

    def bar(
        self, change: float | None, interval: Interval | None, style: str, better: str | None
    ) -> Content:
        cells = [" "] * self.width
        cells[self.cell(-self.margin)] = cells[self.cell(self.margin)] = "┊"
        cells[self.half] = "│"
        if change is None:
            return Content.styled("".join(cells), styles.MUTED)
        first = last = self.cell(change)
        if interval is not None:
            first, last = self.cell(interval.low), self.cell(interval.high)
            for index in range(first, last + 1):
                cells[index] = {" ": "━", "┊": "┿", "│": "╋"}[cells[index]]
            if first == 0 and _distance(interval.low) > _distance(self.reach):
                cells[first] = "◀"
            if interval.high > self.reach:
                cells[last] = "▶"
        mark = "○" if interval is None else "●"
        if _distance(change) > _distance(self.reach):
            mark = "▶" if change > 0 else "◀"
        cells[self.cell(change)] = mark
        if better == "higher":
            cells = [_MIRRORED.get(cell, cell) for cell in reversed(cells)]
            first, last = self.width - 1 - last, self.width - 1 - first
        spans = [
            Span(0, first, styles.MUTED),
            Span(first, last + 1, style),
            Span(last + 1, self.width, styles.MUTED),
        ]
        return Content("".join(cells), [span for span in spans if span.start < span.end])


def _distance(change: float) -> float:
    """From zero, such that halving and doubling are as far."""
    return abs(math.log(max(1 + change, _TINY_RATIO)))

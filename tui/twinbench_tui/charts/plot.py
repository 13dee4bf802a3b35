"""Points on two axes, in whole characters that any console has."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

from textual.content import Content, Span

from twinbench_tui import styles
from twinbench_tui.content import line, right, widest

BOTH = "*"  # where two series meet


class Trace(NamedTuple):
    mark: str
    style: str
    points: Sequence[tuple[float, float]]  # across from 0 to 1, and a value
    joined: bool = False


class Range(NamedTuple):
    low: float
    high: float
    logarithmic: bool = False

    @classmethod
    def around(cls, values: Sequence[float], spare: int = 0) -> Self:
        """Without the `spare` most extreme at each end, if they would squeeze the rest."""
        ordered = sorted(values)
        inner_low, inner_high = ordered[spare], ordered[-1 - spare]
        reach = (inner_high - inner_low) / 2
        low, high = max(ordered[0], inner_low - reach), min(ordered[-1], inner_high + reach)
        if low == high:
            low, high = low - (abs(low) * 0.01 or 1), high + (abs(high) * 0.01 or 1)
        return cls(low, high, low > 0 and high / low > 30)

    def share(self, value: float) -> float:
        """Values outside count as at the edge."""
        value = min(max(value, self.low), self.high)
        if self.logarithmic:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def at(self, share: float) -> float:
        if self.logarithmic:
            return self.low * math.exp(share * math.log(self.high / self.low))
        return self.low + share * (self.high - self.low)


def plot(
    series: Sequence[Trace],
    values: Range,
    name_value: Callable[[float], str],
    ticks: Mapping[float, str],
    size: tuple[int, int],
    level: float | None = None,
) -> list[Content]:
    """`ticks` name places across. The axis and their names take two of the lines.

    A `level` is drawn behind the series.
    """
    rows = max(size[1] - 2, 3)
    named = {round(step * (rows - 1) / (rows // 4 + 1)) for step in range(rows // 4 + 2)}
    labels = [
        line(name_value(values.at(1 - row / (rows - 1))) if row in named else "", styles.MUTED)
        for row in range(rows)
    ]
    indent = max(widest(labels), len(name_value(level)) if level else 0)
    columns = max(size[0] - indent - 2, 2)
    cells: dict[tuple[int, int], tuple[str, str]] = {}

    def place(across: float, share: float) -> tuple[int, int]:
        return round((1 - share) * (rows - 1)), round(across * (columns - 1))

    for each in series:
        shares = [(across, values.share(value)) for across, value in each.points]
        for (x0, y0), (x1, y1) in pairwise(shares) if each.joined else ():
            steps = max(round((x1 - x0) * columns), 1)
            for step in range(steps):
                at = place(x0 + (x1 - x0) * step / steps, y0 + (y1 - y0) * step / steps)
                cells.setdefault(at, ("·", each.style))
        for at in (place(*point) for point in shares):
            alone = cells.get(at, ("·", ""))[0] in ("·", each.mark)
            cells[at] = (each.mark, each.style) if alone else (BOTH, "")

    if level is not None:
        row = place(0, values.share(level))[0]
        cells = {(row, column): ("-", styles.BAD) for column in range(columns)} | cells
        labels[row] = line(name_value(level), styles.BAD)

    lines = []
    for row, label in enumerate(labels):
        found = [cells.get((row, column), (" ", "")) for column in range(columns)]
        spans = [Span(at, at + 1, style) for at, (_, style) in enumerate(found) if style]
        edge = Content.styled(" ┤" if label else " │", styles.MUTED)
        lines.append(right(label, indent) + edge + Content("".join(m for m, _ in found), spans))
    axis, names = ["─"] * columns, ""
    for across, name in sorted(ticks.items()):
        column, name = place(across, 0)[1], line(name).plain
        start = max(min(column - len(name) // 2, columns - len(name)), 0)
        if not names or start > len(names):
            axis[column], names = "┬", names.ljust(start) + name
    margin = " " * (indent + 1)
    below = (f"{margin}└{''.join(axis)}", f"{margin} {names}")
    return lines + [Content.styled(text, styles.MUTED) for text in below]

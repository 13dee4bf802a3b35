"""Changes and their intervals as bars along one axis."""

from collections.abc import Iterable
from dataclasses import dataclass

from twinbench.report.charts.outliers import find_reach
from twinbench.report.charts.scale import AxisScale, Tick
from twinbench.stats.interval import Interval

Loss = tuple[float | None, Interval | None]

_LINEAR_SPAN = 0.8  # beyond it, small changes would vanish beside the large
_FURTHEST = 1e4


@dataclass(frozen=True)
class Bar:
    """Places between 0 and 1."""

    at: float | None  # None if the change itself lies beyond the axis
    span: tuple[float, float] | None
    cut: tuple[bool, bool]  # whether it goes on beyond each end of the axis
    tone: str

    def in_letters(self, axis: "Axis", width: int) -> str:
        def column(place: float) -> int:
            return round(place * (width - 1))

        letters = [" "] * width
        letters[column(axis.zero)] = "|"
        if self.span:
            first, last = map(column, self.span)
            letters[first : last + 1] = [
                "+" if x == "|" else "-" for x in letters[first : last + 1]
            ]
        letters[0] = "<" if self.cut[0] else letters[0]
        letters[-1] = ">" if self.cut[1] else letters[-1]
        if self.at is not None:
            letters[column(self.at)] = "*" if self.span else "o"
        return "".join(letters)


@dataclass(frozen=True)
class Axis:
    scale: AxisScale
    margin: float
    ends: tuple[str, str]  # what left and right mean

    @property
    def zero(self) -> float:
        return self.scale.place(0)

    @property
    def band(self) -> tuple[float, float]:
        return self.scale.place(-self.margin), self.scale.place(self.margin)

    @property
    def ticks(self) -> list[Tick]:
        """Without signs: more throughput and less time lie on the same side."""
        return self.scale.ticks(0.15, lambda value: f"{abs(value) * 100:,g}%")

    def bar(self, estimate: Loss, tone: str) -> Bar | None:
        (change, interval), scale = estimate, self.scale
        if change is None:
            return None
        at = scale.place(change) if scale.low <= change <= scale.high else None
        return Bar(at, scale.span(interval), scale.cuts(interval or Interval(change, change)), tone)


def fit_axis(
    estimates: Iterable[Loss], margin: float, ends: tuple[str, str] = ("better", "worse")
) -> Axis:
    """A change that dwarfs the others is left beyond the axis. Its figure stands beside it."""
    found = [(change, interval) for change, interval in estimates if change is not None]
    reach = find_reach((abs(change) for change, _ in found), 3 * margin)
    return Axis(fit_changes((x for x in found if abs(x[0]) <= reach), margin), margin, ends)


def fit_changes(estimates: Iterable[Loss], margin: float) -> AxisScale:
    """An early interval can be vast. It is cut off, so that it does not flatten all the others."""
    found = [(change, interval or ()) for change, interval in estimates if change is not None]
    largest = max((abs(change) for change, _ in found), default=0)
    reach = min(max(3 * largest, 10 * margin), _FURTHEST)
    values = [-1.5 * margin, 1.5 * margin]
    values += [min(max(x, -reach), reach) for change, bounds in found for x in (change, *bounds)]
    low, high = min(values), max(values)
    if high - low <= _LINEAR_SPAN:
        room = (high - low) * 0.04
        return AxisScale(low - room, high + room)
    return AxisScale(low * 1.2, high * 1.2, knee=max(margin, 0.05))

"""Lines over a swept parameter."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from twinbench.report.charts.forest import Loss, fit_changes
from twinbench.report.charts.scale import AxisScale, Tick
from twinbench.stats.figures import scale_value

LineKey = tuple[str, int]  # a name and a look

_LOGARITHMIC_FROM = 30  # the largest value over the smallest


class Spot(NamedTuple):
    """Places between 0 and 1, from the bottom left."""

    x: float
    y: float
    span: tuple[float, float] | None = None


class Series(NamedTuple):
    name: str
    look: int  # the same for an arm in every panel
    spots: Sequence[Spot]


@dataclass(frozen=True)
class Panel:
    title: str
    x_title: str
    x_ticks: Sequence[Tick]
    y_ticks: Sequence[Tick]
    series: Sequence[Series]
    band: tuple[float, float] | None = None  # the margin around zero
    target: Tick | None = None


@dataclass(frozen=True)
class Across:
    """The axis that a sweep's panels share."""

    title: str
    places: Sequence[float]
    ticks: Sequence[Tick]

    def values(
        self,
        title: str,
        lines: Mapping[LineKey, Sequence[float | None]],
        word: Callable[[float], str],
    ) -> Panel | None:
        """Each line has a value for each point."""
        found = [value for line in lines.values() for value in line if value is not None]
        if not found:
            return None
        low, high = min(found), max(found)
        scale = AxisScale(min(low * 1.08, 0), max(high * 1.08, 0) or 1)
        if _is_wide(found):
            scale = AxisScale(low / 1.5, high * 1.5, knee=low / 100)
        series = self._series(scale, {key: [(y, None) for y in ys] for key, ys in lines.items()})
        ticks = scale.ticks(0.16, word)
        return Panel(_titled(title, scale), self.title, self.ticks, ticks, series)

    def changes(
        self, title: str, lines: Mapping[LineKey, Sequence[Loss]], margin: float, sign: int
    ) -> Panel:
        """`lines` has losses. Times `sign`, each is the metric's own change."""
        scale = fit_changes((each for line in lines.values() for each in line), margin)
        series = self._series(scale, lines)
        ticks = scale.ticks(0.14, lambda value: f"{sign * value * 100:+,g}%")
        band = scale.place(-margin), scale.place(margin)
        return Panel(_titled(title, scale), self.title, self.ticks, ticks, series, band)

    def _series(self, scale: AxisScale, lines: Mapping[LineKey, Sequence[Loss]]) -> list[Series]:
        def spots(line: Sequence[Loss]) -> list[Spot]:
            found = zip(self.places, line, strict=True)
            return [
                Spot(x, scale.place(y), scale.span(ends)) for x, (y, ends) in found if y is not None
            ]

        return [Series(*key, spots(line)) for key, line in lines.items()]


def draw_against_load(
    lines: Mapping[LineKey, Sequence[tuple[float, float]]], limit: float, unit: str
) -> Panel:
    """Each line has rates and their latencies. It has no titles yet."""
    rates, latencies = zip((1, limit), *(spot for x in lines.values() for spot in x), strict=True)
    across = AxisScale(0, max(rates))
    up = AxisScale(min(latencies) / 1.5, max(latencies) * 1.5, knee=min(latencies) / 100)
    series = [
        Series(*key, [Spot(across.place(x), up.place(y)) for x, y in line])
        for key, line in lines.items()
    ]
    x_ticks = across.ticks(0.17, lambda rate: f"{rate:,.10g}")
    target = Tick(up.place(limit), f"target, {mark_value(limit, unit)}")
    y_ticks = up.ticks(0.12, lambda value: mark_value(value, unit))
    return Panel("", "", x_ticks, y_ticks, series, target=target)


def fit_across(title: str, values: Sequence[float], labels: Sequence[str]) -> Across:
    """The marks are the sweep's own values, as the plan writes them."""
    low, high = min(values), max(values)
    scale = AxisScale(low, high, knee=low / 100 if _is_wide(values) else None)
    named = dict(zip(values, labels, strict=True))
    gap = min(0.025 * max(map(len, labels)) + 0.03, 0.5)
    marked = scale.spaced([low, high, *values], gap)
    ticks = [Tick(scale.place(value), named[value]) for value in sorted(marked)]
    return Across(_titled(title, scale), [scale.place(value) for value in values], ticks)


def mark_value(value: float, unit: str) -> str:
    """Short, for an axis: a long unit goes by its last part."""
    number, scaled = scale_value(value, unit)
    number = number.rstrip("0").rstrip(".") if "." in number and "e" not in number else number
    if scaled.endswith("/s") and len(scaled) > 6:
        scaled = "/s"
    return f"{number} {scaled}".strip() if len(scaled) <= 6 else number


def _is_wide(values: Sequence[float]) -> bool:
    return min(values) > 0 and max(values) / min(values) >= _LOGARITHMIC_FROM


def _titled(title: str, scale: AxisScale) -> str:
    return title if scale.knee is None else f"{title} (logarithmic)"

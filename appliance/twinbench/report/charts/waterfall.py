"""A bill's steps as bars, each starting where the one above it ends."""

from dataclasses import dataclass

from twinbench.analysis.bill import BillLine, Waterfall
from twinbench.report.charts.scale import AxisScale, Tick
from twinbench.stats.figures import format_share


@dataclass(frozen=True)
class Shape:
    """Places between 0 and 1."""

    start: float
    end: float
    whisker: tuple[float, float] | None
    cut: tuple[bool, bool]  # whether the whisker goes on beyond each end of the axis

    def in_letters(self, width: int, signs: str = "#-[]") -> str:
        """`signs` are those of the bar, the whisker's line and its two ends."""
        places = (self.start, self.end, *(self.whisker or ()))
        start, end, *ends = (round(place * (width - 1)) for place in places)
        letters = [" "] * width
        if ends:
            letters[ends[0] : ends[1] + 1] = signs[1] * (ends[1] - ends[0] + 1)
        first, last = sorted((start, end))
        letters[first : last + 1] = (signs[0] if first < last else "|") * (last - first + 1)
        if ends and ends[0] < ends[1]:
            letters[ends[0]] = "<" if self.cut[0] else signs[2]
            letters[ends[1]] = ">" if self.cut[1] else signs[3]
        return "".join(letters)


@dataclass(frozen=True)
class Chart:
    scale: AxisScale

    @property
    def ticks(self) -> list[Tick]:
        return self.scale.ticks(0.15, format_share)

    def shape(self, step: BillLine) -> Shape | None:
        if step.judgement.change is None:
            return None
        start, end = map(self.scale.place, (step.start, step.end))
        return Shape(start, end, self.scale.span(step.whisker), self.scale.cuts(step.whisker))


def fit_chart(waterfall: Waterfall, margin: float) -> Chart:
    """Linear, or the steps would not add up. A vast early interval is cut off."""
    ends = [0, margin, *(step.end for step in waterfall.lines)]
    spare = (max(ends) - min(ends)) / 2
    bounds = [x for step in waterfall.lines for x in step.whisker or ()]
    values = ends + [min(max(x, min(ends) - spare), max(ends) + spare) for x in bounds]
    return Chart(AxisScale(min(values), max(values)))

"""How large a change is, in one word, and how many comparisons ended in each verdict."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from twinbench.analysis.rows import Row
from twinbench.stats.figures import format_share
from twinbench.stats.judge import Judgement

VERDICTS = ("worse", "better", "same", "undecided")
CLASSES = ("minimal", "small", "modest", "measurable")
_SMALL, _MODEST = 0.05, 0.10


class Impact(NamedTuple):
    """A size alone: the verdict gives the direction."""

    name: str  # the estimate's class
    least: str  # the classes that the interval reaches
    most: str

    @property
    def uncertain(self) -> bool:
        return self.least != self.most

    @property
    def words(self) -> str:
        name = "large" if self.name == CLASSES[-1] else self.name  # JSON keeps the study's word
        return f"{name}, uncertain" if self.uncertain else name


def find_impact(judgement: Judgement, margin: float) -> Impact | None:
    if judgement.change is None:
        return None
    name, interval = _classify(abs(judgement.change), margin), judgement.interval
    if interval is None or judgement.doubt:
        return Impact(name, CLASSES[0], CLASSES[-1])
    nearest, furthest = sorted(map(abs, interval))
    least = _classify(nearest if interval.excludes_zero else 0, margin)
    return Impact(name, least, _classify(furthest, margin))


def explain_classes(margin: float) -> str:
    """A wide margin swallows the classes below it."""
    steps = [("small", _SMALL), ("modest", _MODEST)]
    between = "".join(f"{name} up to {format_share(top)}, " for name, top in steps if top > margin)
    return (
        f"Impact is the size of a change: minimal up to {format_share(margin)}, {between}and "
        "large above. It is uncertain unless the whole interval lies in one class."
    )


def count_verdicts(rows: Iterable[Row]) -> dict[str, int]:
    counts = Counter[str](row.judgement.verdict for row in rows)
    return {verdict: counts[verdict] for verdict in VERDICTS}


def _classify(size: float, margin: float) -> str:
    # Rounded, since 5% comes back from its logarithm a hair above or below.
    tops = zip(CLASSES, (margin, _SMALL, _MODEST), strict=False)
    return next((name for name, top in tops if round(size, 9) <= top), CLASSES[-1])

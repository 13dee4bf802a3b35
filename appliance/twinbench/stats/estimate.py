"""A figure that is worked out from means over rounds, and how far off it may be."""

import math
import statistics
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from twinbench.stats.interval import Interval, multiplier

_APART = 6  # standard deviations within two groups, from which the gap between them is plain


class Groups(NamedTuple):
    """Rounds that fall in two groups, as when some boots of an arm are slow."""

    upper: int  # rounds
    distance: float
    spread: float  # within each


class Estimate(NamedTuple):
    value: float
    rounds: int
    interval: Interval | None = None
    spread: float | None = None  # between rounds that were independent and gave this interval
    groups: Groups | None = None


def estimate(
    columns: Sequence[Sequence[float]],
    figure: Callable[[Sequence[float]], float],
    family: int,
    floor: float,
    reach: Callable[[int, int], float] = multiplier,
) -> Estimate:
    """`figure` takes the columns' means. Its spread between rounds is at least `floor`.

    A round's weight in a ratio of means is not its own ratio, so the spread comes from leaving out
    each round in turn (the jackknife).
    """
    rounds, value = len(columns[0]), figure([statistics.fmean(each) for each in columns])
    if rounds < 2:
        return Estimate(value, rounds)
    without = [figure(means) for means in zip(*map(_means_without_each, columns), strict=True)]
    centre = statistics.fmean(without)
    pulls = [(rounds - 1) * (centre - each) for each in without]
    k = reach(rounds, family)
    errors = k / math.sqrt(rounds)
    below = above = errors * max(_deviation(pulls) * _allow_for_correlation(pulls), floor)
    if groups := _find_groups(pulls, floor):
        # Few rounds say little about how rare a rare boot is, and less than a t interval assumes.
        share, shares = groups.upper / rounds, _share_interval(groups.upper, rounds, k)
        within = errors * groups.spread
        below = max(below, math.hypot((share - shares.low) * groups.distance, within))
        above = max(above, math.hypot((shares.high - share) * groups.distance, within))
    interval = Interval(value - below, value + above)
    return Estimate(value, rounds, interval, max(below, above) / errors, groups)


def _means_without_each(values: Sequence[float]) -> list[float]:
    """By sums from both ends, since taking a vast value off the total would leave nothing."""
    before = accumulate(values[:-1], initial=0.0)
    after = reversed(list(accumulate(reversed(values[1:]), initial=0.0)))
    return [(a + b) / (len(values) - 1) for a, b in zip(before, after, strict=True)]


def _deviation(centred: Sequence[float], groups: int = 1) -> float:
    return math.hypot(*centred) / math.sqrt(len(centred) - groups)


def _allow_for_correlation(pulls: Sequence[float]) -> float:
    """Rounds that follow one another's lead are worth fewer than their number."""
    size = math.hypot(*pulls)
    if not size:
        return 1
    correlation = max(sum(a / size * b / size for a, b in pairwise(pulls)), 0)
    return math.sqrt((1 + correlation) / (1 - correlation))


def _find_groups(pulls: Sequence[float], floor: float) -> Groups | None:
    if len(pulls) < 3:
        return None
    ordered = sorted(pulls)
    gap, cut = max((b - a, at) for at, (a, b) in enumerate(pairwise(ordered), 1))
    lower, upper = statistics.fmean(ordered[:cut]), statistics.fmean(ordered[cut:])
    centred = [each - (lower if at < cut else upper) for at, each in enumerate(ordered)]
    spread = max(_deviation(centred, groups=2), floor)
    return Groups(len(pulls) - cut, upper - lower, spread) if gap > _APART * spread else None


def _share_interval(count: int, total: int, k: float) -> Interval:
    """Wilson's, at `k` standard errors."""
    centre = (count + k * k / 2) / (total + k * k)
    reach = k * math.sqrt(count * (total - count) / total + k * k / 4) / (total + k * k)
    return Interval(centre - reach, centre + reach)

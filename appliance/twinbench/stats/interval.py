"""The anytime-valid t confidence sequence: it may be looked at after every round."""

import math
import statistics
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

ALPHA = 0.05
_PRIOR_PRECISION = 0.5


class Interval(NamedTuple):
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


def multiplier(rounds: int, family: int) -> float | None:
    """Standard errors from mean to bound, when `family` comparisons share the 5% error rate."""
    if rounds < 2:
        return None
    alpha = ALPHA / family
    r = _PRIOR_PRECISION / (_PRIOR_PRECISION + rounds)
    q = (alpha * alpha * r) ** (1 / rounds)
    return math.sqrt((rounds - 1) * (1 - q) / (q - r)) if q > r else None


def rounds_for_first_interval(family: int) -> int:
    return next(rounds for rounds in count(2) if multiplier(rounds, family) is not None)


def find_interval(values: Sequence[float], family: int, floor: float) -> Interval | None:
    """Around the mean of one value per round. The spread is taken as at least `floor`."""
    k = multiplier(len(values), family)
    if k is None:
        return None
    mean = statistics.fmean(values)
    spread = math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1))
    half_width = k * max(spread, floor) / math.sqrt(len(values))
    return Interval(mean - half_width, mean + half_width)

"""How far an interval must reach if it is to hold after every round, and not just at one look."""

import functools
import math
from typing import NamedTuple

ALPHA = 0.05
FIRST_INTERVAL = 4  # rounds; before that, only a large change gets one

# Plain t intervals do the early rounds, where the sequence's prior caps the evidence. They get a
# tenth of the error rate at rounds 2 and 3, and then half as much each round: 30% in all.
_EARLY_SHARE, _SEQUENCE_SHARE = 0.1, 0.7
_PRIOR_PRECISION = 0.5
PLANNED_ROUNDS = 8
_PLANNED_SHARES = {PLANNED_ROUNDS: 0.45, 12: 0.15, 16: 0.15}  # a quarter is left for other looks


class Interval(NamedTuple):
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        return self.lies_beyond(0)

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2

    def lies_beyond(self, size: float) -> bool:
        return self.low > size or self.high < -size

    def lies_within(self, size: float) -> bool:
        return -size <= self.low and self.high <= size

    def mirrored(self) -> "Interval":
        return Interval(-self.high, -self.low)


@functools.lru_cache(maxsize=4096)
def multiplier(rounds: int, family: int) -> float:
    """Standard errors from estimate to bound, when `family` comparisons share the error rate.

    It takes two rounds. Both intervals hold at all looks at once, so the narrower may be used.
    """
    early = math.log(ALPHA * _EARLY_SHARE / family) - max(rounds - 3, 0) * math.log(2)
    return min(_of_t(rounds - 1, early), _of_sequence(rounds, ALPHA * _SEQUENCE_SHARE / family))


def planned_multiplier(rounds: int, family: int) -> float:
    """For a sample whose size is planned, and may grow. It too holds at all looks at once."""
    share = _PLANNED_SHARES.get(rounds)
    planned = _of_t(rounds - 1, math.log(ALPHA * share / family)) if share else math.inf
    return min(planned, multiplier(rounds, 4 * family))


def _of_sequence(rounds: int, alpha: float) -> float:
    r = _PRIOR_PRECISION / (_PRIOR_PRECISION + rounds)
    q = (alpha * alpha * r) ** (1 / rounds)
    return math.sqrt((rounds - 1) * (1 - q) / (q - r)) if q > r else math.inf


def _of_t(freedom: int, log_alpha: float) -> float:
    """Student's two-sided quantile, from a bound on its tails that is tight this far out."""
    height = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)
    height += math.log(2 / math.sqrt(freedom * math.pi))
    low, high = 1.0, 1e15
    while high / low > 1 + 1e-9:
        k = math.sqrt(low * high)
        tails = height - (freedom - 1) / 2 * math.log1p(k * k / freedom) - math.log(k)
        low, high = (k, high) if tails > log_alpha else (low, k)
    return high

"""The highest rate that meets a target, from probes of which any may mislead.

It is a bisection that keeps a belief in place of two bounds (Horstein's), so that it recovers from
a probe that a stall on the host spoilt.
"""

import math
from bisect import bisect_left
from itertools import accumulate

_TRUST = 0.9  # that a probe says on which side of it the highest rate lies
_LOWEST, _HIGHEST, _CELLS = 0.002, 4, 3000  # in shares of saturation
_LIKELY = 1.2  # an open loop rarely outruns a closed one by more
_RATIO = (_HIGHEST / _LOWEST) ** (1 / _CELLS)


class Search:
    def __init__(self, saturation: float) -> None:
        shares = [_LOWEST * _RATIO**cell for cell in range(_CELLS)]
        self._rates: list[float] = [share * saturation for share in shares]
        self._belief = [share if share <= _LIKELY else 0.1 for share in shares]
        self.met: list[int] = []
        self.missed: list[int] = []

    def next_rate(self) -> int:
        """While nothing has met the target, it falls faster than the belief does."""
        rate = self._median()
        if len(self.missed) > 1 and not self.met:
            rate = min(rate, min(self.missed) / 2)
        return max(round(rate), 1)

    def add(self, rate: int, met: bool) -> None:
        (self.met if met else self.missed).append(rate)
        self._belief = [
            weight * (_TRUST if (each >= rate) == met else 1 - _TRUST)
            for each, weight in zip(self._rates, self._belief, strict=True)
        ]

    @property
    def highest(self) -> float | None:
        """Never above a rate that was seen to meet the target."""
        return min(self._median(), max(self.met)) if self.met else None

    def _median(self) -> float:
        sums = list(accumulate(self._belief))
        return self._rates[bisect_left(sums, math.fsum(self._belief) / 2)]

"""Latencies in buckets, which add up over trials and copies as percentiles do not."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

_GROWTH = 1.01  # from one bucket's start to the next


class Percentile(NamedTuple):
    microseconds: float
    unanswered: bool  # it lies among those, so it is only how long they were waited for


class Histogram(NamedTuple):
    """Requests by bucket."""

    answered: Mapping[int, float] = {}
    unanswered: Mapping[int, float] = {}

    @property
    def requests(self) -> float:
        return sum(self.answered.values()) + sum(self.unanswered.values())

    def percentile(self, share: float) -> Percentile:
        """A request without an answer ranks behind all that have one."""
        rank, answers = share * self.requests, sum(self.answered.values())
        if answers and rank <= answers * (1 + 1e-9):
            return Percentile(_at_rank(self.answered, rank), False)
        slowest = _at_rank(self.answered, answers) if answers else 0
        return Percentile(max(_at_rank(self.unanswered, rank - answers), slowest), True)


def into_buckets(ranges: Iterable[tuple[float, float, float]]) -> dict[int, float]:
    """Each is a least and a most in microseconds, and a count that is spread evenly between."""
    buckets: dict[int, float] = defaultdict(float)
    for low, high, count in ranges:
        first, last = (int(math.log(max(end, 1), _GROWTH)) for end in (low, high))
        for bucket in range(first, last + 1) if count else ():
            buckets[bucket] += count / (last + 1 - first)
    return dict(buckets)


def middle_of(bucket: int) -> float:
    return math.pow(_GROWTH, bucket + 0.5)


def merge(histograms: Iterable[Histogram]) -> Histogram:
    sums: tuple[dict[int, float], ...] = defaultdict(float), defaultdict(float)
    for histogram in histograms:
        for total, part in zip(sums, histogram, strict=True):
            for bucket, count in part.items():
                total[bucket] += count
    return Histogram(*map(dict, sums))


def _at_rank(buckets: Mapping[int, float], rank: float) -> float:
    for bucket, count in sorted(buckets.items()):
        if rank <= count * (1 + 1e-9):
            return math.pow(_GROWTH, bucket + rank / count)
        rank -= count
    return _GROWTH ** (max(buckets) + 1)

"""Where a series of runs moved from one level to another, and stayed there.

Runs differ from day to day by more than their own intervals say, so the noise is taken from the
series itself.
"""

import math
import statistics
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from twinbench.stats.interval import Interval, multiplier

LASTING = 3  # runs on a level; fewer are bad nights
FEWEST_RUNS = LASTING + 1

_FLOOR = 0.001
_WORTH_TESTING = 3.5  # standard errors, by a rough measure of the noise
_LEAST_CORRELATION, _MOST_CORRELATION = 0.4, 0.8
_TAKEN_UP = 3  # of the correlation, by each level, over the number of runs


class Shift(NamedTuple):
    at: int  # the first run on the new level
    before: int  # the last on the old one
    size: float
    interval: Interval
    lasting: bool  # False while too few runs show it


def find_shifts(
    values: Sequence[float], errors: Sequence[float], margin: float, family: int
) -> list[Shift]:
    """`errors` are the runs' own standard errors, and `family` series share the error rate.

    A level that did not last is left out.
    """
    places = list(range(len(values)))
    while len(places) >= FEWEST_RUNS:
        kept, floor = [values[at] for at in places], statistics.median(errors[at] for at in places)
        shifts = _keep_sure(kept, max(floor, _FLOOR), margin, family * (len(values) - 1))
        starts = [0, *(shift.at for shift in shifts)]
        if not (
            alone := {at for a, b in pairwise(starts) if b - a < LASTING for at in range(a, b)}
        ):
            return [x._replace(at=places[x.at], before=places[x.before]) for x in shifts]
        places = [place for at, place in enumerate(places) if at not in alone]
    return []


def _keep_sure(values: Sequence[float], floor: float, margin: float, family: int) -> list[Shift]:
    """From all likely places, the least sure goes until the rest are sure."""
    sums = list(accumulate(values, initial=0.0))
    cuts = _propose_cuts(values, sums, floor, margin)
    while cuts:
        spans = list(pairwise([0, *cuts, len(values)]))
        levels = [(sums[end] - sums[start]) / (end - start) for start, end in spans]
        counts = [end - start for start, end in spans]
        left = [
            x - level
            for level, span in zip(levels, spans, strict=True)
            for x in values[slice(*span)]
        ]
        freedom = max(len(values) - len(spans), 1)
        spread = max(math.hypot(*left) / math.sqrt(freedom), floor) * _allow_for_drift(
            left, len(spans)
        )
        shifts = []
        for at, (before, after), (n, m) in zip(
            cuts, pairwise(levels), pairwise(counts), strict=True
        ):
            reach = multiplier(freedom + 1, family) * spread * math.sqrt(1 / n + 1 / m)
            size = after - before
            shifts.append(
                Shift(at, at - 1, size, Interval(size - reach, size + reach), m >= LASTING)
            )
        unsure = [x for x in shifts if not x.interval.excludes_zero or abs(x.size) < margin]
        if not unsure:
            return shifts
        cuts.remove(min(unsure, key=lambda x: abs(x.size) / x.interval.half_width).at)
    return []


def _propose_cuts(
    values: Sequence[float], sums: Sequence[float], floor: float, margin: float
) -> list[int]:
    """Sudden jumps, and the best places to halve what lies between them."""
    jumps = [abs(b - a) for a, b in pairwise(values)]
    noise = max(statistics.median(jumps) / 0.954, floor)  # the median of normal noise's jumps
    least = max(_WORTH_TESTING * math.sqrt(2) * noise, margin)
    cuts = [at for at, jump in enumerate(jumps, 1) if jump > least]
    spans = list(pairwise([0, *cuts, len(values)]))

    def contrast(start: int, at: int, end: int) -> tuple[float, float, int]:
        n, m = at - start, end - at
        size = abs((sums[end] - sums[at]) / m - (sums[at] - sums[start]) / n)
        return size / math.sqrt(1 / n + 1 / m), size, at

    for start, end in spans:
        tried = (contrast(start, at, end) for at in range(start + 1, end))
        strength, size, at = max(tried, default=(0, 0, 0))
        if strength > _WORTH_TESTING * noise and size > margin / 4:
            cuts.append(at)
            spans += [(start, at), (at, end)]
    return sorted(cuts)


def _allow_for_drift(left: Sequence[float], levels: int) -> float:
    """Levels that were chosen to fit take up some of the drift, so more is allowed than is left."""
    squares = sum(x * x for x in left)
    follows = sum(a * b for a, b in pairwise(left)) / squares if squares else 0
    correlation = min(
        max(follows + _TAKEN_UP * levels / len(left), _LEAST_CORRELATION), _MOST_CORRELATION
    )
    return math.sqrt((1 + correlation) / (1 - correlation))

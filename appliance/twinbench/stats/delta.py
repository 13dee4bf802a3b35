"""From one round's trials of two arms to the little that is kept of them for judging."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

MAX_VALUE = 1e100  # with its inverse, the range in which sums, squares and ratios stay finite
_SAME_READING = 1e-9  # relative; closer values differ by a float's rounding alone


def is_usable(value: float) -> bool:
    """Whether a trial's value may enter the statistics. NaN and the infinities may not."""
    return value == 0 or 1 / MAX_VALUE <= abs(value) <= MAX_VALUE


class Limit(IntEnum):
    """What set a trial's pace, if not its arm. Run files hold the numbers."""

    NONE = 0
    OTHER = 1  # the arm had time to spare, or the workload said so
    DRIVER = 2
    DOM0 = 3
    LINK = 4  # to a driver on another machine
    UNANSWERED = 5  # of a percentile alone: it lies among the requests that were given up
    IDLE = 6  # guests that should fill the host left most of their vCPUs idle


NAMED_LIMITS: dict[int, str] = {
    Limit.DRIVER: "driver",
    Limit.DOM0: "dom0",
    Limit.LINK: "link",
    Limit.IDLE: "idle",
}


def usual_limit(marks: Sequence[int]) -> int:
    """The commonest cause among those that have one."""
    return max(statistics.multimode(filter(None, marks)), default=Limit.NONE)


def limit_of_most(marks: Sequence[int]) -> int:
    return usual_limit(marks) if 2 * sum(map(bool, marks)) > len(marks) else Limit.NONE


class Readings(NamedTuple):
    """One arm's trials of one metric in one round."""

    values: Sequence[float | None]  # None for an invalid trial
    limited: int = Limit.NONE  # in most of them
    stand_ins: Mapping[int, int] = {}  # for trials that the host disturbed, by their places
    pool: Callable[[list[int]], float] | None = None  # takes places, where no mean is right


class Side(NamedTuple):
    """What is kept of an arm's readings."""

    trials: int = 0
    failures: int = 0
    limited: int = Limit.NONE
    mean: float | None = None  # None if the round is void
    positive: bool = True  # all values are
    disturbed: int = 0
    calm_mean: float | None = None  # with their stand-ins
    # What shows a timer's step: the median, how many trials read just that, and the nearest other.
    median: float | None = None
    ties: int = 0
    gap: float | None = None
    crashes: int = 0  # of its guest, in attempts that were given up


class Delta(NamedTuple):
    """One comparison of one metric in one round."""

    control: Side
    arm: Side

    @property
    def void(self) -> bool:
        return self.control.mean is None or self.arm.mean is None

    @property
    def positive(self) -> bool:
        return not self.void and self.control.positive and self.arm.positive

    @property
    def means(self) -> tuple[float, float]:
        assert self.control.mean is not None and self.arm.mean is not None
        return self.control.mean, self.arm.mean

    @property
    def change(self) -> float | None:
        return self.means[1] / self.means[0] - 1 if self.positive else None

    def voided(self) -> "Delta":
        return Delta(*(Side(side.trials, side.failures, side.limited) for side in self))


def find_delta(control: Readings, arm: Readings, paired: bool = True) -> Delta:
    """Where the i-th trials are `paired`, an invalid one takes its partner with it."""
    both = control, arm
    kept = [{at for at, value in enumerate(each.values) if value is not None} for each in both]
    planned = [len(each.values) for each in both]
    if paired:
        kept, planned = [kept[0] & kept[1]] * 2, [max(planned)] * 2
    sides = [Side(len(each.values), each.values.count(None), each.limited) for each in both]
    if any(2 * len(places) < max(count, 1) for places, count in zip(kept, planned, strict=True)):
        return Delta(*sides)
    return Delta(*map(_summarise, sides, both, kept))


def _summarise(side: Side, readings: Readings, kept: set[int]) -> Side:
    valid = {at: value for at, value in enumerate(readings.values) if value is not None}
    values = [valid[at] for at in kept]
    replaced = {at: by for at, by in readings.stand_ins.items() if at in kept and by in valid}
    pool = readings.pool or (lambda places: statistics.fmean(valid[at] for at in places))
    median = statistics.median_low(valid.values())
    gaps = [abs(value - median) for value in valid.values() if not reads_the_same(value, median)]
    return side._replace(
        mean=pool(list(kept)),
        positive=min(values) > 0,
        disturbed=len(replaced),
        calm_mean=pool([replaced.get(at, at) for at in kept]),
        median=median,
        ties=len(valid) - len(gaps),
        gap=min(gaps, default=None),
    )


def reads_the_same(one: float, other: float) -> bool:
    return abs(one - other) <= abs(other) * _SAME_READING

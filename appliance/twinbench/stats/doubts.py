"""What an interval cannot show, and why a reassuring one may still not be believed."""

import math
import statistics
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from twinbench.stats.delta import Delta, Limit, Side, reads_the_same, usual_limit
from twinbench.stats.interval import ALPHA

_MOST_MISSING = 0.2  # of the rounds, that one arm may lack beyond the other
_IN_A_ROW = 5  # failures on one given arm, which chance gives once in 32


class Doubt(NamedTuple):
    reason: str
    withholds: tuple[str, ...]  # verdicts
    lasting: bool = True  # more rounds will not remove it
    clouds_any: bool = True  # even beside a verdict that stands, the loss may be greater


class TimerStep(NamedTuple):
    """The least change that the readings could have shown, as a share of their size."""

    size: float = 0.0
    seen: bool = False  # readings did move by it, and by little enough to be a timer's tick


_BOUND = "so the change is only a lower bound"
SPARE_THE_DRIVER = "give the load more threads or a `--driver`, or large arms fewer `vcpus`"
BOTTLENECKS: dict[int, str] = {
    Limit.OTHER: f"the driver, the link or a back end set the pace, {_BOUND}",
    Limit.DRIVER: f"the driver was saturated, {_BOUND}; {SPARE_THE_DRIVER}",
    Limit.LINK: f"the link was full, {_BOUND}; use a faster one, or smaller messages",
    Limit.UNANSWERED: f"it lies among requests that were never answered, {_BOUND}; lower the rate",
    Limit.IDLE: f"most vCPUs were idle and the host was not full, {_BOUND}; write vcpus = 1",
    Limit.DOM0: f"dom0 was saturated, {_BOUND}; give dom0 more vCPUs, or the arms less load",
}


def find_limits(deltas: Sequence[Delta]) -> list[int]:
    """What limited the control and the arm, if anything did in at least half of the rounds."""
    marks = [each.control.limited for each in deltas], [each.arm.limited for each in deltas]
    return [usual_limit(x) if 2 * sum(map(bool, x)) >= len(x) else Limit.NONE for x in marks]


def find_doubts(deltas: Sequence[Delta], margin: float, step: TimerStep) -> Iterator[Doubt]:
    """Errors are not speed, and what could not be seen is not sameness."""
    controls, arms = [each.control for each in deltas], [each.arm for each in deltas]
    crashes = [sum(side.crashes for side in sides) for sides in (controls, arms)]
    if max(crashes) > 2 * min(crashes) or lopsided(*crashes):
        reason = "crashes fall on one arm: {} in the control, {} in the other".format(*crashes)
        yield Doubt(reason, ("same", "better"))
    lost = _weigh_failures(deltas)
    if abs(lost[0] - lost[1]) > margin or _fail_beyond_chance(deltas):
        counts = _count_failures(deltas)
        reason = "failures fall on one arm: {} in the control, {} in the other".format(*counts)
        yield Doubt(reason, ("same", "better"), lasting=max(counts) > 1)
    lacking = [
        sum(not ours.trials and theirs.trials > theirs.failures for ours, theirs in pairs)
        for pairs in (zip(controls, arms, strict=True), zip(arms, controls, strict=True))
    ]
    if abs(lacking[0] - lacking[1]) > _MOST_MISSING * len(deltas):
        who = "the control" if lacking[0] > lacking[1] else "the arm"
        yield Doubt(f"{who} lacks {max(lacking)} of {len(deltas)} rounds", ("same", "better"))
    if round(step.size, 9) > margin:
        reason = "its readings hardly vary, so its timer may be too coarse for the margin"
        if step.seen:
            reason = f"its readings move in steps of {step.size:.1%}, too coarse for the margin"
        yield Doubt(reason, ("same",), clouds_any=False)


def arm_fails(deltas: Sequence[Delta], margin: float) -> bool:
    """Where the control does not, or far more. One failed trial may be an accident."""
    (control, arm), lost = _count_failures(deltas), _weigh_failures(deltas)
    alone = not control and lost[1] > margin
    return arm > 1 and lost[1] > lost[0] and (alone or _fail_beyond_chance(deltas))


def lopsided(a: int, b: int) -> bool:
    """All on one side, or more uneven than a fair coin would make them."""
    return _beyond_chance(min(a, b), max(a, b)) if a and b else a != b


def find_step(deltas: Sequence[Delta]) -> TimerStep:
    """Of rounds that count. Readings that mostly differ have no step that their mean would keep."""
    found = [_find_reading(sides) for sides in zip(*deltas, strict=True)]
    if not (repeated := [each for each in found if each]):
        return TimerStep()
    size = min(reading for reading, _ in repeated)
    # No timer reads less than its tick, so a wider gap is a stall.
    if gaps := [gap for reading, gap in repeated if gap and round(gap / reading, 9) <= 1]:
        return TimerStep(min(gaps) / size, seen=min(gaps) <= size / 2)
    readings = {side.median for delta in deltas for side in delta if side.median}
    return TimerStep(min(reading / _count_ticks(reading) for reading in readings) / size)


def _count_ticks(reading: float) -> int:
    """Of the coarsest timer that could give it. Timers tick in powers of two and of ten."""
    ticks = Decimal(f"{reading:.9g}").as_integer_ratio()[0]
    return ticks // math.gcd(ticks, 10 ** ticks.bit_length())


def _find_reading(sides: Sequence[Side]) -> tuple[float, float | None] | None:
    """The one that at least half of an arm's trials gave, and how near the next one was."""
    usual = statistics.median_low(side.median or 0 for side in sides)
    ties, gaps = 0, []
    for side in sides:
        if reads_the_same(side.median or 0, usual):
            ties += side.ties
            gaps += [side.gap] if side.gap else []
        else:
            gaps.append(abs((side.median or 0) - usual))
    if ties < 2 or 2 * ties < sum(side.trials - side.failures for side in sides):
        return None
    return usual, min(gaps, default=None)


def _count_failures(deltas: Sequence[Delta]) -> tuple[int, int]:
    return sum(each.control.failures for each in deltas), sum(each.arm.failures for each in deltas)


def _weigh_failures(deltas: Sequence[Delta]) -> list[float]:
    """Each arm's share lost. An arm that cannot start has one failure for all of a round."""
    return [
        statistics.fmean(side.failures / max(side.trials, 1) for side in sides)
        for sides in zip(*deltas, strict=True)
    ] or [0, 0]


def _fail_beyond_chance(deltas: Sequence[Delta]) -> bool:
    fewer, more = sorted(_count_failures(deltas))
    if not fewer:
        return more >= _IN_A_ROW
    trials = sum(max(side.trials for side in delta) for delta in deltas)
    return _beyond_chance(*sorted(round(share * trials) for share in _weigh_failures(deltas)))


def _beyond_chance(fewer: int, more: int) -> bool:
    total = fewer + more
    z = (total / 2 - fewer - 0.5) / math.sqrt(total / 4) if total else 0
    return 2 * statistics.NormalDist().cdf(-z) < ALPHA

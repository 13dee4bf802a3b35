"""From the rounds so far to a verdict, and to whether more rounds are worth their time."""

import math
import statistics
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from twinbench.stats.delta import Delta
from twinbench.stats.interval import ALPHA, Interval, find_interval

Verdict = Literal["worse", "better", "same", "undecided", "differs"]
_LARGEST_LOG = 700.0  # exp() overflows beyond, and an early interval can be that wide


@dataclass(frozen=True)
class Rules:
    family: int  # the plan's comparisons and interactions over all points
    margin: float
    better: Literal["lower", "higher"] = "lower"
    resolution: float = 0.001


@dataclass(frozen=True)
class Judgement:
    """Changes are fractions with the metric's own sign: 0.1 is 10% more."""

    rounds: int
    change: float | None = None
    interval: Interval | None = None
    verdict: Verdict = "undecided"
    settled: bool = False  # decided, and narrow enough to stop
    withheld: str | None = None  # why the interval's own verdict is not given
    untrimmed_change: float | None = None  # only where it tells another story
    control: float | None = None
    arm: float | None = None
    difference: float | None = None  # in the metric's unit, only where values include zero
    difference_interval: Interval | None = None


def judge(deltas: Sequence[Delta], rules: Rules) -> Judgement:
    """One comparison, from the deltas of its complete rounds."""
    counted = [delta for delta in deltas if not delta.void]
    if not counted:
        return Judgement(rounds=0)
    controls = _present([delta.control for delta in counted])
    ratios = _present([delta.log_ratio for delta in counted])
    control = statistics.fmean(controls)
    arm = statistics.fmean(_present([delta.arm for delta in counted]))
    if len(ratios) < len(counted):
        differences = _present([delta.difference for delta in counted])
        return Judgement(
            rounds=len(counted),
            control=control,
            arm=arm,
            difference=statistics.fmean(differences),
            difference_interval=find_interval(
                differences, rules.family, abs(control) * rules.resolution
            ),
        )

    judgement = replace(
        _judge_ratios(ratios, rules),
        control=control,
        arm=arm,
        untrimmed_change=_other_story(counted, rules),
    )
    if reason := reason_to_withhold(judgement.verdict, deltas):
        return replace(judgement, verdict="undecided", settled=False, withheld=reason)
    return judgement


def judge_interaction(
    first: Mapping[int, Delta], second: Mapping[int, Delta], rules: Rules
) -> Judgement:
    """Do two comparisons show the same change? Each maps a round's number to its delta."""
    ratios = [
        b - a
        for number in sorted(first.keys() & second.keys())
        if (a := first[number].log_ratio) is not None
        and (b := second[number].log_ratio) is not None
    ]
    if not ratios:
        return Judgement(rounds=0)
    judgement = _judge_ratios(ratios, rules)
    if judgement.verdict in ("worse", "better"):
        return replace(judgement, verdict="differs")
    for deltas in (first, second):
        if reason := reason_to_withhold(judgement.verdict, list(deltas.values())):
            return replace(judgement, verdict="undecided", settled=False, withheld=reason)
    return judgement


def as_change(log_ratio: float) -> float:
    return math.expm1(min(log_ratio, _LARGEST_LOG))


def _judge_ratios(ratios: Sequence[float], rules: Rules) -> Judgement:
    change = as_change(statistics.fmean(ratios))
    logs = find_interval(ratios, rules.family, rules.resolution)
    if logs is None:
        return Judgement(len(ratios), change)
    interval = Interval(as_change(logs.low), as_change(logs.high))
    verdict: Verdict = "undecided"
    if -rules.margin <= interval.low and interval.high <= rules.margin:
        verdict = "same"
    elif interval.excludes_zero:
        verdict = "worse" if (change > 0) == (rules.better == "lower") else "better"
    narrow = (interval.high - interval.low) / 2 <= max(rules.margin, abs(change) / 4)
    return Judgement(len(ratios), change, interval, verdict, verdict != "undecided" and narrow)


def reason_to_withhold(verdict: Verdict, deltas: Sequence[Delta]) -> str | None:
    """Errors are not speed, and a bottleneck is not sameness."""
    control = sum(delta.control_failures for delta in deltas)
    arm = sum(delta.arm_failures for delta in deltas)
    if verdict in ("same", "better") and lopsided(control, arm):
        return f"failures fall on one arm: {control} in the control, {arm} in the other"
    if verdict == "same" and is_bottlenecked(deltas):
        return "the driver or the link limited throughput, which hides any difference"
    return None


def is_bottlenecked(deltas: Collection[Delta]) -> bool:
    """Whether the driver or the link set the pace in at least half of the rounds."""
    return 2 * sum(delta.limited for delta in deltas) >= len(deltas)


def lopsided(a: int, b: int) -> bool:
    """All on one side, or more uneven than a fair coin would make them."""
    fewer, total = min(a, b), a + b
    if fewer == 0:
        return total > 0
    z = (total / 2 - fewer - 0.5) / math.sqrt(total / 4)
    return 2 * statistics.NormalDist().cdf(-z) < ALPHA


def _other_story(deltas: Sequence[Delta], rules: Rules) -> float | None:
    """The untrimmed change, if round after round it lies over a margin from the trimmed one."""
    untrimmed = _present([delta.untrimmed for delta in deltas])
    trimmed = _present([delta.log_ratio for delta in deltas])
    gaps = [a - b for a, b in zip(untrimmed, trimmed, strict=True)]
    interval = find_interval(gaps, 1, rules.resolution)
    if interval is None or abs(statistics.fmean(gaps)) <= math.log1p(rules.margin):
        return None
    steady = interval.excludes_zero or min(gaps) > 0 or max(gaps) < 0
    return as_change(statistics.fmean(untrimmed)) if steady else None


def _present(values: Sequence[float | None]) -> list[float]:
    return [value for value in values if value is not None]

"""Parts of a whole cost. Times add up where ratios do not, so each is a share of one arm's time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from twinbench.stats.delta import Delta
from twinbench.stats.estimate import estimate
from twinbench.stats.interval import FIRST_INTERVAL, Interval
from twinbench.stats.judge import Judgement, Rules, apply_doubts, doubt_parts, share_rounds

_LEAST_RATIO = 1e-9  # an early interval can reach -100%
_MOST_RATIO = 1e40


def as_share(change: float, rules: Rules) -> float:
    """Of the arm's time for one operation, the part that the control does without."""
    return 1 - 1 / max(1 + change, _LEAST_RATIO) if rules.better == "lower" else -change


def judge_share(comparison: Judgement, rules: Rules) -> Judgement:
    """The same judgement on another scale, so it adds nothing to the family."""
    if comparison.change is None:
        return comparison
    bounds = sorted(as_share(bound, rules) for bound in comparison.interval or ())
    interval = Interval(*bounds) if bounds else None
    return replace(comparison, change=as_share(comparison.change, rules), interval=interval)


def judge_remainder(
    total: Mapping[int, Delta], parts: Sequence[Mapping[int, Delta]], rules: Rules
) -> Judgement:
    """The total's share less those of its parts. Each maps a round's number to its delta.

    The parts share an arm, so their own intervals cannot be combined.
    """
    comparisons = [total, *parts]

    def remainder(means: Sequence[float]) -> float:
        changes = (
            min(b / a, _MOST_RATIO) - 1 for a, b in zip(means[::2], means[1::2], strict=True)
        )
        whole, *shares = (as_share(change, rules) for change in changes)
        return whole - math.fsum(shares)

    if not (columns := share_rounds(comparisons)):
        return Judgement(rounds=0)
    # From the shares as they are shown, so that the lines add up.
    centre = remainder([fmean(side) for each in comparisons for side in share_rounds([each])])
    found = estimate(columns, remainder, rules.family, rules.resolution)
    if found.interval is None or found.rounds < FIRST_INTERVAL:
        return Judgement(found.rounds, centre)
    interval = Interval(*(centre + bound - found.value for bound in found.interval))
    judgement = Judgement(found.rounds, centre, interval)
    if interval.lies_within(rules.margin):
        judgement = replace(judgement, verdict="same")
    elif interval.excludes_zero:
        judgement = replace(judgement, verdict="differs")
    return apply_doubts(judgement, doubt_parts(comparisons, rules), rules)

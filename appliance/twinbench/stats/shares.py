"""Parts of a whole cost. Times add up where ratios do not, so each is a share of one arm's time."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from twinbench.stats.delta import Delta
from twinbench.stats.estimate import estimate
from twinbench.stats.interval import FIRST_INTERVAL, Interval
from twinbench.stats.judge import (
    Judgement,
    Rules,
    Verdict,
    apply_doubts,
    as_cost,
    doubt_parts,
    share_rounds,
)

Rounds = Mapping[int, Delta]  # one comparison's, by their numbers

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


def judge_extra(comparison: Judgement, rules: Rules) -> Judgement:
    """What the arm adds, as a share of the control's time. It too adds nothing to the family."""
    if comparison.change is None:
        return comparison
    bounds = sorted(as_cost(bound, rules.better) for bound in comparison.interval or ())
    interval = Interval(*bounds) if bounds else None
    return replace(comparison, change=as_cost(comparison.change, rules.better), interval=interval)


def judge_remainder(total: Rounds, parts: Sequence[Rounds], rules: Rules) -> Judgement:
    """The total's share less those of its parts."""

    def remainder(changes: Sequence[float]) -> float:
        whole, *shares = (as_share(change, rules) for change in changes)
        return whole - math.fsum(shares)

    return _judge_figure([total, *parts], remainder, rules, ("differs", "differs"))


def judge_alone(total: Rounds, alone: Rounds, rules: Rules) -> Judgement:
    """What one part adds to the total's control, as a share of the time of the total's arm."""

    def share(changes: Sequence[float]) -> float:
        return as_cost(changes[1], rules.better) * (1 - as_share(changes[0], rules))

    return _judge_figure([total, alone], share, rules, ("better", "worse"))


def _judge_figure(
    comparisons: Sequence[Rounds],
    of_changes: Callable[[Sequence[float]], float],
    rules: Rules,
    verdicts: tuple[Verdict, Verdict],  # below zero, and above
) -> Judgement:
    """The comparisons share an arm, so their own intervals cannot be combined."""

    def figure(means: Sequence[float]) -> float:
        pairs = zip(means[::2], means[1::2], strict=True)
        return of_changes([min(b / a, _MOST_RATIO) - 1 for a, b in pairs])

    if not (columns := share_rounds(comparisons)):
        return Judgement(rounds=0)
    # From the shares as they are shown, so that the lines add up.
    centre = figure([fmean(side) for each in comparisons for side in share_rounds([each])])
    found = estimate(columns, figure, rules.family, rules.resolution)
    if found.interval is None or found.rounds < FIRST_INTERVAL:
        return Judgement(found.rounds, centre)
    interval = Interval(*(centre + bound - found.value for bound in found.interval))
    judgement = Judgement(found.rounds, centre, interval)
    if interval.lies_within(rules.margin):
        judgement = replace(judgement, verdict="same")
    elif interval.excludes_zero:
        judgement = replace(judgement, verdict=verdicts[centre > 0])
    return apply_doubts(judgement, doubt_parts(comparisons, rules), rules)

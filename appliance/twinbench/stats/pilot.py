"""From a pilot to the length and number of trials that should settle a point soonest."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from twinbench.stats.delta import trimmed_mean
from twinbench.stats.interval import multiplier

FEWEST_TRIALS = 8  # trimming then sets aside two stalls on either side
_SHORTEST, _LONGEST, _GRAIN = 0.1, 1.0, 0.05  # seconds
_MOST, _MOST_FOR_SLOW_BOOTS = 2, 4  # times the usual count
_GAPS_SHARE = 0.1  # of the wall time
_RUNNER_SHARE = 0.015  # of a core; a viewer takes as much again
# How much a round's number varies through the luck of its boots, which one pilot cannot show.
_BOOT_SPREAD = 0.01
# A host's noise comes and goes, so later rounds may spread this many times more than the pilot.
_ROUGH_ROUNDS = 2
_ENDLESS = 100  # rounds


@dataclass(frozen=True)
class Costs:
    """In seconds, for all arms together."""

    round: float  # whatever the number of trials: this point's share of the boots, and warm-up
    trial: float


@dataclass(frozen=True)
class Goal:
    family: int
    margin: float
    rounds: int  # the most there will be
    exact: bool = False  # all of them run, settled or not


@dataclass(frozen=True)
class _Seen:
    """One comparison in the pilot."""

    log_ratio: float
    spread: float
    pairs: int

    def error(self, count: int, rougher: float = 1) -> float:
        """Of a round's number, with so many trials."""
        return math.hypot(_BOOT_SPREAD, rougher * self.spread / math.sqrt(count))

    @property
    def least_change(self) -> float:
        """That the pilot allows, as a share of the larger side."""
        return -math.expm1(-max(abs(self.log_ratio) - 2 * self.error(self.pairs), 0))


def choose_length(asked: float, elapsed: float, gap: float, runner_cpu: float) -> float:
    """The shortest trial that is not mostly waiting, since short trials are paired most closely.

    A trial `asked` to last so long took `elapsed`, and `gap` more went by before the next.
    """
    needed = max(gap / _GAPS_SHARE, runner_cpu / _RUNNER_SHARE) - gap
    seconds = needed - max(elapsed - asked, 0)
    return round(min(max(math.ceil(seconds / _GRAIN) * _GRAIN, _SHORTEST), _LONGEST), 2)


def choose_count(
    ratios: Sequence[Sequence[float]], costs: Costs, goal: Goal, usual: int, doubt: float = 1
) -> int:
    """`ratios` has the log ratios of each comparison's pairs. Their spread is taken `doubt` times.

    The `usual` count stays if none is likely to settle the point within the goal's rounds.
    """
    seen = [_Seen(trimmed_mean(each), doubt * _spread(each), len(each)) for each in ratios]
    # A pilot sees only seconds of the host, so it takes a large change to risk fewer trials.
    large = all(each.least_change / 4 > goal.margin for each in seen)
    times = {}
    for count in range(FEWEST_TRIALS if large else usual, _most_trials(costs, usual) + 1, 2):
        calm, rough = (
            max(_rounds_to_settle(each, count, goal, factor) for each in seen)
            for factor in (1, _ROUGH_ROUNDS)
        )
        if calm <= goal.rounds and calm < _ENDLESS:
            rounds = goal.rounds if goal.exact else (calm + rough) / 2
            times[count] = rounds * (costs.round + count * costs.trial)
    return min(times, key=times.__getitem__, default=usual)


def _most_trials(costs: Costs, usual: int) -> int:
    """A few stalls can treble a pilot's spread, so only dear boots justify many more trials."""
    counts = range(_MOST * usual, _MOST_FOR_SLOW_BOOTS * usual + 1)
    return max((n for n in counts if (n - usual) * costs.trial <= costs.round), default=counts[0])


def _spread(ratios: Sequence[float]) -> float:
    """Over the root of a count, it is the standard error of a trimmed mean (Tukey's)."""
    ordered, cut = sorted(ratios), len(ratios) // 4
    low, high = ordered[cut], ordered[-1 - cut]
    clipped = [min(max(ratio, low), high) for ratio in ratios]
    return statistics.stdev(clipped) * len(ratios) / (len(ratios) - 2 * cut)


def _rounds_to_settle(seen: _Seen, count: int, goal: Goal, rougher: float) -> int:
    width = max(goal.margin, seen.least_change / 4)
    # To be `same`, the interval must also fit the margin when its centre is a little off.
    off_centre = 1 if seen.least_change <= goal.margin else 0
    for rounds in range(2, _ENDLESS):
        k = multiplier(rounds, goal.family)
        if k and (k + off_centre) * seen.error(count, rougher) / math.sqrt(rounds) <= width:
            return rounds
    return _ENDLESS

"""Whether two runs show the same change. Their rounds have no pairs, and each stops by itself."""

import math

from twinbench.stats.doubts import BOTTLENECKS
from twinbench.stats.interval import Interval
from twinbench.stats.judge import Judgement, Verdict, as_change

_NO_RATIO = "its values include zero, so its change is no ratio"


def contrast(first: Judgement, second: Judgement, margin: float) -> Judgement:
    """The second's ratio over the first's, with the furthest that their two intervals allow.

    It misses only if one of those does. So if they share an error rate, that also covers every
    pair of them at any two rounds. Adding their errors in squares would assume fixed sample sizes.
    """
    rounds, both = min(first.rounds, second.rounds), (first, second)
    if first.change is None or second.change is None:
        return Judgement(rounds, doubt=_NO_RATIO if rounds else None)
    change, interval = _over(second.change, first.change), None
    if first.interval and second.interval:
        ours, theirs = second.interval, first.interval
        interval = Interval(_over(ours.low, theirs.high), _over(ours.high, theirs.low))
    # A change that is clipped, or is that of the trials which survived, can seem like or unlike.
    doubt = next(filter(None, (x.doubt or BOTTLENECKS.get(x.limited) for x in both)), None)
    verdict: Verdict = "undecided"
    if interval and not doubt and interval.lies_within(margin):
        verdict = "same"
    elif interval and not doubt and interval.excludes_zero:
        verdict = "differs"
    return Judgement(rounds, change, interval, verdict, doubt=doubt)


def _over(change: float, base: float) -> float:
    """An early bound may have been rounded to -100%, and then says nothing."""
    if base <= -1:
        return as_change(math.inf)
    return min((1 + change) / (1 + base) - 1, as_change(math.inf))

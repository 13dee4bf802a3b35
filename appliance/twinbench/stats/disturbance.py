"""Trials that the host slowed. Only its own account of waiting sets one aside, never its value."""

import math
import statistics
from collections.abc import Mapping, Sequence

from twinbench.stats.delta import Delta, Side

_LEAST_WAIT = 0.03  # of a trial, beyond the arm's usual
_AFTERMATH = 1.5  # times a wait is what it can explain, since the caches are cold after it


def find_stand_ins(costs: Sequence[float | None], waits: Sequence[float]) -> dict[int, int]:
    """For each disturbed trial of one arm in one round, its median undisturbed one.

    A cost is more when worse, and None for an invalid trial. A trial that is slower than its wait
    explains stays. Dropping the others, in place of replacing them, would overweigh such stalls.
    """
    valid = {at: cost for at, cost in enumerate(costs) if cost}
    if len(valid) < 3 or max(waits) < _LEAST_WAIT:
        return {}
    usual = statistics.median_low(waits[at] for at in valid)
    calm = sorted((at for at in valid if waits[at] - usual < _LEAST_WAIT), key=valid.__getitem__)
    median = calm[(len(calm) - 1) // 2]
    return {
        at: median
        for at in valid.keys() - calm
        if valid[at] * (1 - _AFTERMATH * (waits[at] - usual)) <= valid[median] < valid[at]
    }


def without_disturbance(rounds: Mapping[int, Delta]) -> Mapping[int, Delta]:
    """With the stand-ins, unless the waits fall on one arm: then that arm is their cause."""
    if not any(side.disturbed for delta in rounds.values() for side in delta):
        return rounds
    own = _fall_on_one_arm([[_set_aside(side) for side in delta] for delta in rounds.values()])
    return {
        number: Delta(
            *(
                side._replace(disturbed=0) if own else side._replace(mean=side.calm_mean)
                for side in delta
            )
        )
        for number, delta in rounds.items()
    }


def _set_aside(side: Side) -> float:
    """How much of its mean the stand-ins would take away."""
    mean, calm = side.mean or 0, side.calm_mean or 0
    return abs(mean - calm) / (max(abs(mean), abs(calm)) or 1)


def _fall_on_one_arm(rounds: Sequence[Sequence[float]]) -> bool:
    """Twice as much in all, or more in round after round."""
    less, more = sorted(map(math.fsum, zip(*rounds, strict=True)))
    if more > 2 * less or len(rounds) < 2:
        return True
    spread = statistics.stdev(arm - control for control, arm in rounds)
    return more - less > 2 * spread * math.sqrt(len(rounds))

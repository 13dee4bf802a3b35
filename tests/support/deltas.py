"""Rounds with chosen values, for the statistics alone."""

import math

from twinbench.stats.delta import Readings, find_delta

_SCATTER = (0.9985, 0.9995, 1.0005, 1.0015)  # or the readings would look like a coarse timer's


def delta_of(control, arm, paired=True):
    return find_delta(Readings(control), Readings(arm), paired)


def trials_of(mean):
    return [mean * each for each in _SCATTER]


def rounds_of(log_ratios):
    return [delta_of(trials_of(100), trials_of(100 * math.exp(each))) for each in log_ratios]


def around(change, spread=0.001, count=14):
    """With 14 rounds, the half-width is 1.06 times `spread`."""
    return rounds_of(math.log1p(change) + spread * (-1) ** number for number in range(count))


def numbered(deltas):
    return dict(enumerate(deltas, 1))


def marked(delta, control=None, arm=None):
    """`control` and `arm` hold fields for each side."""
    return delta._replace(
        control=delta.control._replace(**control or {}), arm=delta.arm._replace(**arm or {})
    )

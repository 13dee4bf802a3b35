"""Contrasts between runs that stop by themselves. `pytest -s` shows the figures."""

import math
import random
from dataclasses import replace
from itertools import combinations, product
from statistics import fmean

import pytest

from tests.support.deltas import around, rounds_of
from twinbench.stats.contrast import contrast
from twinbench.stats.delta import Limit
from twinbench.stats.interval import Interval
from twinbench.stats.judge import Judgement, Rules, judge

MARGIN = 0.03
RULES = Rules(family=2, margin=MARGIN)
HOSTS = ((0.1, 0.002), (0.1, 0.03), (0.3, 0.01))  # the true change, and the spread of rounds


def looks(draw, change, spread, rules):
    deltas = rounds_of(draw.gauss(math.log1p(change), spread) for _ in range(16))
    return [judge(deltas[:count], rules) for count in range(2, len(deltas) + 1)]


def test_no_choice_of_pair_or_of_stopping_rounds_misses_in_over_five_percent_of_groups():
    def misses(seed):
        draw, rules = random.Random(seed), replace(RULES, family=len(HOSTS))
        runs = [(change, looks(draw, change, spread, rules)) for change, spread in HOSTS]
        return any(
            not found.low <= (1 + after) / (1 + before) - 1 <= found.high
            for (before, ours), (after, theirs) in combinations(runs, 2)
            for first, second in product(ours, theirs)
            if (found := contrast(first, second, MARGIN).interval)
        )

    share = fmean(map(misses, range(300)))
    print(f"\nmissed by any pair at any two looks: {share:.1%}")
    assert share <= 0.05


def test_a_real_difference_is_found_where_the_runs_stop():
    def verdict(seed):
        draw = random.Random(seed)
        runs = (looks(draw, change, 0.01, RULES) for change in (0.1, 0.2))
        ends = (next((each for each in run if each.settled), run[-1]) for run in runs)
        return contrast(*ends, MARGIN).verdict

    verdicts = [verdict(seed) for seed in range(100)]
    print(f"\n+10% against +20% differs: {verdicts.count('differs')}%")
    assert verdicts.count("differs") >= 60 and "same" not in verdicts


@pytest.mark.parametrize(
    ("changes", "spread", "verdict"),
    [
        ((0.2, 0.5), 0.001, "differs"),
        ((0.2, 0.21), 0.001, "same"),
        ((0.2, 0.2), 0.03, "undecided"),
    ],
)
def test_the_verdict_goes_by_the_ratio_of_the_two_ratios(changes, spread, verdict):
    first, second = (judge(around(change, spread), RULES) for change in changes)
    found = contrast(first, second, MARGIN)
    assert found.verdict == verdict
    assert found.change == pytest.approx((1 + changes[1]) / (1 + changes[0]) - 1, abs=1e-4)
    assert 1 + found.interval.low == pytest.approx(
        1 / (1 + contrast(second, first, MARGIN).interval.high)
    )


@pytest.mark.parametrize("other", [0.2, 0.5])
@pytest.mark.parametrize("flaw", [{"limited": Limit.LINK}, {"doubt": "failures fall on one arm"}])
def test_a_change_that_cannot_be_believed_is_neither_like_nor_unlike(other, flaw):
    first, second = (judge(around(change), RULES) for change in (0.2, other))
    found = contrast(replace(first, **flaw), second, MARGIN)
    assert found.verdict == "undecided" and found.withheld


def test_a_vast_early_interval_gives_a_finite_one():
    vast = Judgement(4, -1.0, Interval(-1.0, 1e300))
    found = contrast(vast, vast, MARGIN)
    assert found.verdict == "undecided" and all(map(math.isfinite, found.interval))

import math
import random

import pytest

from tests.support.deltas import delta_of, trials_of
from twinbench.stats.judge import Rules, judge
from twinbench.stats.shares import judge_remainder, judge_share

RULES = Rules(family=4, margin=0.03)


def rounds(times, count, noise, rng):
    """The default arm's time comes first. Each other arm's deltas against it, by round."""
    boots = [[time * math.exp(rng.gauss(0, noise)) for time in times] for _ in range(count)]
    return [
        {number: delta_of(trials_of(x[arm]), trials_of(x[0])) for number, x in enumerate(boots)}
        for arm in range(1, len(times))
    ]


def test_times_that_add_up_leave_no_remainder_however_large_they_are():
    total, *parts = rounds([20, 1, 5, 16], 8, 0, random.Random(1))
    shares = [judge_share(judge(list(each.values()), RULES), RULES) for each in (total, *parts)]
    assert [each.change for each in shares] == pytest.approx([0.95, 0.75, 0.2])
    remainder = judge_remainder(total, parts, RULES)
    assert (remainder.change, remainder.verdict) == (pytest.approx(0), "same")


def test_lines_that_overlap_leave_a_remainder_below_zero():
    total, *parts = rounds([10, 8, 8, 8], 12, 0.005, random.Random(1))
    remainder = judge_remainder(total, parts, RULES)
    assert remainder.interval.low < -0.2 < remainder.interval.high < 0
    assert remainder.verdict == "differs"


def test_the_remainder_needs_every_arm_in_a_round():
    total, *parts = rounds([10, 8, 9, 9], 8, 0, random.Random(1))
    parts[0][3] = delta_of([None] * 4, trials_of(10))
    remainder = judge_remainder(total, parts, RULES)
    assert (remainder.rounds, remainder.verdict) == (7, "undecided")
    assert "failures fall on one arm" in remainder.withheld


def test_the_remainders_interval_holds_however_often_one_looks():
    rng, rules, missed = random.Random(1), Rules(family=1, margin=0.03), 0
    for _ in range(200):
        arms = rounds([20, 8, 14, 18, 19], 16, 0.08, rng)
        looks = [[dict(list(arm.items())[:count]) for arm in arms] for count in range(4, 17)]
        found = [judge_remainder(total, parts, rules).interval for total, *parts in looks]
        missed += any(not low < 0.15 < high for low, high in found)
    assert missed <= 10

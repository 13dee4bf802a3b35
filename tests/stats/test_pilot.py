import random

import pytest

from twinbench.stats.pilot import FEWEST_TRIALS, Costs, Goal, choose_count, choose_length

GOAL = Goal(family=1, margin=0.03, rounds=20)
COSTS = Costs(round=12, trial=0.3)


def pairs(change, spread):
    rng = random.Random(4)
    return [change + spread * rng.gauss() for _ in range(12)]


def count(*ratios, costs=COSTS, goal=GOAL):
    return choose_count(ratios, costs, goal, usual=16)


def test_a_large_change_needs_the_fewest_trials():
    assert count(pairs(1, 0.02)) == FEWEST_TRIALS


def test_it_allows_for_rounds_that_are_rougher_than_the_pilot():
    # In rounds as calm as this pilot, the fewest would settle it as soon as any number.
    assert FEWEST_TRIALS < count(pairs(1, 0.05)) < 16


def test_a_calm_pilot_alone_never_lowers_the_count():
    assert count(pairs(0, 0)) == 16


def test_noise_and_slow_boots_each_ask_for_more_trials():
    quick_boots = Costs(round=0.5, trial=0.3)
    assert count(pairs(0, 0.1)) > count(pairs(0, 0.1), costs=quick_boots)
    assert count(pairs(0, 0.1)) > count(pairs(0, 0.03))


def test_only_slow_boots_more_than_double_the_count():
    assert count(pairs(0, 0.12), costs=Costs(round=4, trial=0.3)) == 32
    assert count(pairs(0, 0.12), costs=Costs(round=120, trial=0.3)) > 48


def test_the_hardest_comparison_decides():
    assert count(pairs(1, 0.05), pairs(0, 0.1)) == count(pairs(0, 0.1))


def test_the_usual_count_stays_when_none_would_do():
    assert count(pairs(0, 2)) == 16


def test_rounds_that_run_anyway_take_only_the_trials_that_they_need():
    exact = Goal(family=1, margin=0.03, rounds=20, exact=True)
    assert count(pairs(0, 0.1), goal=exact) < count(pairs(0, 0.1))


@pytest.mark.parametrize(
    ("gap", "runner_cpu", "seconds"),
    [(0.002, 0.001, 0.1), (0.052, 0.001, 0.5), (0.002, 0.007, 0.5), (5, 0.001, 1)],
)
def test_trials_grow_until_gaps_and_the_runner_are_a_small_share(gap, runner_cpu, seconds):
    assert choose_length(0.25, 0.25, gap, runner_cpu) == seconds

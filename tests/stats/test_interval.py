import math

import pytest

from twinbench.stats.interval import Interval, multiplier


@pytest.mark.parametrize(
    ("rounds", "k"), [(2, 127.32), (3, 14.11), (4, 9.49), (8, 4.46), (20, 3.68)]
)
def test_the_multiplier_of_one_comparison(rounds, k):
    assert multiplier(rounds, 1) == pytest.approx(k, abs=0.005)


@pytest.mark.parametrize("family", [1, 6, 1000])
def test_the_first_two_looks_each_spend_just_under_a_tenth_of_the_error_rate(family):
    """Student's tails have a closed form for one and for two degrees of freedom."""
    second, third = multiplier(2, family), multiplier(3, family)
    tails = 1 - 2 / math.pi * math.atan(second), 1 - third / math.sqrt(2 + third**2)
    assert all(0.99 <= each * family / 0.005 <= 1 + 1e-6 for each in tails)


def test_more_comparisons_widen_the_interval():
    assert multiplier(10, 1) < multiplier(10, 6) < multiplier(10, 30)


@pytest.mark.parametrize("family", [1, 30, 5000])
def test_every_round_narrows_it(family):
    widths = [multiplier(rounds, family) / math.sqrt(rounds) for rounds in range(2, 200)]
    assert widths == sorted(widths, reverse=True)


@pytest.mark.parametrize(
    ("low", "high", "excludes"),
    [(1, 2, True), (-2, -1, True), (-1, 1, False), (0, 1, False), (-1, 0, False)],
)
def test_an_interval_that_touches_zero_includes_it(low, high, excludes):
    assert Interval(low, high).excludes_zero is excludes

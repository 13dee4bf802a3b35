import math

import pytest

from twinbench.stats.interval import Interval, find_interval, multiplier, rounds_for_first_interval


@pytest.mark.parametrize(("rounds", "k"), [(4, 12.0517), (5, 5.8252), (8, 4.1389), (20, 3.5152)])
def test_the_multiplier_of_one_comparison(rounds, k):
    assert multiplier(rounds, 1) == pytest.approx(k, abs=5e-5)


@pytest.mark.parametrize("rounds", [0, 1, 2, 3])
def test_there_is_no_interval_before_round_four(rounds):
    assert find_interval([0.1] * rounds, 1, 0.001) is None


@pytest.mark.parametrize(("family", "rounds"), [(1, 4), (6, 5), (30, 6), (168, 7), (1012, 8)])
def test_one_comparison_more_than_the_limit_costs_a_round(family, rounds):
    assert rounds_for_first_interval(family) == rounds
    assert rounds_for_first_interval(family + 1) == rounds + 1


def test_the_worked_example():
    logs = find_interval([0.112, 0.087, 0.101, 0.095, 0.120, 0.079], 1, 0.001)
    assert [round(100 * math.expm1(bound), 2) for bound in logs] == [7.13, 13.79]


def test_more_comparisons_widen_the_interval():
    assert multiplier(10, 1) < multiplier(10, 6) < multiplier(10, 30)


def test_identical_rounds_are_given_the_least_spread():
    half_width = 12.0517 * 0.01 / 2
    expected = (0.5 - half_width, 0.5 + half_width)
    assert find_interval([0.5] * 4, 1, 0.01) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("low", "high", "excludes"),
    [(1, 2, True), (-2, -1, True), (-1, 1, False), (0, 1, False), (-1, 0, False)],
)
def test_an_interval_that_touches_zero_includes_it(low, high, excludes):
    assert Interval(low, high).excludes_zero is excludes

import math

import pytest

from twinbench.stats.delta import Delta, find_delta
from twinbench.stats.judge import Judgement, Rules, judge, judge_interaction

RULES = Rules(family=1, margin=0.03)


def rounds_of(ratios):
    return [find_delta([100] * 4, [100 * math.exp(ratio)] * 4) for ratio in ratios]


def around(change, spread=0.001, count=8):
    """With 8 rounds, the half-width is 1.56 times `spread`."""
    return rounds_of(math.log1p(change) + spread * (-1) ** number for number in range(count))


def numbered(deltas):
    return dict(enumerate(deltas, 1))


def test_the_worked_example():
    found = judge(rounds_of([0.112, 0.087, 0.101, 0.095, 0.120, 0.079]), RULES)
    assert [round(100 * x, 2) for x in (found.change, *found.interval)] == [10.41, 7.13, 13.79]
    assert (found.rounds, found.verdict) == (6, "worse")


@pytest.mark.parametrize(
    ("change", "better", "verdict"),
    [
        (0.1, "lower", "worse"),
        (-0.1, "lower", "better"),
        (0.1, "higher", "better"),
        (-0.1, "higher", "worse"),
    ],
)
def test_the_metric_decides_the_verdict_and_keeps_its_own_sign(change, better, verdict):
    found = judge(around(change), Rules(1, 0.03, better))
    assert (found.change, found.verdict) == (pytest.approx(change), verdict)


def test_inside_the_margin_is_same_even_when_zero_is_excluded():
    found = judge(around(0.02), RULES)
    assert found.interval.excludes_zero
    assert found.verdict == "same"
    assert judge(around(0.02), Rules(1, margin=0.01)).verdict == "worse"


def test_an_interval_across_the_margin_that_excludes_zero_is_worse():
    assert judge(around(0.025, spread=0.01), RULES).verdict == "worse"


def test_a_wide_interval_around_zero_is_undecided_and_not_same():
    assert judge(around(0, spread=0.05), RULES).verdict == "undecided"


def test_three_rounds_give_a_change_and_no_verdict():
    found = judge(around(1, spread=0, count=3), RULES)
    assert (found.change, found.interval, found.verdict) == (pytest.approx(1), None, "undecided")


def test_a_coarse_metric_cannot_show_sameness_by_repeating_itself():
    assert judge(around(0, spread=0), RULES).verdict == "same"
    assert judge(around(0, spread=0), Rules(1, 0.03, resolution=0.05)).verdict == "undecided"


@pytest.mark.parametrize(
    ("change", "spread", "verdict", "settled"),
    [
        (0, 0.001, "same", True),
        (0.05, 0.015, "worse", True),  # within the margin
        (0.1, 0.03, "worse", False),
        (1, 0.06, "worse", True),  # within a quarter of the effect
        (1, 0.1, "worse", False),
        (0.015, 0.015, "undecided", False),  # narrow, but across both zero and the margin
    ],
)
def test_stopping_takes_a_verdict_and_a_narrow_interval(change, spread, verdict, settled):
    found = judge(around(change, spread), RULES)
    assert (found.verdict, found.settled) == (verdict, settled)


def test_void_rounds_are_not_counted():
    assert judge([Delta(4, 4), *around(0.1)], RULES) == judge(around(0.1), RULES)
    assert judge([Delta(4, 4)] * 8, RULES) == judge([], RULES) == Judgement(rounds=0)


@pytest.mark.parametrize("change", [0, -0.2])
@pytest.mark.parametrize("failures", [(0, 1), (3, 0), (2, 20)])
def test_failures_on_one_arm_withhold_same_and_better(change, failures):
    found = judge([*around(change), Delta(*failures)], RULES)
    assert (found.verdict, found.settled) == ("undecided", False)
    assert f"{failures[0]} in the control, {failures[1]} in the other" in found.withheld
    assert found.interval == judge(around(change), RULES).interval


def test_failures_do_not_withhold_worse():
    assert judge([*around(0.2), Delta(0, 20)], RULES).verdict == "worse"


@pytest.mark.parametrize("failures", [(1, 1), (3, 5), (20, 28)])
def test_failures_that_chance_could_have_shared_out_withhold_nothing(failures):
    assert judge([*around(0), Delta(*failures)], RULES).verdict == "same"


@pytest.mark.parametrize(
    ("change", "limited", "verdict"),
    [(0, 4, "undecided"), (0, 3, "same"), (0.2, 8, "worse"), (-0.2, 8, "better")],
)
def test_a_bottleneck_in_half_the_rounds_withholds_only_same(change, limited, verdict):
    deltas = [each._replace(limited=n < limited) for n, each in enumerate(around(change))]
    found = judge(deltas, RULES)
    assert found.verdict == verdict
    assert ("driver or the link" in (found.withheld or "")) == (verdict == "undecided")


def test_stalls_that_an_arm_has_in_every_round_are_reported():
    found = judge([find_delta([10] * 4, [10, 10, 10, 30])] * 6, RULES)
    assert (found.change, found.untrimmed_change) == (0, pytest.approx(0.5))


def test_one_stall_is_not_another_story():
    assert (
        judge([*around(0), find_delta([10] * 4, [10, 10, 10, 90])], RULES).untrimmed_change is None
    )


def test_a_zero_in_any_round_turns_the_metric_to_absolute_values():
    found = judge([find_delta([0], [2]), *[find_delta([1], [3])] * 5], RULES)
    assert (found.rounds, found.change, found.difference) == (6, None, 2)
    assert found.difference_interval.low < 2 < found.difference_interval.high
    assert found.verdict == "undecided"


def test_wild_early_rounds_give_a_finite_interval():
    found = judge(rounds_of([300, -300, 300, -300]), RULES)
    assert found.interval.low == -1
    assert math.isfinite(100 * found.interval.high)


@pytest.mark.parametrize(
    ("second", "verdict"),
    [
        (around(0.32), "differs"),
        (around(-0.2), "differs"),
        (around(0.1), "same"),
        (around(0.1, spread=0.1), "undecided"),
    ],
)
def test_an_interaction_differs_in_either_direction(second, verdict):
    assert judge_interaction(numbered(around(0.1)), numbered(second), RULES).verdict == verdict


def test_an_interaction_cancels_what_its_comparisons_share_in_a_round():
    first, second = numbered(around(0.1, spread=0.2)), numbered(around(0.32, spread=0.2))
    first[1] = Delta(4, 4)
    del second[4]
    found = judge_interaction(first, second, RULES)
    assert (found.rounds, found.change, found.verdict) == (6, pytest.approx(0.2), "differs")


def test_an_interaction_with_no_shared_round_has_no_change():
    assert judge_interaction({1: around(0)[0]}, {2: around(0)[0]}, RULES) == Judgement(rounds=0)


def test_failures_in_either_comparison_withhold_an_interactions_same():
    clean, failing = numbered(around(0.1)), numbered([*around(0.1), Delta(0, 4)])
    for pair in ((clean, failing), (failing, clean)):
        found = judge_interaction(*pair, RULES)
        assert (found.verdict, found.settled) == ("undecided", False)
        assert "one arm" in found.withheld

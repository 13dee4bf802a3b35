import math

import pytest

from tests.support.deltas import around, delta_of, marked, numbered, rounds_of, trials_of
from twinbench.stats.judge import Judgement, Rules, judge, judge_interaction

RULES = Rules(family=1, margin=0.03)
VOID = delta_of([None] * 4, [None] * 4)


def test_the_worked_example():
    found = judge(rounds_of([0.112, 0.087, 0.101, 0.095, 0.120, 0.079]), RULES)
    assert [round(100 * x, 2) for x in (found.change, *found.interval)] == [10.42, 6.77, 14.19]
    assert (found.rounds, found.verdict) == (6, "worse")


def test_the_arms_figures_give_the_change_however_much_the_host_drifts():
    levels = [(100, 150), (1000, 1000), (300, 330), (50, 100)]
    found = judge([delta_of(trials_of(a), trials_of(b)) for a, b in levels], RULES)
    assert (found.control, found.arm) == pytest.approx((362.5, 395))
    assert found.change == pytest.approx(395 / 362.5 - 1)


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
    assert (found.change, found.verdict) == (pytest.approx(change, abs=1e-5), verdict)
    assert (found.loss.low > 0) == (verdict == "worse")


def test_inside_the_margin_is_same_even_when_zero_is_excluded():
    found = judge(around(0.02), RULES)
    assert found.interval.excludes_zero
    assert found.verdict == "same"
    assert judge(around(0.02), Rules(1, margin=0.01)).verdict == "worse"


def test_an_interval_across_the_margin_that_excludes_zero_is_worse():
    assert judge(around(0.025, spread=0.01), RULES).verdict == "worse"


def test_a_wide_interval_around_zero_is_undecided_and_not_same():
    assert judge(around(0, spread=0.05), RULES).verdict == "undecided"


@pytest.mark.parametrize(
    ("change", "count", "verdict"),
    [(19, 1, "undecided"), (19, 2, "worse"), (0.3, 3, "worse"), (-0.3, 3, "better")],
)
def test_a_large_change_has_its_verdict_at_round_two_or_three(change, count, verdict):
    assert judge(around(change, spread=0.01, count=count), RULES).verdict == verdict


@pytest.mark.parametrize("change", [0, 0.02, 0.033])
def test_three_rounds_give_a_small_change_no_interval(change):
    found = judge(around(change, spread=0, count=3), RULES)
    assert (found.change, found.interval) == (pytest.approx(change), None)
    assert (found.verdict, found.decide(0.05)) == ("undecided", "not-decided")


def test_identical_rounds_are_given_the_least_spread():
    found = judge(around(0, spread=0, count=4), Rules(1, 0.03, resolution=0.01))
    assert math.log1p(found.interval.high) == pytest.approx(9.49 * 0.01 / 2, rel=0.001)


@pytest.mark.parametrize(
    ("change", "spread", "verdict", "settled"),
    [
        (0, 0.001, "same", True),
        (0.07, 0.025, "worse", True),  # no wider than the margin
        (0.1, 0.04, "worse", False),
        (1, 0.15, "worse", True),  # within a quarter of the effect
        (1, 0.2, "worse", False),
        (0.015, 0.02, "undecided", False),  # narrow, but across both zero and the margin
        (0.035, 0.01, "worse", False),  # and it may yet prove to be within the margin
    ],
)
def test_stopping_takes_a_verdict_and_a_narrow_interval(change, spread, verdict, settled):
    found = judge(around(change, spread), RULES)
    assert (found.verdict, found.settled) == (verdict, settled)


def test_a_twentyfold_change_is_settled_at_round_three_on_a_noisy_host_too():
    assert [judge(around(19, spread=0.15, count=n), RULES).settled for n in (2, 3)] == [False, True]


def test_a_cost_within_the_limit_takes_fourteen_rounds_too():
    rules = Rules(1, 0.03, limit=0.1)
    assert [judge(around(0.06, count=n), rules).settled for n in (3, 14)] == [False, True]


def test_no_cost_takes_fourteen_rounds_to_settle_and_a_cost_does_not():
    assert [judge(around(0, count=n), RULES).settled for n in (6, 13, 14)] == [False, False, True]
    assert judge(around(0.1, count=6), RULES).settled


@pytest.mark.parametrize(
    ("limit", "settled", "decision"),
    [(0.04, True, "no-go"), (0.06, False, "not-decided"), (0.1, True, "go")],
)
@pytest.mark.parametrize(("change", "better"), [(0.07, "lower"), (-0.07, "higher")])
def test_a_point_is_open_while_its_interval_holds_the_limit(
    change, better, limit, settled, decision
):
    found = judge(around(change, spread=0.02), Rules(1, 0.03, better, limit=limit))
    assert (found.verdict, found.settled, found.decide(limit)) == ("worse", settled, decision)


def test_void_rounds_are_not_counted():
    assert judge([VOID, *around(0.1)], RULES) == judge(around(0.1), RULES)
    assert judge([VOID] * 8, RULES) == judge([], RULES) == Judgement(rounds=0)


def test_a_zero_in_any_round_turns_the_metric_to_absolute_values():
    found = judge([delta_of([0], [2]), *[delta_of([1], [3])] * 5], RULES)
    assert (found.rounds, found.change, found.difference) == (6, None, pytest.approx(2))
    assert found.difference_interval.low < 2 < found.difference_interval.high
    assert (found.verdict, found.decide(0.05)) == ("worse", "no-go")


def test_wild_early_rounds_give_a_finite_interval():
    found = judge(rounds_of([200, -200, -200, -200]), RULES)
    assert found.interval.low == -1
    assert math.isfinite(100 * found.interval.high)


def test_rounds_that_follow_one_another_give_a_wider_interval_than_the_same_rounds_shuffled():
    ramp = [0.002 * (number - 7) for number in range(14)]
    mixed = [ramp[at] for at in (0, 13, 2, 11, 4, 9, 6, 7, 5, 10, 3, 12, 1, 8)]
    assert judge(rounds_of(mixed), RULES).verdict == "same"
    widths = [judge(rounds_of(each), RULES).interval.half_width for each in (ramp, mixed)]
    assert widths[0] > 2.5 * widths[1]


def test_one_slow_boot_in_fourteen_leaves_room_for_one_in_three():
    found = judge([*around(0, count=13), *around(0.25, count=1)], RULES)
    assert (found.verdict, found.groups.upper) == ("undecided", 1)
    assert found.interval.high > 0.25 / 3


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
    first[1] = VOID
    del second[4]
    found = judge_interaction(first, second, RULES)
    assert (found.rounds, found.change, found.verdict) == (12, pytest.approx(0.2), "differs")


def test_an_interaction_with_no_shared_round_has_no_change():
    assert judge_interaction({1: around(0)[0]}, {2: around(0)[0]}, RULES) == Judgement(rounds=0)


def test_failures_in_either_comparison_withhold_an_interactions_same():
    clean = numbered(around(0.1))
    failing = numbered([*around(0.1), delta_of(trials_of(100), [None] * 4)])
    for pair in ((clean, failing), (failing, clean)):
        found = judge_interaction(*pair, RULES)
        assert found.verdict == "undecided"
        assert "one arm" in found.withheld


def test_a_comparison_that_a_bottleneck_clips_is_not_said_to_differ_from_another():
    clipped = numbered(marked(each, arm={"limited": True}) for each in around(0))
    assert judge_interaction(clipped, numbered(around(0.3)), RULES).verdict == "undecided"

"""Intervals that reassure, and must not be believed."""

import pytest

from tests.support.deltas import around, delta_of, marked, trials_of
from twinbench.stats.judge import Rules, judge
from twinbench.stats.power import foresee_rounds

RULES = Rules(family=1, margin=0.03)


def with_failures(deltas, control, arm):
    """Spread over rounds of 24 trials each."""

    def share(count, at):
        return {"trials": 24, "failures": len(range(at, count, len(deltas)))}

    return [marked(each, share(control, at), share(arm, at)) for at, each in enumerate(deltas)]


@pytest.mark.parametrize("change", [0, -0.2])
@pytest.mark.parametrize("failures", [(0, 6), (6, 0), (0, 5), (2, 20)])
def test_failures_on_one_arm_withhold_same_and_better(change, failures):
    found = judge(with_failures(around(change), *failures), RULES)
    assert found.verdict == "undecided"
    assert f"{failures[0]} in the control, {failures[1]} in the other" in found.withheld
    assert found.interval == judge(around(change), RULES).interval
    assert found.decide(0.05) == ("no-go" if failures[1] else "not-decided")


def test_failures_do_not_withhold_worse():
    assert judge(with_failures(around(0.2), 0, 20), RULES).verdict == "worse"


@pytest.mark.parametrize("failures", [(0, 1), (1, 0), (1, 1), (3, 5), (20, 28)])
def test_failures_that_chance_could_have_shared_out_withhold_nothing(failures):
    found = judge(with_failures(around(0, count=20), *failures), RULES)
    assert (found.verdict, found.decide(0.05)) == ("same", "go")


def test_a_failure_in_the_control_does_not_excuse_an_arm_that_loses_half_its_rounds():
    lost = [delta_of(trials_of(100), [None])] * 7
    found = judge([*with_failures(around(0, count=7), 1, 0), *lost], RULES)
    assert (found.verdict, found.decide(0.05)) == ("undecided", "no-go")


def test_more_failures_than_the_margin_withhold_same_though_chance_could_give_them():
    few = [marked(each, arm={"failures": 1}) for each in around(0, count=7)]
    found = judge([marked(around(0)[0], {"failures": 1}), *few], RULES)
    assert (found.verdict, found.decide(0.05)) == ("undecided", "not-decided")


def test_one_crash_of_the_control_does_not_excuse_seven_of_the_arm():
    first, *rest = around(0)
    assert judge([marked(first, {"crashes": 1}, {"crashes": 7}), *rest], RULES).withheld


def test_an_arm_that_never_gave_a_value_is_no_go():
    found = judge([delta_of(trials_of(100), [None] * 4)] * 2, RULES)
    assert (found.rounds, found.decide(0.05)) == (0, "no-go")


def test_a_crash_of_one_arm_withholds_same():
    first, *rest = around(0)
    assert (
        "crashes fall on one arm"
        in judge([marked(first, arm={"crashes": 1}), *rest], RULES).withheld
    )
    assert judge([marked(first, {"crashes": 1}, {"crashes": 1}), *rest], RULES).verdict == "same"


@pytest.mark.parametrize(("lacking", "verdict"), [(1, "same"), (6, "undecided")])
def test_an_arm_that_lacks_many_rounds_is_not_the_same(lacking, verdict):
    found = judge(
        [*around(0, count=12 - lacking), *[delta_of(trials_of(100), [])] * lacking], RULES
    )
    assert found.verdict == verdict
    assert found.withheld == ("the arm lacks 6 of 12 rounds" if lacking == 6 else None)


@pytest.mark.parametrize("side", ["control", "arm"])
@pytest.mark.parametrize(
    ("change", "limited", "verdict", "decision"),
    [
        (0, 7, "undecided", "not-decided"),
        (0, 6, "same", "go"),
        (0.04, 14, "worse", "not-decided"),
        (0.2, 14, "worse", "no-go"),
    ],
)
def test_a_bottleneck_in_either_arm_makes_the_change_a_bound(
    side, change, limited, verdict, decision
):
    deltas = [marked(x, **{side: {"limited": n < limited}}) for n, x in enumerate(around(change))]
    found = judge(deltas, RULES)
    assert (found.verdict, found.bound, found.decide(0.05)) == (verdict, limited > 6, decision)


@pytest.mark.parametrize(("side", "decision"), [("control", "not-decided"), ("arm", "go")])
def test_a_gain_over_a_control_that_was_held_back_is_no_go_ahead(side, decision):
    found = judge([marked(each, **{side: {"limited": True}}) for each in around(-0.2)], RULES)
    assert (found.verdict, found.decide(0.05)) == ("better", decision)


def test_a_step_that_is_fine_enough_for_the_margin_may_still_be_too_coarse_for_the_limit():
    readings = [0.41, 0.41, 0.41, 0.42]
    rules = Rules(1, 0.03, limit=0.01)
    found = judge([delta_of(readings, readings)] * 14, rules)
    assert (found.verdict, found.settled, found.decide(0.01)) == ("same", False, "not-decided")
    assert foresee_rounds(found, rules, assumed=0.01) is None


@pytest.mark.parametrize(
    ("readings", "verdict"),
    [
        ([0.1, 0.1, 0.1, 0.11], "undecided"),
        ([100] * 4, "undecided"),
        ([3 / 64] * 4, "undecided"),
        ([1.001, 1.001, 1.001, 1.002], "same"),
        ([0.004, 0.004, 0.004, 0.008], "undecided"),
        ([1523, 1523, 1523, 1523], "same"),
        ([1523, 1523, 1523, 9000], "same"),
    ],
)
def test_a_timer_that_is_coarser_than_the_margin_cannot_show_sameness(readings, verdict):
    assert judge([delta_of(readings, readings)] * 14, RULES).verdict == verdict


def test_a_coarse_timer_still_shows_a_change_of_several_steps_and_not_one_of_a_single_step():
    control = [0.1, 0.1, 0.1, 0.11]
    found = [
        judge([delta_of(control, [x + by for x in control])] * 14, RULES) for by in (0.05, 0.01)
    ]
    assert [each.verdict for each in found] == ["worse", "undecided"]


def test_a_metric_that_is_declared_coarse_cannot_show_sameness():
    assert judge(around(0, count=400), Rules(1, 0.03, resolution=0.05)).verdict == "undecided"

import pytest

from twinbench.stats.delta import Readings, find_delta
from twinbench.stats.disturbance import find_stand_ins, without_disturbance

STALLED = [10, 11, 20, 9, 10, 10]


@pytest.mark.parametrize(
    ("waits", "set_aside"),
    [
        ([0, 0, 0.5, 0, 0, 0], [2]),
        ([0, 0, 0, 0, 0, 0], []),
        ([0, 0, 0.1, 0, 0, 0], []),  # too short to explain it
        ([0.5] * 6, []),  # no more than usual
        ([0, 0, 0, 0.5, 0, 0], []),  # that trial was not slow
    ],
)
def test_only_a_wait_that_explains_a_slow_trial_sets_it_aside(waits, set_aside):
    assert list(find_stand_ins(STALLED, waits)) == set_aside


def test_an_invalid_trial_is_neither_set_aside_nor_a_stand_in():
    assert find_stand_ins([None, 10, 20, 10, None], [0.5, 0, 0.5, 0, 0]) == {2: 1}


@pytest.mark.parametrize("theirs", [10.4, 17])
def test_lesser_waits_of_the_control_do_not_excuse_an_arms_stalls(theirs):
    control = Readings([10, 10, theirs, 10, 10, 10], stand_ins={2: 0})
    delta = find_delta(control, Readings(STALLED, stand_ins={2: 0}))
    assert without_disturbance(dict.fromkeys(range(6), delta))[0].arm.mean == 70 / 6


@pytest.mark.parametrize(("other", "mean"), [("control", 10), ("arm", 70 / 6)])
def test_waits_that_fall_on_one_arm_alone_are_its_own_cost(other, mean):
    calm, hit = Readings([10] * 6), Readings(STALLED, stand_ins={2: 0})
    second = find_delta(hit, calm) if other == "control" else find_delta(calm, hit)
    assert without_disturbance({1: find_delta(calm, hit), 2: second})[1].arm.mean == mean

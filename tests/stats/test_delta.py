import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.deltas import delta_of

VALUES = st.floats(min_value=1e-9, max_value=1e12)


def test_a_stall_is_part_of_the_mean():
    delta = delta_of([10] * 4, [10, 10, 50, 10])
    assert (delta.means, delta.change) == ((10, 20), 1)


def test_the_change_is_that_of_the_arms_means_and_not_the_mean_of_the_pairs_changes():
    assert delta_of([1, 99], [2, 99]).change == pytest.approx(0.01)


def test_an_invalid_trial_takes_its_partner_with_it():
    delta = delta_of([None, 10, 10, 999], [1, 11, 11, None])
    assert delta.means == (10, 11)
    assert (delta.control.failures, delta.arm.failures) == (1, 1)


@pytest.mark.parametrize(
    ("control", "arm", "void"),
    [
        ([1, 1, 1, 1], [1, 1, None, None], False),
        ([1, 1, 1, 1], [1, None, None, None], True),
        ([None, None, 1, 1], [1, 1, None, 1], True),
        ([1, 1, 1, 1], [1], True),
        ([], [], True),
    ],
)
def test_a_round_with_under_half_its_pairs_is_void(control, arm, void):
    delta = delta_of(control, arm)
    assert delta.void is void
    assert (delta.change is None) is void
    assert delta.arm.failures == arm.count(None)


def test_values_that_include_zero_give_means_and_no_ratio():
    delta = delta_of([0, 0], [2, 4])
    assert (delta.void, delta.means, delta.change) == (False, (0, 3), None)


@given(st.lists(st.tuples(VALUES, VALUES), min_size=1, max_size=24))
def test_neither_the_choice_of_control_nor_the_unit_changes_the_size(pairs):
    control, arm = zip(*pairs, strict=True)
    means = delta_of(control, arm).means
    assert delta_of(arm, control).means == means[::-1]
    scaled = delta_of([1000 * each for each in control], [1000 * each for each in arm]).means
    assert scaled[1] / scaled[0] == pytest.approx(means[1] / means[0])


def test_arms_that_were_not_up_together_keep_all_their_valid_trials():
    delta = delta_of([10, 10, 10, 30], [None, 6, 12, 12, 50], paired=False)
    assert (delta.arm.failures, delta.means) == (1, (15, 20))
    assert delta_of([10] * 4, [12, None, None, None], paired=False).void

import pytest

from twinbench.stats.calibration import (
    Course,
    Look,
    allowed_alarms,
    find_usual_change,
    judge_calibration,
    order_runs,
)
from twinbench.stats.interval import Interval
from twinbench.stats.judge import Judgement


@pytest.mark.parametrize(("runs", "allowed"), [(1, 0), (5, 1), (20, 2), (40, 4), (100, 8)])
def test_the_allowance_follows_the_count(runs, allowed):
    assert allowed_alarms(runs) == allowed


def test_an_alarm_counts_even_if_later_rounds_take_it_back():
    intervals = [None, Interval(0.01, 0.05), Interval(-0.01, 0.03)]
    looks = (Look(at, 0, Judgement(at, 0, each), None) for at, each in enumerate(intervals, 1))
    course = Course(0, tuple(looks))
    assert (course.misses, course.covers_at_end, course.covers_throughout) == ([2], True, False)


@pytest.mark.parametrize(
    ("alarms", "clean", "over", "outcome"),
    [
        (2, 18, True, "passed"),
        (3, 0, False, "failed"),
        (2, 17, True, "incomplete"),
        (0, 19, False, "incomplete"),
    ],
)
def test_a_run_without_all_its_rounds_counts_against_a_pass(alarms, clean, over, outcome):
    assert judge_calibration(20, alarms, clean, over) == outcome


def test_the_usual_method_takes_drift_for_a_difference():
    drifting = [100, 100, 110, 110]
    assert find_usual_change(drifting, drifting) == pytest.approx(0.1)
    assert find_usual_change([None, 100], [100, 100]) is None


def test_a_planted_run_follows_every_two_aa_runs():
    assert order_runs(20, 5) == [0, 0, 0.1, 0, 0, 0.3] * 5
    assert order_runs(2, 0) == [0, 0]

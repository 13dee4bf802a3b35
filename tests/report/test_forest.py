import pytest

from twinbench.report.charts.forest import fit_axis, fit_changes
from twinbench.report.charts.outliers import find_reach
from twinbench.stats.interval import Interval

SMALL = [(0.02, Interval(0.01, 0.03)), (0.06, Interval(0.04, 0.08))]
HUGE = 40.0, Interval(35, 45)


@pytest.mark.parametrize(
    ("sizes", "reach"),
    [
        ([], 0.1),
        ([40], 40),
        ([0.01, 0.4], 0.4),
        ([0.01, 0.2, 40], 0.2),
        ([0.01, 0.1, 0.3, 1, 3, 9], 9),  # a sweep
        ([0.01, 20, 30, 40], 40),  # most are huge
        ([0.2] * 6 + [30, 4000], 0.2),
    ],
)
def test_only_a_few_changes_that_dwarf_all_others_are_out_of_reach(sizes, reach):
    assert find_reach(sizes, 0.1) == reach


def test_a_huge_change_leaves_the_axis_to_the_others():
    assert fit_axis([*SMALL, HUGE], 0.03) == fit_axis(SMALL, 0.03)


@pytest.mark.parametrize("estimate", [HUGE, (40.0, None)])
def test_a_change_beyond_the_axis_is_an_arrow_and_has_no_mark(estimate):
    axis = fit_axis([*SMALL, estimate], 0.03)
    assert axis.bar(estimate, "").in_letters(axis, 21).replace(" ", "") == "|>"


def test_a_curve_keeps_all_its_points():
    assert fit_changes([*SMALL, HUGE], 0.03).high > 45

from hypothesis import given
from hypothesis import strategies as st

from twinbench.stats.interval import Interval
from twinbench_tui.charts.interval_bar import ChangeAxis

changes = st.floats(min_value=-1, max_value=1e300)
margins = st.floats(min_value=0.0001, max_value=0.99)
widths = st.integers(min_value=-5, max_value=61)


def draw(change, interval, better="lower"):
    return ChangeAxis(half=8, margin=0.03, reach=1.0).bar(change, interval, "", better).plain


def test_an_interval_inside_the_margin_stays_between_its_marks():
    assert draw(0.005, Interval(-0.01, 0.01)) == "      ┊━╋●┊      "


def test_an_interval_that_leaves_the_axis_ends_in_arrows():
    assert draw(0.01, Interval(-0.9, 5)) == "◀━━━━━┿━╋●┿━━━━━▶"


def test_worse_lies_to_the_right_for_a_throughput_too():
    assert draw(-0.2, Interval(-0.3, -0.1), "higher") == draw(0.2, Interval(0.1, 0.3))


def test_a_change_without_an_interval_is_a_hollow_dot():
    assert draw(1.0, None) == "      ┊ │ ┊     ○"


@given(st.lists(changes, min_size=3, max_size=3).map(sorted), margins, widths)
def test_a_bar_covers_zero_or_passes_the_margin_only_if_its_interval_does(values, margin, width):
    low, change, high = values
    axis = ChangeAxis.fitting([change], margin, width)
    first, last = axis.cell(low), axis.cell(high)
    assert axis.bar(change, Interval(low, high), "", "lower").cell_length == axis.width
    assert axis.scale().cell_length == axis.width
    assert (first <= axis.half <= last) == (low <= 0 <= high)
    assert (last > axis.cell(margin)) == (high > margin)
    assert (first < axis.cell(-margin)) == (low < -margin)


def test_one_huge_change_leaves_the_axis_to_the_others_and_is_an_arrow():
    axis = ChangeAxis.fitting([0.01, 0.08, 40], 0.03, 17)
    assert axis == ChangeAxis.fitting([0.01, 0.08], 0.03, 17)
    assert axis.bar(40, Interval(35, 45), "", "lower").plain == "      ┊ │ ┊     ▶"
    assert axis.bar(40, None, "", "higher").plain == "◀     ┊ │ ┊      "

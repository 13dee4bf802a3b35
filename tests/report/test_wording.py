import pytest

from tests.support.plans import CROSSED
from tests.support.runs import make_spec
from twinbench.analysis.rows import name_row
from twinbench.model.status import Activity, Budget, Status
from twinbench.report.wording import describe_activity
from twinbench.stats.figures import format_change, format_interval, format_value
from twinbench.stats.interval import Interval


@pytest.mark.parametrize(
    ("change", "text"),
    [
        (None, "-"),
        (0.1041, "+10.4%"),
        (-0.03, "-3.0%"),
        (-0.0006, "-0.1%"),
        (-0.0004, "+0.0%"),
        (-0.0, "+0.0%"),
        (0.0004, "+0.0%"),
        (0.9999, "+100%"),
        (12.34, "+1,234%"),
        (1e300, ">+1e6%"),
    ],
)
def test_a_change_is_signed_and_never_minus_zero(change, text):
    assert format_change(change) == text


def test_an_interval_is_two_changes():
    assert format_interval(Interval(-0.0001, 0.1379)) == "+0.0% to +13.8%"
    assert format_interval(None) == "no interval yet"


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (None, "ns", "-"),
        (0, "ms", "0 ms"),
        (1500, "ns", "1.50 us"),
        (2, "", "2.00"),
        (20, "ns", "20.0 ns"),
        (200, "ns", "200 ns"),
        (9.996, "ns", "10.0 ns"),
        (999.7, "ns", "1.00 us"),
        (0.001, "s", "1.00 ms"),
        (-0.25, "ms", "-250 us"),
        (0.5, "ns", "0.500 ns"),
        (7265, "s", "7,265 s"),
        (999.7, "MB/s", "1,000 MB/s"),
        (123456.7, "queries/s", "123,457 queries/s"),
        (0.00002, "%", "2.00e-05 %"),
    ],
)
def test_a_value_keeps_three_figures_in_the_unit_that_suits_it(value, unit, text):
    assert format_value(value, unit) == text


def test_a_row_names_its_arms_only_where_the_plan_has_others(start):
    pair, crossed = start().result(), start(CROSSED).result()
    assert name_row(pair.spec, pair.rows[0]) == "syscall"
    compared = crossed.rows[0].comparison
    expected = f"syscall ({compared.arm} vs {compared.control})"
    assert name_row(crossed.spec, crossed.rows[0]) == expected


@pytest.mark.parametrize(
    ("state", "exact", "done", "text"),
    [
        ("running", False, 2, "Round 3 of at most 8: measuring syscall, arm on"),
        ("running", True, 8, "Round 8 of 8: measuring syscall, arm on"),
        ("paused", False, 2, "Paused"),
    ],
)
def test_progress_in_words(tmp_path, state, exact, done, text):
    activity = Activity(phase="measuring", point=0, detail="arm on")
    status = Status(state=state, budget=Budget(rounds=8, exact=exact), activity=activity)
    assert describe_activity(make_spec("run", tmp_path)[0], status, done) == text

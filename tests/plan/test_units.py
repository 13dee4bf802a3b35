import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinbench.errors import InputError
from twinbench.plan.units import (
    format_duration,
    format_size,
    parse_duration,
    parse_percent,
    parse_size,
)


@pytest.mark.parametrize(
    "written", ["2G", "2 GiB", "2gb", "2Gi", "2048M", " 2.0 G ", "2\u00a0GiB", 2**31, "2147483648"]
)
def test_every_spelling_of_a_size_is_binary(written):
    assert parse_size(written) == 2 * 1024**3


@pytest.mark.parametrize(
    ("written", "seconds"),
    [("250ms", 0.25), ("2 H", 7200), ("1h30m", 5400), ("1 min 5 s", 65), (90, 90), (1e-5, 1e-5)],
)
def test_durations_are_seconds(written, seconds):
    assert parse_duration(written) == seconds


@pytest.mark.parametrize(("written", "fraction"), [("3 %", 0.03), (3, 0.03), ("0.5%", 0.005)])
def test_percentages_are_fractions(written, fraction):
    assert parse_percent(written) == fraction


@pytest.mark.parametrize(
    ("parse", "written", "told"),
    [
        (parse_size, "2 GiBs", "nearest valid choice is 'GiB'"),
        (parse_size, "1,5G", "decimals or thousands"),
        (parse_size, "1.5", "whole number of bytes"),
        (parse_size, "1G512M", "not a size"),
        (parse_size, "-1G", "negative"),
        (parse_size, True, "not a size"),
        (parse_size, "9" * 30, "not a size"),
        (parse_duration, "2 huors", "nearest valid choice is 'hours'"),
        (parse_duration, "1h30", "not a duration"),
        (parse_duration, float("inf"), "not a duration"),
        (parse_duration, "", "not a duration"),
        (parse_percent, 0.03, 'Write "3%" or "0.03%"'),
        (parse_percent, "3 pct", "unknown unit"),
    ],
)
def test_an_unclear_quantity_is_refused_with_the_cause(parse, written, told):
    with pytest.raises(InputError) as caught:
        parse(written)
    assert told in f"{caught.value.message} {caught.value.hint}"


def test_sizes_are_shown_in_their_largest_unit():
    shown = [format_size(size) for size in (0, 512, 768 * 1024**2, 1536 * 1024**2)]
    assert shown == ["0 B", "512 B", "768 MiB", "1.5 GiB"]


def test_durations_are_shown_without_spilling_into_the_next_unit():
    shown = [
        format_duration(seconds) for seconds in (0, 0.25, 0.9999, 4.5, 59.7, 200, 3599.9, 7500)
    ]
    assert shown == ["0 s", "250 ms", "1 s", "4.5 s", "1 min", "3 min 20 s", "1 h", "2 h 5 min"]


@settings(derandomize=True, deadline=None)
@given(st.floats(0.001, 1e6))
def test_a_shown_duration_reads_back(seconds):
    assert parse_duration(format_duration(seconds)) == pytest.approx(seconds, rel=0.06)


@settings(derandomize=True, deadline=None)
@given(st.text("0123456789., -%kMGihms") | st.text() | st.floats() | st.integers())
def test_any_value_is_a_quantity_or_an_input_error(written):
    for parse in (parse_size, parse_duration, parse_percent):
        with contextlib.suppress(InputError):
            assert 0 <= parse(written) < float("inf")

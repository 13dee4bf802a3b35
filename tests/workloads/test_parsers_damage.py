"""Whatever a guest prints, a parser gives finite numbers or a problem that is safe to show."""

import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.tool_outputs import GOOD
from twinbench.text import printable
from twinbench.workloads.parsers import pairs
from twinbench.workloads.parsers.registry import TOOLS

SEEDED = settings(derandomize=True, deadline=None, max_examples=150)
ODD_VALUES = ("0", "-1", "1e999", "1e-320", "NaN", "9" * 400, "null", "true", '"\\u001b"', "[]")


def assert_sound(tool, text):
    parsed = TOOLS[tool](text)
    assert all(0 <= each.value < math.inf for each in parsed.metrics.values())
    assert parsed.problem or "throughput" in parsed.metrics
    assert printable(parsed.problem or "") == (parsed.problem or "")


@pytest.mark.parametrize("tool", GOOD)
@SEEDED
@given(data=st.data())
def test_no_parser_raises_on_spliced_output(tool, data):
    text = GOOD[tool]
    start = data.draw(st.integers(0, len(text)))
    end = start + data.draw(st.integers(0, 60))
    damaged = text[:start] + data.draw(st.text()) + text[end:]
    for parse in TOOLS.values():
        parse(damaged)
    assert_sound(tool, damaged)


@pytest.mark.parametrize("tool", GOOD)
def test_any_number_may_be_replaced_by_an_odd_value(tool):
    text = GOOD[tool]
    for number in re.finditer(r"(?<= )[0-9.]+", text):
        for value in ODD_VALUES:
            assert_sound(tool, text[: number.start()] + value + text[number.end() :])


@pytest.mark.parametrize("tool", [*GOOD, "dnsperf"])
@pytest.mark.parametrize(
    "text",
    ["", '{"a":' * 50_000, '{"end": 3}', '{"a": ' + "1" * 9000 + "}", "{\n" * 50_000, " " * 10**6],
    ids=["empty", "deep", "wrong type", "long number", "braces", "spaces"],
)
def test_degenerate_output_is_a_problem(tool, text):
    assert TOOLS[tool](text).problem


@SEEDED
@given(
    st.dictionaries(st.text("abc_1", min_size=1, max_size=5), st.floats(allow_nan=False)),
    st.text(st.characters(exclude_characters="=")),
)
def test_pairs_are_read_exactly_amid_any_other_text(values, other):
    lines = (f"{other}\n{name}={value!r}\n" for name, value in values.items())
    parsed = pairs.parse("".join(lines))
    assert {name: each.value for name, each in parsed.metrics.items()} == values

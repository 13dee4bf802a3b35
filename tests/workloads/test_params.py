import pytest

from twinbench.plan.schema import Mistake
from twinbench.workloads.params import Param


def param(kind):
    return Param(kind=kind, default=1, choices=(1, "tls") if kind == "choice" else ())


@pytest.mark.parametrize(
    ("kind", "written", "seen"),
    [
        ("int", "12", "12"),
        ("int", 1e6, "1000000"),
        ("number", 1e-7, "0.0000001"),
        ("size", "100 kB", "102400"),
        ("duration", "500ms", "0.5"),
        ("duration", "2m", "120"),
        ("bool", True, "1"),
        ("bool", "Off", "0"),
        ("choice", "TLS", "tls"),
        ("text", " $(date); 'é' ", " $(date); 'é' "),
    ],
)
def test_a_value_reaches_commands_in_one_form(kind, written, seen):
    assert param(kind).normalise(written) == seen


@pytest.mark.parametrize(
    ("kind", "written", "told"),
    [
        ("int", 1.5, "whole number"),
        ("int", True, "whole number"),
        ("number", float("nan"), "expected a number"),
        ("bool", "maybe", "unknown value"),
        ("choice", "tsl", "unknown value"),
        ("text", "a\x1b[2J", "printable"),
        ("text", {"a": 1}, "single value"),
    ],
)
def test_a_value_of_the_wrong_kind_is_refused(kind, written, told):
    with pytest.raises(Mistake, match=told):
        param(kind).normalise(written)

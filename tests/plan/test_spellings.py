import pytest

from twinbench.plan.document import read_toml
from twinbench.plan.reader import read_plan
from twinbench.plan.schema import Mistake, choose
from twinbench.workloads.params import Param


def test_an_accent_names_the_same_arm_however_it_was_saved():
    text = 'compare = [["a", "cafe\u0301"]]\nworkloads = ["syscall"]\n[arms.a]\n[arms."caf\xe9"]'
    assert read_plan(text, "plan").comparisons[0].arm == "caf\xe9"


def test_a_choice_may_be_typed_in_wide_letters():
    assert choose("\uff4b\uff56\uff4d", ["qemu", "kvm"]) == "kvm"


def test_a_bare_decimal_is_taken_for_text_only_if_it_loses_no_digit():
    text, number = Param(kind="text", default=""), Param(kind="number", default=0)
    values = read_toml("whole = 1.5\npadded = 1.10", "plan")
    assert (text.normalise(values["whole"]), number.normalise(values["padded"])) == ("1.5", "1.1")
    with pytest.raises(Mistake, match="loses digits"):
        text.normalise(values["padded"])

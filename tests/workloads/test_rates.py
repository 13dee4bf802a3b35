import pytest

from twinbench.plan.schema import Mistake
from twinbench.workloads.params import Param

RATE = Param(kind="rate", default=0)


@pytest.mark.parametrize(("written", "seen"), [(0, "0"), (2e4, "20000"), (" 80.5 %", "80.5%")])
def test_a_rate_is_a_whole_number_or_a_share(written, seen):
    assert RATE.normalise(written) == seen


@pytest.mark.parametrize("written", [-5, "-5%", "0%", "1001%", 0.8, "fast"])
def test_other_rates_are_refused(written):
    with pytest.raises(Mistake):
        RATE.normalise(written)

"""The matrix of the bind plan."""

from pathlib import Path

import pytest

import twinbench
from twinbench.plan.reader import read_plan
from twinbench.workloads.definition import SCALES
from twinbench.workloads.expansion import expand

PLANS = Path(twinbench.__file__).parent / "plans"
PLAN = read_plan((PLANS / "bind.toml").read_text(), "bind")


def values(scale, variable):
    points = expand(PLAN, PLANS, scale).points
    return [point.env[variable] for point in points if variable in point.env]


def test_isolation_is_priced_at_a_random_key_and_at_two_optional_fixed_ones():
    assert len(PLAN.arms) == 6
    assert [arm.name for arm in PLAN.arms if not arm.optional] == ["off/random", "on/random"]
    assert len({arm.hash_key for arm in PLAN.arms if arm.optional} - {None}) == 2
    assert (len(PLAN.comparisons), len(PLAN.interactions)) == (5, 3)


def test_one_fixed_key_is_compared_with_the_other_with_and_without_isolation():
    pairs = {(pair.control, pair.arm) for pair in PLAN.comparisons}
    assert {("off/key-a", "off/key-b"), ("on/key-a", "on/key-b")} <= pairs
    servers = [x for x in expand(PLAN, PLANS, "smoke").points if x.workload != "bind-compile"]
    assert all("core_imbalance" in (x.name for x in point.definition.metrics) for point in servers)


@pytest.mark.parametrize(("scale", "steps"), [("smoke", 3), ("standard", 5), ("full", 36)])
def test_the_ramp_rises_past_saturation(scale, steps):
    shares = [float(rate.removesuffix("%")) for rate in values(scale, "TB_RATE") if "%" in rate]
    assert len(shares) == steps
    assert shares == sorted(shares)
    assert shares[0] < 50 < 100 < shares[-1]


def test_only_the_full_scale_compiles_everything():
    assert [values(scale, "TB_FILES") for scale in SCALES] == [["1"], ["16"], ["0"]]


@pytest.mark.parametrize("scale", SCALES)
def test_every_scale_has_every_workload(scale):
    points = expand(PLAN, PLANS, scale).points
    assert {point.workload for point in points} == {"bind", "bind-ramp", "bind-compile"}

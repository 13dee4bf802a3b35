"""The matrices of the varnish plan, and of the capacity plan that shares its cache."""

from pathlib import Path

import pytest

import twinbench
from twinbench.plan.reader import read_plan
from twinbench.workloads.definition import SCALES
from twinbench.workloads.expansion import expand

PLANS = Path(twinbench.__file__).parent / "plans"


def load(name, scale):
    plan = read_plan((PLANS / f"{name}.toml").read_text(), name)
    return plan, expand(plan, PLANS, scale).points


@pytest.mark.parametrize("scale", SCALES)
def test_varnish_runs_both_sizes_plain_and_encrypted_at_nine_hits_to_a_miss(scale):
    plan, points = load("varnish", scale)
    assert [arm.cmdline for arm in plan.arms] == ["pti=off", "pti=on"]
    assert [(point.env["TB_OBJECT_SIZE"], point.env["TB_TLS"]) for point in points] == [
        (size, tls) for size in ("102400", "1024") for tls in "01"
    ]
    assert {point.env["TB_HIT_PERCENT"] for point in points} == {"90"}
    assert [point.base for point in points] == [None, 0, None, 2]


def test_the_full_scale_has_the_hundred_trials_of_the_study():
    _, points = load("varnish", "full")
    assert {point.sizing.trials for point in points} == {100}


@pytest.mark.parametrize("scale", SCALES)
def test_capacity_covers_a_cache_a_name_server_and_both_kinds_of_transaction(scale):
    plan, points = load("capacity", scale)
    assert [arm.cmdline for arm in plan.arms] == ["mitigations=off", ""]
    assert {point.workload for point in points} == {"varnish", "bind", "postgres"}
    assert [point.env["TB_MODE"] for point in points if point.workload == "postgres"] == [
        "read-only",
        "read-write",
    ]
    assert {point.definition.primary.name for point in points} == {"throughput"}

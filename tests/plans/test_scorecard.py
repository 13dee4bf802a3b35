"""The matrix of the scorecard plan."""

from pathlib import Path

import pytest

import twinbench
from twinbench.plan.reader import read_plan
from twinbench.workloads.definition import SCALES
from twinbench.workloads.expansion import expand

PLANS = Path(twinbench.__file__).parent / "plans"
PLAN = read_plan((PLANS / "scorecard.toml").read_text(), "scorecard")
AREAS = {
    "compute": {"gzip", "7zip", "linux-compile"},
    "kernel": {"system-index"},
    "memory": {"memory-bandwidth"},
    "network": {"tcp-throughput", "udp-jitter", "network-latency"},
    "storage": {"fio"},
}


def settings(scale, workload, *variables):
    points = expand(PLAN, PLANS, scale).points
    return {tuple(map(each.env.get, variables)) for each in points if each.workload == workload}


def test_the_patched_kernel_is_set_against_no_mitigations_and_checked():
    assert [arm.cmdline for arm in PLAN.arms] == ["mitigations=off", "mitigations=auto"]
    assert PLAN.checker


@pytest.mark.parametrize("scale", SCALES)
def test_every_scale_covers_every_area(scale):
    points = expand(PLAN, PLANS, scale).points
    assert {(point.definition.area, point.workload) for point in points} == {
        (area, workload) for area, workloads in AREAS.items() for workload in workloads
    }


@pytest.mark.parametrize("scale", ["standard", "full"])
def test_each_network_workload_runs_with_and_without_the_bridge(scale):
    for workload in AREAS["network"]:
        assert settings(scale, workload, "TB_BRIDGE") == {("none",), ("ovs",)}


@pytest.mark.parametrize(("scale", "blocks"), [("standard", 4096), ("full", 16384)])
def test_storage_is_written_and_read_at_one_size_and_twice_that(scale, blocks):
    assert settings(scale, "fio", "TB_ACCESS", "TB_BLOCKS") == {
        (access, str(count)) for access in ("write", "read") for count in (blocks, 2 * blocks)
    }


@pytest.mark.parametrize(("scale", "files"), [("smoke", "1"), ("standard", "12"), ("full", "all")])
def test_only_the_full_scale_builds_a_whole_kernel(scale, files):
    assert settings(scale, "linux-compile", "TB_FILES") == {(files,)}


def test_the_switch_plan_asks_whether_the_mitigations_cost_depends_on_the_switch():
    plan = read_plan((PLANS / "scorecard-switch.toml").read_text(), "scorecard-switch")
    assert {(arm.cmdline, arm.switch) for arm in plan.arms} == {
        (f"mitigations={state}", switch)
        for state in ("off", "auto")
        for switch in ("bridge", "ovs")
    }
    assert len(plan.interactions) == 1
    assert {point.env["TB_BRIDGE"] for point in expand(plan, PLANS, "full").points} == {"none"}

"""The plans that cross the patch with another axis, on log workloads."""

import pytest

from tests.support.hosts import MadeUpBackend, emulating_host, xen_host
from tests.support.observations import guest
from twinbench.plan.scales import at_scale
from twinbench.planning.fitting import fit_arms
from twinbench.service.plans import open_plan
from twinbench.verify.arms import verify_pair
from twinbench.verify.refusals import find_refusals
from twinbench.workloads.expansion import expand


def fitted(name, host, scale="smoke"):
    file = open_plan(name)
    points = expand(file.plan, file.folder, scale).points
    return fit_arms(at_scale(file.plan, scale), points, MadeUpBackend(host), host)[0].plan


@pytest.mark.parametrize(
    ("name", "crossed"),
    [
        ("log-virtualization", [("virt", "hvm-on", "pv-on"), ("virt", "hvm-on", "metal-on")]),
        ("log-kernels", [("kernel", "on/linux-6.1", f"on/{x}") for x in ("linux-6.12", "newest")]),
        ("log-pcid", [("cpu", "on/pcid", "on/no-pcid")]),
    ],
)
def test_the_patchs_cost_is_set_against_itself_along_the_axis(name, crossed):
    file = open_plan(name)
    assert [(x.across, x.first.arm, x.second.arm) for x in file.plan.interactions] == crossed
    assert find_refusals(file.plan) == []
    smoke = expand(file.plan, file.folder, "smoke").points
    assert [point.workload for point in smoke] == ["log-search", "log-csv-lookup"]


def test_off_the_appliance_metal_is_left_out_and_pv_is_still_set_against_hvm():
    plan = fitted("log-virtualization", emulating_host())
    assert [arm.name for arm in plan.arms] == ["hvm-off", "hvm-on", "pv-off", "pv-on"]
    assert [each.second.arm for each in plan.interactions] == ["pv-on"]


def test_a_xen_host_keeps_the_comparison_that_it_can_make():
    plan = fitted("log-virtualization", xen_host())
    assert [pair.arm for pair in plan.comparisons] == ["hvm-on"]


def test_a_cpu_without_pcid_cannot_report_that_pcid_does_not_matter():
    plan = open_plan("log-pcid").plan

    def boot(name):
        arm = plan.arm(name)
        sysfs = {"meltdown": "Vulnerable"} if arm.cmdline == "pti=off" else {}
        return guest(arm.cmdline, sysfs=sysfs, asked={"cpu": arm.cpu})

    found = [
        x for pair in plan.comparisons for x in verify_pair(*boot(pair.control), *boot(pair.arm))
    ]
    assert "Neither guest has pcid." in [problem.reason for problem in found]

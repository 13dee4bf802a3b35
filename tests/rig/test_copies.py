"""Copies, the host's CPU time and receive-hash keys, under real KVM and real Xen."""

import pytest

from tests.guests.results import assert_all_measured, by_arm
from tests.rig.machine import boot_rig
from tests.support.pinging import PING

pytestmark = [
    pytest.mark.guests,
    pytest.mark.slow,
    pytest.mark.timeout(5400),
]

COMPUTE = """
[[workloads]]
name = "compute"
trials = 2
warmup = 0
"""
COPIES = f"""
arms.one = {{copies = 1, memory = "256M", virt = "VIRT"}}
arms.two = {{copies = 2, memory = "256M", virt = "VIRT"}}
{COMPUTE}"""
KEYS = f"""
arms.a = {{hash_key = "{"6d5a" * 20}", vcpus = 2, memory = "256M"}}
arms.b = {{hash_key = "{"1234" * 20}", vcpus = 2, memory = "256M"}}
{PING}"""


@pytest.mark.parametrize(("hypervisor", "virt"), [("kvm", "kvm"), ("xen", "xen-pv")])
def test_two_copies_on_one_cpu_do_no_more_than_one_and_cost_the_host_as_much(
    tmp_path, hypervisor, virt
):
    with boot_rig(tmp_path, hypervisor) as rig:
        result = rig.wait_for_result(rig.start_run(COPIES.replace("VIRT", virt)))

    assert result["error"] is None
    assert_all_measured(result)
    assert by_arm(result, "copies") == {"one": 1, "two": 2}
    ratios = {x["metric"]: x["arm_value"] / x["control_value"] for x in result["results"]}
    assert 0.5 < ratios["time"] < 1.8 and 0.5 < ratios["host_cpu_per_op"] < 1.8
    assert ratios["slowest_copy"] >= 2 * ratios["time"] * 0.999


def test_each_guest_gets_its_own_hash_key(tmp_path):
    with boot_rig(tmp_path, "kvm", ("-smp", "2")) as rig:
        result = rig.wait_for_result(rig.start_run(KEYS))

    assert result["error"] is None
    assert_all_measured(result)
    checked = by_arm(result, "checked")
    assert "hash_key=6d5a6d5a..." in checked["a"] and "hash_key=12341234..." in checked["b"]

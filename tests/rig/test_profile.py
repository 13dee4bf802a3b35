"""A profile on real KVM, which counts the guests' exits."""

import pytest

from tests.rig.machine import boot_rig

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(3600)]

PLAN = """
arms.off = {cmdline = "pti=off", memory = "256M"}
arms.on = {cmdline = "pti=on", memory = "256M"}
workloads = [{name = "syscall", trials = 2, warmup = 0}]
"""


def test_each_arm_s_exits_are_counted(tmp_path):
    with boot_rig(tmp_path, "kvm") as rig:
        run = rig.start_run(PLAN)
        rig.wait_for_end_of("twinbench[.]execution")
        rig.shell(f"python3 -m twinbench explain {run} --all --rounds 1 --detach")
        [why] = rig.wait_for_result(run)["why"]
    [exits] = [each for each in why["counters"] if each["name"] == "vm_exits"]
    assert exits["control_value"] > 0 and exits["arm_value"] > 0

"""Real KVM, on an emulated CPU that offers SVM."""

import pytest

from tests.guests.results import assert_all_measured, by_arm
from tests.rig.machine import boot_rig

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(3600)]

PLAN = """
arms.off = {cmdline = "pti=off", memory = "512M"}
arms.on = {cmdline = "pti=on", memory = "512M"}
[[workloads]]
name = "ping"
run = 'busybox ping -c 1 -w 30 "$TB_ARM_ADDRESS"'
on = "driver"
trials = 4
"""
# Guests are pinned once they have booted.
PINNED_GUEST = """
until
    cat /run/libvirt/qemu/tb-*.xml > /tmp/guest.xml && grep -q vcpupin /tmp/guest.xml
do
    pgrep -f 'twinbench[.]execution' > /dev/null || break
    sleep 10
done 2> /dev/null
grep -e '<domain ' -e '<cpu ' -e vcpupin /tmp/guest.xml
cat /proc/[0-9]*/task/*/comm 2> /dev/null | grep vhost
ip -o link show type bridge
ip -o address show | grep -v ': lo ' || true
"""


def test_kvm_guests_get_the_hosts_cpu_pins_and_an_isolated_bridge(tmp_path):
    with boot_rig(tmp_path, "kvm") as rig:
        run = rig.start_run(PLAN)
        seen = rig.shell(PINNED_GUEST)
        result = rig.wait_for_result(run)
        bridges_left = rig.shell("ip -o link show type bridge")

    assert result["error"] is None
    assert_all_measured(result)
    assert by_arm(result, "virt") == {"off": "kvm", "on": "kvm"}
    assert (result["emulated"], result["nested"], result["host"]["link"]) == (False, True, "bridge")
    for expected in ("type='kvm'", "host-passthrough", "vcpupin", "vhost-", ": tb"):
        assert expected in seen, seen
    assert " inet " not in seen
    assert bridges_left == ""

"""Real KVM, on an emulated CPU that offers SVM."""

import pytest

from tests.guests.results import assert_all_measured, by_arm
from tests.rig.machine import boot_rig
from tests.support.pinging import PING

pytestmark = [pytest.mark.guests, pytest.mark.one_core, pytest.mark.timeout(3600)]

PLAN = f"""
arms.off = {{cmdline = "pti=off", memory = "256M"}}
arms.on = {{cmdline = "pti=on", memory = "256M", hugepages = true}}
{PING}"""
WHILE_UP = """
until
    cat /run/libvirt/qemu/tb-*.xml > /tmp/guest.xml && [ $(grep -c '<domain ' /tmp/guest.xml) = 3 ]
do
    pgrep -f 'twinbench[.]execution' > /dev/null || break
    sleep 5
done 2> /dev/null
grep -e '<domain ' -e '<cpu ' -e vcpupin -e nosharepages /tmp/guest.xml
cat /proc/[0-9]*/task/*/comm 2> /dev/null | grep vhost
ip -o link show type bridge
ip -o address show | grep -v ': lo ' || true
"""


def test_kvm_guests_get_the_hosts_cpu_huge_pages_and_an_isolated_bridge(tmp_path):
    with boot_rig(tmp_path, "kvm") as rig:
        rig.shell("echo 128 > /proc/sys/vm/nr_hugepages")
        run = rig.start_run(PLAN)
        seen = rig.shell(WHILE_UP)
        result = rig.wait_for_result(run)
        alarms = rig.shell("awk '/fasteoi +virtio/ {print $2}' /proc/interrupts")
        bridges_left = rig.shell("ip -o link show type bridge")

    assert result["error"] is None
    assert_all_measured(result)
    assert by_arm(result, "virt") == {"off": "kvm", "on": "kvm"}
    assert (result["emulated"], result["nested"], result["host"]["link"]) == (False, True, "bridge")
    for expected in ("type='kvm'", "host-passthrough", "nosharepages", "vhost-", ": tb"):
        assert expected in seen, seen
    assert "hugepages=2M" in by_arm(result, "checked")["on"]
    assert " inet " not in seen
    assert bridges_left == ""
    assert int(alarms) > 10, "without its alarm clock, the rig sometimes sleeps for good"

"""Real KVM on an emulated host with two NUMA nodes, sibling threads and isolated CPUs."""

import re

import pytest

from tests.guests.results import assert_all_measured, by_arm
from tests.rig.machine import boot_rig
from tests.support.pinging import PING

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(3600)]

HARDWARE = (
    *("-smp", "12,sockets=2,cores=3,threads=2"),
    *("-object", "memory-backend-ram,id=m0,size=3G", "-numa", "node,cpus=0-5,memdev=m0"),
    *("-object", "memory-backend-ram,id=m1,size=3G", "-numa", "node,cpus=6-11,memdev=m1"),
)
# One vCPU each: under this much emulation, a guest with several can hang as it boots.
PLAN = f"""
arms.a = {{vcpus = 1, memory = "256M"}}
arms.b = {{vcpus = 1, memory = "256M", hugepages = true, devices = "emulated"}}
{PING}"""
# What the host's kernel says of each QEMU, once the driver is pinned. Isolated arms always are.
PLACES = """
until cat /run/libvirt/qemu/tb-*.xml | grep -q "vcpu='0' cpuset='10'"; do
    pgrep -f 'twinbench[.]execution' > /dev/null || break
    sleep 5
done 2> /dev/null
for qemu in $(pgrep qemu-system); do
    for thread in /proc/$qemu/task/*; do
        echo "$(cat $thread/comm) on $(grep Cpus_allowed_list $thread/status | cut -f2)"
    done 2> /dev/null
    grep bind: /proc/$qemu/numa_maps
done
"""


def test_guests_their_memory_and_qemus_threads_are_where_the_map_says(tmp_path):
    with boot_rig(tmp_path, "kvm", HARDWARE, "isolcpus=6-7", threads="multi") as rig:
        rig.shell("python3 /mnt/hold_kvm.py > /dev/null")
        rig.shell("echo 128 | tee /sys/devices/system/node/node1/hugepages/*-2048kB/nr_hugepages")
        run = rig.start_run(PLAN)
        seen = rig.shell(PLACES)
        result = rig.wait_for_result(run)

    assert_all_measured(result)
    placement = result["host"]["placement"]
    assert [placement[x] for x in ("arms", "driver", "emulator")] == [[6], [10], [8, 9]]
    assert set(re.findall(r"(?m)^CPU (\d)/KVM on (.+)", seen)) == {
        ("0", "6"),
        ("0", "10"),
    }
    assert set(re.findall(r"(?m)^(?:qemu-system|vhost)\S* on (.+)", seen)) == {"8-9"}
    assert "N0=" not in seen and "N1=128 kernelpagesize_kB=2048" in seen
    assert {"hugepages=2M", "devices=emulated"} <= set(by_arm(result, "checked")["b"])

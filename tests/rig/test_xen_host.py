"""libvirt's real Xen driver, in a dom0."""

import pytest

from tests.guests.results import assert_all_measured, by_arm
from tests.rig.machine import boot_rig

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(3600)]

LEFT = "/usr/lib/xen-*/bin/xl list; ls /var/lib/libvirt/images/twinbench /sys/class/net; losetup"
TYPES = "pv", "pvh", "hvm"
# Whether each storage disk bypasses dom0's page cache, once all the domains are there.
DISKS = """
until [ $(xenstore-list /local/domain | wc -l) = 5 ]; do
    pgrep -f 'twinbench[.]execution' > /dev/null || break
    sleep 20
done
losetup --noheadings --output DIO
"""


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with boot_rig(tmp_path_factory.mktemp("xen"), "xen") as rig:
        yield rig


def leftovers(rig):
    return [word for word in rig.shell(LEFT).split() if word.startswith(("tb", "/dev/loop"))]


def test_all_three_types_run_side_by_side_with_the_driver(rig):
    run = rig.start_run(
        """
        arms.pv = {virt = "xen-pv", memory = "512M"}
        arms.pvh = {virt = "xen-pvh", memory = "512M"}
        arms.hvm = {virt = "xen-hvm", memory = "512M"}
        [[workloads]]
        name = "ping"
        run = 'busybox ping -c 1 -w 30 "$TB_ARM_ADDRESS"'
        on = "driver"
        disk = "16M"
        trials = 2
        warmup = 0
        """
    )
    seen = rig.shell(DISKS)
    result = rig.wait_for_result(run)

    assert not result["error"], rig.shell("tail /var/log/libvirt/libxl/*.log /var/log/xen/*; true")
    assert_all_measured(result)
    assert result["host"]["uri"] == "xen:///system"
    assert result["nested"]  # this Xen's hardware is not real
    assert by_arm(result, "virt") == {x: f"xen-{x}" for x in TYPES}
    assert seen.split() == ["1"] * 3
    assert "XPTI" in result["host"]["xen"]["log"]
    assert leftovers(rig) == []


def test_guests_of_a_killed_runner_are_removed_without_auto_destroy(rig):
    run = rig.start_run(
        'arms = {a.virt = "xen-pv", b.virt = "xen-pv"}\nworkloads = ["syscall"]',
    )
    rig.shell("until [ $(xenstore-list /local/domain | wc -l) = 3 ]; do sleep 5; done", 600)
    rig.shell("pkill -KILL -f 'twinbench[.]execution'")
    rig.wait_for_end_of("libvirt[.]sweep")

    assert leftovers(rig) == []
    assert rig.report(run)["state"] == "interrupted"

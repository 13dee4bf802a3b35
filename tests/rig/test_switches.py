"""A Linux bridge against Open vSwitch, in the real kernel of an emulated KVM host."""

import pytest

from tests.guests.results import assert_all_measured, by_arm
from tests.rig.machine import boot_rig

pytestmark = [
    pytest.mark.guests,
    pytest.mark.slow,
    pytest.mark.timeout(5400),
]

PLAN = """
arms.bridge = {switch = "bridge", memory = "512M"}
arms.ovs = {switch = "ovs", memory = "512M"}
workloads = [{name = "bind", in_flight = 2, trials = 2, warmup = 0}]
"""
# libvirt gives ovs-vsctl 5 s, which is little on this host.
START = """
echo 'ovs_timeout = 120' >> /etc/libvirt/libvirtd.conf
modprobe openvswitch
/usr/share/openvswitch/scripts/ovs-ctl --system-id=random --no-record-hostname --no-monitor \
    --no-mlockall start < /dev/null > /tmp/ovs.log 2>&1 || { cat /tmp/ovs.log; exit 1; }
ovs-vsctl add-br theirs
"""
# The last sight of both taps on the bridge, and of the packets that the kernel has switched.
WHILE_UP = """
while pgrep -f 'twinbench[.]execution' > /dev/null; do
    ovs-dpctl show > /tmp/now
    if [ "$(grep -cE 'port [0-9]+: tb[0-9a-f]{8}[ad]$' /tmp/now)" = 2 ]; then
        for bridge in $(ovs-vsctl list-br); do ip -o address show dev "$bridge"; done >> /tmp/now
        mv /tmp/now /tmp/seen
    fi
    sleep 10
done 2> /dev/null
cat /tmp/seen 2> /dev/null || true
"""
HITS = "ovs-dpctl show | sed -n 's/.*lookups: hit:\\([0-9]*\\).*/\\1/p'"


def test_bind_is_measured_through_each_switch_and_only_the_hosts_own_bridge_is_left(tmp_path):
    with boot_rig(tmp_path, "kvm") as rig:
        rig.shell(START)
        run = rig.start_run(PLAN)
        seen = rig.shell(WHILE_UP, timeout=4000)
        result = rig.wait_for_result(run)
        hits = int(rig.shell(HITS))
        bridges, devices = rig.shell("ovs-vsctl list-br"), rig.shell("ip -o link show")

    assert result["error"] is None
    assert_all_measured(result)
    assert list(by_arm(result, "virt").items()) == [("bridge", "kvm"), ("ovs", "kvm")]
    assert result["host"]["link"] == "bridge"
    assert "system@ovs-system" in seen and " inet" not in seen, seen
    assert hits > 0
    assert bridges.split() == ["theirs"]
    assert ": tb" not in devices, devices

"""Bridges in a real Open vSwitch. Its datapath is the one in user space, which needs no module."""

import os
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.private_ovs import open_private_ovs
from twinbench.errors import HostError
from twinbench.machines.libvirt import links, ovs, ovs_bridges, resources, switch_check
from twinbench.machines.libvirt.links import switch_link
from twinbench.machines.libvirt.ovs_bridges import create_bridge, find_bridges, remove_bridge
from twinbench.machines.libvirt.resources import claim_prefix, find_left_bridges, find_resources
from twinbench.machines.libvirt.sweep import sweep
from twinbench.machines.libvirt.switch_check import check_switch

NO_VOLUMES = SimpleNamespace(names=list)
BRIDGE = "tb0123456789"
DEAD = f"tb-run-{resources.this_machine()}0000-"
# Broadcasts from the first tap, and prints the others at which that arrives.
BROADCAST = """
import fcntl, os, select, struct, sys, time
taps = {os.open("/dev/net/tun", os.O_RDWR): name for name in sys.argv[1:]}
for tap, name in taps.items():
    fcntl.ioctl(tap, 0x400454CA, struct.pack("16sH", name.encode(), 0x1002))
frame, reached = bytes.fromhex("ffffffffffff 525400740002 88b5") + b"x" * 50, set()
first, *others = taps
for _ in range(20):
    os.write(first, frame)
    time.sleep(0.05)
    while ready := select.select(others, [], [], 0)[0]:
        reached |= {taps[tap] for tap in ready if os.read(tap, 2000) == frame}
print(*reached)
"""


@pytest.fixture
def switch(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # short enough for a socket's path
        monkeypatch.setenv("OVS_RUNDIR", folder)
        monkeypatch.setattr(ovs_bridges, "DATAPATH", "netdev")
        with open_private_ovs(Path(folder)) as private:
            monkeypatch.setattr(switch_check, "DEVICES", private.devices)
            yield private


@pytest.fixture
def link(switch):
    with switch_link(None, f"{DEAD}0.0", 0, "ovs") as made:
        switch.plug(made.arm)
        switch.plug(made.driver)
        yield made


def test_a_frame_reaches_the_links_other_end_and_no_other_link(switch, link):
    with switch_link(None, f"{DEAD}1.0", 1, "ovs") as other:
        switch.plug(other.driver)
        taps = link.arm.tap, link.driver.tap, other.driver.tap
        assert switch.run(sys.executable, "-c", BROADCAST, *taps).split() == [link.driver.tap]


def test_the_host_has_no_address_on_the_bridge_and_its_port_is_down(switch, link):
    assert switch.run("ip", "-o", "address", "show", "dev", link.arm.bridge) == ""
    assert "state DOWN" in switch.run("ip", "-o", "link", "show", "dev", link.arm.bridge)


def test_a_link_takes_its_bridge_and_its_ports_away(switch):
    with switch_link(None, f"{DEAD}0.0", 0, "ovs") as link:
        switch.plug(link.arm)
        assert switch.vsctl("list-br") == link.arm.bridge
    assert ovs.list_rows("Interface", "name") == []
    assert not (switch.devices / link.arm.bridge).exists()


def test_a_bridge_without_a_datapath_ends_the_run_and_is_removed(switch, monkeypatch):
    monkeypatch.setattr(ovs_bridges, "DATAPATH", "absent")
    with pytest.raises(HostError) as raised, switch_link(None, f"{DEAD}0.0", 0, "ovs"):
        pass
    assert "modprobe" in raised.value.hint and not raised.value.may_pass
    assert switch.vsctl("list-br") == ""


def test_a_bridge_that_only_has_our_name_is_never_touched(switch, test_driver, monkeypatch):
    switch.vsctl("add-br", BRIDGE, "--", "set", "Bridge", BRIDGE, "datapath_type=netdev")
    monkeypatch.setattr(links, "_name_bridge", lambda: BRIDGE)
    with pytest.raises(HostError, match="exists"), switch_link(None, f"{DEAD}0.0", 0, "ovs"):
        pass
    sweep(test_driver, NO_VOLUMES, "tb")
    assert (switch.vsctl("list-br"), find_bridges()) == (BRIDGE, {})


def test_after_a_power_cut_a_bridge_is_noticed_and_swept_and_a_live_runs_is_not(
    switch, test_driver
):
    create_bridge(BRIDGE, f"{DEAD}0.0")
    switch.kill()
    assert find_left_bridges() == ()
    switch.start()
    with claim_prefix("other") as live, switch_link(None, f"{live}0.0", 0, "ovs") as link:
        assert find_left_bridges() == (f"{DEAD}0.0",)
        found = {(x.kind, x.run, x.claim) for x in find_resources(test_driver, NO_VOLUMES)}
        assert found == {("bridge", "run", None), ("bridge", "other", "live")}
        sweep(test_driver, NO_VOLUMES, DEAD)
        assert switch.vsctl("list-br") == link.arm.bridge


def test_this_hosts_bridges_are_not_taken_for_another_hosts(switch, test_driver, monkeypatch):
    create_bridge(BRIDGE, f"{DEAD}0.0")
    monkeypatch.setattr(test_driver, "getURI", lambda: "qemu+ssh://far/system")
    assert find_resources(test_driver, NO_VOLUMES) == []


def test_without_ovs_vswitchd_a_boot_fails_and_the_bridge_is_still_removed(switch, link):
    switch.kill("ovs-vswitchd")
    with pytest.raises(HostError, match="has stopped"):
        check_switch(link.arm, False)
    remove_bridge(f"{DEAD}0.0")
    assert switch.vsctl("list-br") == ""


@pytest.mark.parametrize(
    ("commands", "flaw"),
    [
        (["ovs-vsctl del-port {tap}"], "is no port"),
        (["ip link delete {tap}"], "is no port"),
        (["ip tuntap add out mode tap", "ovs-vsctl add-port {bridge} out"], "also leads to out"),
        (["ip link set {bridge} up"], "could reach the host"),
    ],
)
def test_a_link_passes_its_check_until_it_is_changed(switch, link, commands, flaw):
    check_switch(link.arm, False)
    check_switch(link.driver, False)
    for command in commands:
        switch.run(*command.format(tap=link.arm.tap, bridge=link.arm.bridge).split())
    with pytest.raises(HostError, match=flaw):
        check_switch(link.arm, False)


def test_a_card_that_xen_emulates_needs_its_second_tap_on_the_bridge(switch, link):
    with pytest.raises(HostError, match="-emu is no port"):
        check_switch(link.arm, True)
    switch.plug(SimpleNamespace(tap=f"{link.arm.tap}-emu", bridge=link.arm.bridge))
    check_switch(link.arm, True)
    check_switch(link.driver, False)


def test_a_tap_must_be_a_port_of_its_linux_bridge_too(switch, test_driver):
    with switch_link(test_driver, f"{DEAD}0.0", 0, "bridge") as link:
        switch.run("ip", "link", "add", link.arm.bridge, "type", "bridge")
        switch.add_tap(link.arm.tap)
        with pytest.raises(HostError, match="no port of the Linux bridge"):
            check_switch(link.arm, False)
        switch.run("ip", "link", "set", link.arm.tap, "master", link.arm.bridge)
        check_switch(link.arm, False)


def test_the_survey_names_what_is_missing(switch, monkeypatch):
    assert ovs.why_no_ovs() is None
    for daemon in ("ovs-vswitchd", "ovsdb-server"):
        switch.kill(daemon)
        cause, step = ovs.why_no_ovs()
        assert f"{daemon} is not running" in cause and "systemctl start" in step
    monkeypatch.setattr(ovs, "find_program", lambda _: None)
    assert "has no Open vSwitch" in ovs.why_no_ovs()[0]


def test_an_ordinary_user_is_told_of_the_socket(switch, monkeypatch):
    monkeypatch.setattr(ovs, "find_program", str)
    switch.folder.chmod(0o755)
    os.seteuid(65534)
    try:
        cause, step = ovs.why_no_ovs()
    finally:
        os.seteuid(0)
    assert f"{switch.folder}/db.sock" in cause and "as root" in step


def test_the_appliance_runs_the_daemons_only_while_it_has_a_bridge(
    switch, test_driver, monkeypatch
):
    switch.kill()
    actions = {"start": lambda: ovs.database_answers() or switch.start(), "stop": switch.kill}
    monkeypatch.setattr(ovs, "is_appliance", lambda: True)
    monkeypatch.setattr(ovs, "_manage", lambda verb: actions[verb]())
    assert ovs.why_no_ovs() is None and not ovs.is_switching()
    with switch_link(None, f"{DEAD}0.0", 0, "ovs"):
        with switch_link(None, f"{DEAD}1.0", 1, "ovs"):
            pass
        assert ovs.is_switching()
    assert not ovs.is_switching()
    ovs.start_on_appliance()  # by a runner that is then killed
    sweep(test_driver, NO_VOLUMES, DEAD)
    assert not ovs.is_switching()

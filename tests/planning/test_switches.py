import pytest

from tests.support.hosts import emulating_host, kvm_host, xen_host
from twinbench.errors import PlanError
from twinbench.machines.host_file import read_host, write_host
from twinbench.machines.libvirt.obstacles import find_obstacle
from twinbench.model.host import Survey
from twinbench.plan.model import Arm

NETWORKED = {"on": "driver"}
OVS, BRIDGE = {"switch": "ovs"}, {"switch": "bridge"}
STOPPED = {"why_no_ovs": ("it is not running", "Start it.")}


@pytest.mark.parametrize("host", [kvm_host, emulating_host, xen_host])
def test_one_arms_switch_puts_all_arms_on_bridges(proposed, host):
    assert proposed(OVS, NETWORKED, host=host()).host.link == "bridge"


@pytest.mark.parametrize(
    ("arm", "host", "problem"),
    [
        (OVS, kvm_host(**STOPPED), "it is not running"),
        (OVS, kvm_host(uri="qemu:///session"), "qemu:///session cannot"),
        (BRIDGE, kvm_host(uri="qemu:///session"), "qemu:///session cannot"),
        (BRIDGE, kvm_host(driver=kvm_host()), "driver is on another machine"),
        (OVS | {"virt": "metal"}, kvm_host(why_no_reboots=None), "a metal arm"),
    ],
)
def test_what_keeps_an_arm_from_its_switch_is_named_with_a_next_step(arm, host, problem):
    obstacle = find_obstacle(Arm(name="a", **arm), host, True)
    assert obstacle.key == "switch" and problem in obstacle.problem and obstacle.hint


def test_a_switch_needs_a_workload_that_crosses_it(proposed):
    with pytest.raises(PlanError, match="switch: no workload uses the network"):
        proposed(OVS, host=kvm_host())


def test_a_linux_bridge_is_not_compared_with_itself(proposed):
    with pytest.raises(PlanError, match="both get a Linux bridge"):
        proposed(BRIDGE, NETWORKED, host=kvm_host())


def test_an_optional_arm_is_left_out_by_a_saved_host_too(proposed, tmp_path):
    write_host(emulating_host(**STOPPED), tmp_path / "host.json")
    arms = {"a": {}, "b": {"cmdline": "pti=on"}, "c": OVS | {"optional": True}}
    proposal = proposed({}, NETWORKED, host=read_host(tmp_path / "host.json"), plan={"arms": arms})
    assert (len(proposal.plan.arms), proposal.host.link) == (2, "udp")
    assert any("left out: it is not running" in warning for warning in proposal.warnings)


def test_any_run_warns_of_bridges_that_a_dead_one_left(proposed):
    proposal = proposed(host=kvm_host(left_bridges=("tb-run-0123456789-0.0",)))
    assert any("twinbench clean --remove" in warning for warning in proposal.warnings)


def test_a_host_that_was_saved_without_a_word_of_open_vswitch_must_be_saved_again():
    older = Survey.model_validate(kvm_host().model_dump(exclude={"why_no_ovs"}))
    assert "doctor --save" in find_obstacle(Arm(name="a", **OVS), older, True).hint

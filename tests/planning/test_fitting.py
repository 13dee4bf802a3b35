import pytest

from tests.support.hosts import GIB, emulating_host, kvm_host, xen_host
from twinbench.errors import InputError, PlanError, RefusedError
from twinbench.machines.libvirt.fitting import disk_size

KEY = {"hash_key": "6d" * 40}
NETWORKED = {"on": "driver"}


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        (kvm_host(), ("kvm", 2, 2 * GIB, "standard", "bridge")),
        (kvm_host(2, free_memory=6 * GIB), ("kvm", 1, GIB, "standard", "bridge")),
        (kvm_host(uri="qemu:///session"), ("kvm", 2, 2 * GIB, "standard", "udp")),
        (emulating_host(), ("qemu", 1, GIB, "smoke", "udp")),
        (xen_host(), ("xen-pvh", 2, 2 * GIB, "standard", "bridge")),
    ],
)
def test_what_a_plan_leaves_open_is_settled_from_the_host(proposed, host, expected):
    proposal = proposed(host=host)
    arm = proposal.plan.arms[0]
    assert (arm.virt, arm.vcpus, arm.memory, proposal.scale, proposal.host.link) == expected


@pytest.mark.parametrize(
    ("arm", "host", "key", "problem"),
    [
        ({"virt": "metal"}, kvm_host(), "virt", "measures the host itself"),
        ({"host_cmdline": "nosmt"}, kvm_host(), "host_cmdline", "measures the host itself"),
        ({"virt": "kvm"}, emulating_host(), "virt", "cannot use KVM"),
        ({"virt": "xen-hvm"}, kvm_host(virts=("kvm", "xen-pv")), "virt", "needs nested"),
        ({"virt": "kvm"}, xen_host(), "virt", "this Xen host cannot run kvm"),
        ({"virt": "pv", "xen_cmdline": "xpti=true"}, xen_host(), "xen_cmdline", "share this host"),
        ({"cpu": "EPYC"}, xen_host(), "cpu", "can only mask"),
        ({"vcpus": 9}, kvm_host(), "vcpus", "only 8 CPUs"),
        (KEY, emulating_host(), "hash_key", "only KVM guests"),
        (KEY, kvm_host(uri="qemu:///session"), "hash_key", "only KVM guests"),
        (KEY | {"vcpus": 1}, kvm_host(), "hash_key", "one queue"),
        (KEY, kvm_host(versions={"libvirt": "8.0.0"}), "hash_key", "from 8.3 on"),
    ],
)
def test_an_arm_that_the_host_cannot_run_is_refused_at_its_key(proposed, arm, host, key, problem):
    with pytest.raises(PlanError, match=problem) as caught:
        proposed(arm, NETWORKED, host=host)
    assert (caught.value.key, bool(caught.value.hint)) == (f"arms.b.{key}", True)


def test_a_hash_key_needs_a_workload_that_uses_the_network(proposed):
    assert proposed(KEY, NETWORKED).plan.arm("b").hash_key == KEY["hash_key"]
    with pytest.raises(PlanError, match="no workload uses the network"):
        proposed(KEY)


def test_arms_that_are_left_out_for_one_reason_share_a_warning(proposed):
    arms = {"a": {}, "b": {}} | dict.fromkeys("xyz", KEY | {"optional": True})
    proposal = proposed(None, NETWORKED, host=emulating_host(), plan={"arms": arms})
    [warning] = (each for each in proposal.warnings if "left out" in each)
    assert warning.startswith("Arms x, y and z are left out: the receive-hash key")


def test_an_optional_arm_is_left_out_with_a_warning_and_its_comparison(proposed):
    arms = {"a": {}, "b": {}, "keyed": KEY | {"optional": True}}
    proposal = proposed(None, NETWORKED, host=emulating_host(), plan={"arms": arms})
    assert ([arm.name for arm in proposal.plan.arms], proposal.specify("", ()).family) == (
        ["a", "b"],
        1,
    )
    assert proposal.warnings[0].startswith("Arm keyed is left out: the receive-hash key")
    with pytest.raises(RefusedError, match="nothing left to compare"):
        proposed(arms["keyed"], NETWORKED, host=emulating_host())


def test_xen_arms_are_nested_unless_the_host_is_xen(proposed):
    arm = {"virt": "xen-pv", "xen_cmdline": "xpti=false"}
    nested, native = proposed(arm), proposed(arm, host=xen_host())
    assert (nested.host.nested, nested.image.name) == (True, "xen")
    assert (native.host.nested, native.image.name) == (False, "base")


def test_one_emulated_arm_labels_the_run(proposed):
    assert proposed({"virt": "qemu"}).host.why_emulated == "Emulation was asked for by: b."


def test_emulation_that_is_asked_for_gets_the_defaults_of_emulation(proposed):
    proposal = proposed({"virt": "qemu"}, host=kvm_host())
    assert (proposal.scale, [arm.vcpus for arm in proposal.plan.arms]) == ("smoke", [1, 1])


def test_a_workloads_least_memory_sizes_arms_and_driver_and_refuses_a_smaller_arm(proposed):
    hungry = NETWORKED | {"memory": "3G"}
    proposal = proposed(None, hungry)
    assert {arm.memory for arm in (*proposal.plan.arms, proposal.driver)} == {3 * GIB}
    with pytest.raises(PlanError, match=r"arms\.b\.memory: the workloads need at least 3 GiB"):
        proposed({"memory": "1G"}, hungry)


@pytest.mark.parametrize(("arm", "workload"), [({}, NETWORKED), ({"virt": "xen-pv"}, {})])
def test_a_driver_or_a_nested_xen_counts_against_the_hosts_memory(proposed, arm, workload):
    host = kvm_host(free_memory=3 * GIB)
    assert not proposed(host=host).host.in_turns
    assert proposed(arm, workload, host=host).host.in_turns
    with pytest.raises(RefusedError, match="the host has 2 GiB available"):
        proposed(arm, workload, host=kvm_host(free_memory=2 * GIB))


def test_the_disk_has_room_for_each_workload_once(proposed):
    swept = {"disk": "1G", "params": {"n": {"kind": "int", "default": 1}}, "n": [1, 2, 3]}
    points = proposed(None, swept, {"name": "other", "disk": "2G"}).points
    assert 3 * GIB < disk_size(points) < 3.5 * GIB
    assert disk_size(proposed().points) == 0


@pytest.mark.parametrize(
    ("arm", "workload", "plan", "image"),
    [
        ({}, {"image": "servers"}, {}, "servers"),
        ({}, {}, {"checker": True}, "servers"),
        ({"virt": "xen-pv"}, {"image": "servers"}, {}, "full"),
        ({}, {"packages": ["bind9"]}, {}, "base"),
    ],
)
def test_the_smallest_image_that_suffices_is_chosen(proposed, arm, workload, plan, image):
    assert proposed(arm, workload, plan=plan).image.name == image


def test_packages_make_one_layer_in_whatever_order_they_come(proposed):
    one = proposed(None, {"packages": ["redis", "jq"]}).image
    other = proposed(None, {"packages": "jq"}, {"name": "b", "packages": ["redis", "jq"]}).image
    assert one == other
    assert (one.name, one.added, one.base) == ("base+", ("jq", "redis"), proposed().image)


def test_an_unknown_image_is_refused_with_the_choices(proposed):
    with pytest.raises(InputError, match="server") as caught:
        proposed(None, {"image": "server"})
    assert "servers" in caught.value.hint

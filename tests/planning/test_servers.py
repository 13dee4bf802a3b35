"""Plans fitted to the kinds of host that operators have."""

import pytest

from tests.support.hosts import GIB, kvm_host
from tests.support.servers import HUGE, dom0, epyc, hybrid, isolating, xeon
from twinbench.errors import PlanError, RefusedError
from twinbench.plan.siblings import differ_in_smt

REBOOTS = {"why_no_reboots": None}
NETWORKED = {"on": "driver"}


def sizes(proposal):
    return [(arm.vcpus, arm.threads) for arm in proposal.plan.arms]


def with_pages(host, node, count):
    nodes = [x.changed(free_pages={HUGE: count * (x.number == node)}) for x in host.nodes]
    return host.changed(nodes=nodes)


@pytest.mark.parametrize("host", [xeon, epyc, hybrid])
def test_guests_get_sibling_threads_and_a_driver_with_twice_their_cores(proposed, host):
    proposal = proposed(None, NETWORKED, host=host())
    assert (sizes(proposal), proposal.driver.vcpus) == ([(4, 2), (4, 2)], 4)


@pytest.mark.parametrize(
    ("arm", "host", "expected"),
    [
        ({"vcpus": 3}, xeon(), [(4, 1), (3, 1)]),
        ({"vcpus": 8}, xeon(), [(4, 2), (8, 2)]),
        ({"threads": 1}, xeon(), [(4, 2), (4, 1)]),
        ({"threads": 1}, hybrid(), [(2, 2), (2, 1)]),
        ({"threads": 2}, kvm_host(4), [(2, 1), (2, 2)]),
        ({"virt": "xen-pv"}, xeon(), [(4, 1), (4, 1)]),
        ({"virt": "qemu"}, xeon(), [(1, 1), (1, 1)]),
        ({}, dom0(), [(4, 1), (4, 1)]),
    ],
)
def test_defaults_add_no_difference_that_the_plan_did_not_ask_for(proposed, arm, host, expected):
    assert sizes(proposed(arm, host=host)) == expected


def test_threads_that_the_other_arm_gets_anyway_are_refused(proposed):
    with pytest.raises(PlanError, match=r"arms\.b\.threads: on this host 'a' and 'b' both get 2"):
        proposed({"threads": 2}, host=xeon())


def test_words_that_the_hosts_xen_runs_with_anyway_are_no_comparison(proposed):
    with pytest.raises(PlanError, match="both get a Xen that runs that way"):
        proposed({"virt": "pvh", "xen_cmdline": "dom0_vcpus_pin"}, host=dom0())


@pytest.mark.parametrize(
    ("arm", "host"),
    [
        ({"host_cmdline": "l1tf=full"}, xeon),
        ({"virt": "xen-pvh", "xen_cmdline": "smt=0"}, dom0),
    ],
)
def test_arms_fill_both_threads_of_their_cores_if_one_switches_smt_off(proposed, arm, host):
    proposal = proposed(arm | {"copies": 1}, host=host(why_no_reboots=None))
    placement = proposal.host.placement
    for each in proposal.plan.arms:
        cpus = set(placement.cpus_for(each))
        assert sum(cpus.issuperset(core.cpus) for core in placement.cores) == 2


@pytest.mark.parametrize(
    ("arm", "host", "said"),
    [
        ({"vcpus": 32}, epyc(), "larger than one NUMA node"),
        ({"memory": "100G"}, epyc(), "No NUMA node has room"),
        ({"vcpus": 20}, hybrid(), "on efficiency cores"),
        ({"vcpus": 48}, xeon(), "The driver has 7 cores against the arms' 24"),
        ({"threads": 2}, kvm_host(), "fewer threads to a core"),
        ({"vcpus": 11}, hybrid(), "sibling threads that their guest does not know of"),
        ({}, isolating(), "may pile up on one"),
        ({}, hybrid(), "without vhost"),
    ],
)
def test_a_poor_placement_is_warned_of(proposed, arm, host, said):
    assert said in " ".join(proposed(arm, NETWORKED, host=host).warnings)


def test_huge_pages_are_asked_for_on_the_arms_node_and_by_their_number(proposed):
    with pytest.raises(RefusedError, match="node 1 needs 1000 more free huge pages") as caught:
        proposed({"hugepages": True}, host=with_pages(xeon(), 1, 24))
    assert "node1/hugepages/hugepages-2048kB/nr_hugepages) + 1000" in caught.value.hint


def test_arms_go_where_the_huge_pages_are_and_need_no_other_memory(proposed):
    host = with_pages(epyc(), 1, 51200).changed(free_memory=8 * GIB)
    assert proposed({"hugepages": "2M", "memory": "100G"}, host=host).host.placement.nodes == (1,)


def test_the_appliance_needs_no_huge_pages_beforehand(proposed):
    assert proposed({"hugepages": "1G"}, host=xeon(appliance=True)).plan.arm("b").hugepages == GIB


@pytest.mark.parametrize(
    ("arm", "host", "key", "problem"),
    [
        ({"devices": "emulated", "virt": "pv"}, xeon(), "devices", "only kvm, qemu and xen-hvm"),
        ({"devices": "emulated"}, dom0(virts=["xen-pv"]), "devices", "only kvm, qemu and xen-hvm"),
        ({"threads": 1, "vcpus": 12}, hybrid(), "threads", "too few cores"),
        ({"threads": 1, "host_cmdline": "nosmt"}, xeon(**REBOOTS), "threads", "switches SMT off"),
        ({"host_cmdline": "mitigations=off"}, dom0(**REBOOTS), "host_cmdline", "only dom0"),
        ({"threads": 2}, dom0(), "threads", "no sibling threads"),
        ({"threads": 2, "vcpus": 3}, xeon(), "threads", "whole cores"),
        ({"hugepages": True}, dom0(), "hugepages", "only the memory of kvm"),
        ({"hugepages": "1G", "memory": "1500M"}, xeon(), "memory", "whole number of huge pages"),
        ({"hugepages": "1G"}, with_pages(xeon(), 1, 0), "hugepages", "no huge pages of 1 GiB"),
        ({"cpu": "EPYC-Rom"}, epyc(cpu_models=["EPYC-Rome"]), "cpu", "no CPU model EPYC-Rom"),
    ],
)
def test_hardware_that_an_arm_cannot_have_is_refused_at_its_key(proposed, arm, host, key, problem):
    with pytest.raises(PlanError, match=problem) as caught:
        proposed(arm, host=host)
    assert caught.value.key == f"arms.b.{key}"


def test_on_a_xen_host_all_arms_are_hvm_if_one_has_emulated_devices(proposed):
    arms = proposed({"devices": "emulated"}, host=dom0()).plan.arms
    assert [arm.virt for arm in arms] == ["xen-hvm"] * 2


@pytest.mark.parametrize("words", ["nosmt", "maxcpus=1", "nosmp", "nr_cpus=1"])
def test_a_guest_that_gives_up_its_siblings_differs_in_smt(proposed, words):
    assert differ_in_smt(*proposed({"cmdline": words}, host=xeon()).plan.arms, False)


def test_storage_trials_are_refused_where_they_would_measure_dom0s_page_cache(proposed):
    assert proposed(None, {"disk": "1G"}, host=dom0()).points
    with pytest.raises(RefusedError, match="only root in dom0"):
        proposed(None, {"disk": "1G"}, host=dom0(has_root=False))
    for host in (dom0(), xeon()):
        with pytest.raises(RefusedError, match="Xen's emulated disks cannot bypass"):
            proposed({"virt": "hvm", "devices": "emulated"}, {"disk": "1G"}, host=host)

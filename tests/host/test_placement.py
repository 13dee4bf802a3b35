import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.hosts import GIB, kvm_host
from tests.support.servers import epyc, hybrid, isolating, xeon
from twinbench.host.placement import default_vcpus, place, place_again
from twinbench.model.host import HostFacts
from twinbench.model.placement import Core, Node
from twinbench.plan.model import Arm


def roles(found):
    return found.arms, found.driver, found.emulator, found.controller


def host_of(cores, **changes):
    return kvm_host().changed(cores=tuple(cores), **changes)


@pytest.mark.parametrize(
    ("count", "threads", "vcpus"),
    [(1, 1, 1), (4, 1, 1), (8, 1, 2), (12, 1, 4), (64, 1, 4), (4, 2, 2), (8, 2, 4), (64, 2, 4)],
)
def test_the_default_arm_is_small_enough_for_a_larger_driver(count, threads, vcpus):
    assert default_vcpus(kvm_host(count).cores, threads) == vcpus


def test_on_two_sockets_all_that_a_trial_needs_is_on_the_one_without_cpu_0():
    found = place(xeon(), 2, 2, None)
    assert (found.arms, found.driver) == ((29, 61, 31, 63), (21, 23, 25, 27))
    assert {cpu % 2 for cpu in found.emulator} == {1}
    assert found.nodes == found.driver_nodes == (1,)


def test_an_arm_that_fills_a_node_does_not_get_cpu_0_and_its_driver_gets_the_other():
    found = place(xeon(), 16, 2, None)
    assert set(found.arms) == set(range(1, 64, 2))
    assert (found.driver, found.driver_nodes) == (tuple(range(2, 32, 2)), (0,))


def test_on_a_full_node_qemus_threads_take_the_drivers_siblings_and_not_the_other_node():
    found = place(xeon(), 8, 2, None)
    assert found.emulator == tuple(cpu + 32 for cpu in found.driver) == tuple(range(33, 48, 2))


def test_an_arm_keeps_to_one_cache_even_if_the_last_has_lost_cores():
    host = epyc()
    found = place(host.changed(cores=host.cores[:-1]), 3, 2, None)
    assert len({cpu % 48 // 3 for cpu in found.arms}) == 1


def test_on_a_hybrid_cpu_only_the_controller_gets_small_cores():
    found = place(hybrid(), 2, 2, None)
    assert roles(found)[:3] == ((12, 13, 14, 15), (4, 6, 8, 10), (2, 3))
    assert found.nodes == ()


def test_isolated_cpus_go_to_the_arms_and_never_to_the_controller():
    found = place(isolating(), 2, 2, None)
    assert set(found.arms + found.driver) <= set(range(2, 32))
    assert (len(found.arms), len(found.driver), found.controller) == (4, 4, (0, 1))


def test_a_few_isolated_cores_decide_the_node():
    host = xeon().changed(facts=HostFacts(isolated=(4, 6, 36, 38)))
    found = place(host, 2, 2, None)
    assert found.arms == (4, 36, 6, 38)
    assert set(found.near(found.driver)) == set(range(0, 64, 2)) - set(found.arms)


def test_a_node_without_room_is_passed_over_and_with_none_memory_is_spread():
    assert place(epyc(), 2, 2, None, lambda nodes: nodes == (1,)).nodes == (1,)
    assert place(epyc(), 2, 2, None, lambda _: False).nodes == (0, 1, 2, 3)


def test_small_hosts_share_cores_but_not_the_arms_while_there_is_another():
    assert roles(place(kvm_host(4), 1, 1, None)) == ((3,), (2,), (1,), (0,))
    assert roles(place(kvm_host(3), 1, 1, None)) == ((2,), (1,), (0,), (0,))
    assert roles(place(kvm_host(2), 1, 1, None)) == ((1,), (0,), (0,), (0,))
    assert roles(place(kvm_host(1), 1, 1, None)) == ((0,), (0,), (), (0,))


def test_vcpus_that_a_guest_takes_for_siblings_are_siblings_and_no_others_are():
    found = place(xeon(), 4, 2, 0)
    assert found.cpus_for(Arm(name="a", vcpus=4, threads=2)) == (25, 57, 27, 59)
    assert found.cpus_for(Arm(name="a", vcpus=4, threads=1)) == (25, 27, 29, 31)


@pytest.mark.parametrize(
    ("first_threads", "expected"),
    [(range(0, 16, 2), (12, 12, 14, 14)), (range(8), (6, 6, 7, 7))],
    ids=["offline", "never counted"],
)
def test_once_smt_is_off_an_arm_has_as_many_cores_and_its_siblings_share(first_threads, expected):
    before = place(host_of(Core((n, n + 1), 0, False) for n in range(0, 16, 2)), 2, 2, None)
    after = place_again(before, host_of(Core((n,), 0, False) for n in first_threads))
    assert after.cpus_for(Arm(name="a", vcpus=4, threads=2)) == expected
    assert len(after.driver) == len(before.driver) == 4


KINDS = st.tuples(st.integers(0, 2), st.booleans(), st.booleans())


@given(st.lists(KINDS, min_size=1, max_size=16), st.data())
def test_any_host_gives_each_role_cpus_and_cores_of_its_own_if_it_can(kinds, data):
    cores = [Core((n, n + 100), node, small) for n, (node, small, _) in enumerate(kinds)]
    isolated = [
        cpu for core, kind in zip(cores, kinds, strict=True) if kind[2] for cpu in core.cpus
    ]
    nodes = [Node(number=number, free_memory=8 * GIB) for number in range(3)]
    count = data.draw(st.integers(1, len(cores)))
    host = host_of(cores, nodes=nodes, facts=HostFacts(isolated=isolated))
    found = place(host, count, 2, None)
    assert len(set(found.arms)) == 2 * count and found.driver and found.controller
    assert set(found.all_cpus) <= {cpu for core in cores for cpu in core.cpus}
    if count < len(cores):
        others = {cpu % 100 for role in roles(found)[1:] for cpu in role}
        assert others.isdisjoint(found.arms)
    if count <= sum(not core.small for core in cores[1:]):
        assert 0 not in found.arms and not any(cores[cpu % 100].small for cpu in found.arms)

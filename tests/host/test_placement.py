import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinbench.host.placement import default_vcpus, place
from twinbench.model.placement import Core, Placement


def cores(numbers, node=0, small=False, sibling=None):
    """`sibling` is how far a core's second thread is numbered from its first."""
    return [Core((n, n + sibling) if sibling else (n,), node, small) for n in numbers]


@pytest.mark.parametrize(("count", "vcpus"), [(1, 1), (2, 1), (4, 1), (5, 2), (8, 3), (64, 4)])
def test_the_default_size_leaves_room_for_a_driver_and_the_controller(count, vcpus):
    assert default_vcpus(cores(range(count), sibling=count)) == vcpus


def test_the_default_size_counts_only_the_large_cores_of_one_node():
    host = cores(range(5)) + cores(range(5, 8), node=1) + cores(range(8, 24), small=True)
    assert default_vcpus(host) == 2


def test_arms_take_the_last_cores_and_their_sibling_threads_stay_idle():
    assert place(cores(range(6), sibling=6), 2) == Placement(
        arms=(4, 5), driver=(2, 3), controller=(0, 6, 1, 7)
    )


def test_on_two_cores_the_driver_shares_with_the_controller_and_not_the_arms():
    assert place(cores(range(2)), 1) == Placement(arms=(1,), driver=(0,), controller=(0,))


def test_on_one_core_all_share():
    assert place(cores([3]), 1) == Placement(arms=(3,), driver=(3,), controller=(3,))


def test_sibling_threads_are_used_only_once_the_cores_run_out():
    assert place(cores(range(2), sibling=2), 3).arms == (0, 1, 2)


def test_guests_keep_off_efficiency_cores():
    found = place(cores(range(4)) + cores(range(4, 12), small=True), 2)
    assert {*found.arms, *found.driver} == {0, 1, 2, 3}


def test_guests_keep_to_one_node_when_the_numbering_alternates():
    host = [Core((number,), number % 2, False) for number in range(12)]
    found = place(host, default_vcpus(host))
    assert len({cpu % 2 for cpu in (*found.arms, *found.driver)}) == 1


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=16), st.data())
def test_any_host_gives_each_vcpu_a_cpu_and_each_role_its_own_cores_if_it_can(kinds, data):
    host = [Core((n, n + 100), node, small) for n, (node, small) in enumerate(kinds)]
    vcpus = data.draw(st.integers(1, 2 * len(host)))
    found = place(host, vcpus)
    roles = [found.arms, found.driver, found.controller]
    assert len(set(found.arms)) == vcpus
    assert all(role and set(role) <= {cpu for core in host for cpu in core.cpus} for role in roles)
    if len(host) >= vcpus + 2:
        used = [{cpu % 100 for cpu in role} for role in roles]
        assert len(set().union(*used)) == sum(map(len, used))

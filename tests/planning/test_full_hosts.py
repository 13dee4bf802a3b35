import pytest

from tests.support.hosts import GIB, emulating_host, kvm_host
from twinbench.errors import PlanError
from twinbench.host.placement import place_again
from twinbench.model.placement import Core, Node

SERVER = {"on": "driver"}


def two_sockets(smt=True, **changes):
    cores = tuple(Core((n, n + 32) if smt else (n,), n // 16, False) for n in range(32))
    nodes = tuple(Node(number=n, free_memory=128 * GIB) for n in (0, 1))
    return kvm_host(cores, **{"nodes": nodes, "free_memory": 256 * GIB} | changes)


def both(**keys):
    return {"arms": {"a": keys, "b": keys | {"cmdline": "pti=on"}}}


def shares(proposal, name="b", placement=None):
    arm, placement = proposal.plan.arm(name), placement or proposal.host.placement
    return [placement.of_guest(arm, at) for at in range(sum(placement.count_guests(arm)))]


def test_fill_takes_every_thread_but_those_of_the_first_core(proposed):
    found = shares(proposed(host=two_sockets(), plan=both(copies="fill", vcpus=2)))
    cpus = [cpu for share in found for cpu in share.arms]
    assert (len(found), sorted(cpus)) == (31, sorted(set(range(64)) - {0, 32}))
    for share in found:
        assert share.nodes == (share.arms[0] // 16,)
        assert set(share.helpers) == set(share.arms)


def test_guests_of_one_vcpu_fill_sibling_threads_too(proposed):
    assert len(shares(proposed(host=two_sockets(), plan=both(copies="fill", vcpus=1)))) == 62


def test_an_arm_without_siblings_fills_the_same_cores_with_half_as_many(proposed):
    arms = {name: {"copies": "fill", "vcpus": 2, "threads": n} for name, n in (("a", 2), ("b", 1))}
    proposal = proposed(host=two_sockets(), plan={"arms": arms})
    assert [len(shares(proposal, name)) for name in "ab"] == [30, 15]


@pytest.mark.parametrize("cores", [8, 16, 32, 64])
@pytest.mark.parametrize("workload", [{}, SERVER])
@pytest.mark.parametrize(
    "arm", [{"host_cmdline": "nosmt"}, {"threads": 1, "vcpus": 2}, {"threads": 2, "vcpus": 6}]
)
def test_unlike_arms_fill_just_the_same_cores(proposed, cores, workload, arm):
    def host(smt):
        found = tuple(Core((n, n + cores) if smt else (n,), 0, False) for n in range(cores))
        return kvm_host(found, why_no_reboots=None, free_memory=999 * GIB)

    usual = {"copies": "fill", "vcpus": 4, "threads": 2}
    proposal = proposed(
        None, workload, host=host(True), plan={"arms": {"a": usual, "b": usual | arm}}
    )
    placement = place_again(proposal.host.placement, host("host_cmdline" not in arm))
    ours, theirs = shares(proposal, "a"), shares(proposal, "b", placement)
    filled = [{cpu % cores for x in each for cpu in x.arms} for each in (ours, theirs)]
    assert filled[0] == filled[1]
    assert sum(len(x.arms) for x in ours) == 2 * len(filled[0])


@pytest.mark.parametrize("absence", [{"optional": True}, {"scales": "full"}])
def test_an_arm_without_smt_that_is_left_out_fills_nothing(proposed, absence):
    arms = {"a": {}, "b": {"cmdline": "pti=on"}, "c": {"host_cmdline": "nosmt"} | absence}
    assert {x.copies for x in proposed(host=two_sockets(), plan={"arms": arms}).plan.arms} == {None}


def test_neighbours_give_a_guest_without_smt_no_further_cores(proposed):
    arms = {"a": {"host_cmdline": "nosmt"}, "b": {"host_cmdline": "nosmt", "neighbours": "compute"}}
    proposal = proposed(host=two_sockets(why_no_reboots=None), plan={"arms": arms})
    after = place_again(proposal.host.placement, two_sockets(smt=False))
    assert shares(proposal, "a", after)[0].arms == shares(proposal, "b", after)[0].arms


def test_smt_on_against_off_is_judged_on_a_full_host_by_default(proposed):
    host = two_sockets(why_no_reboots=None)
    proposal = proposed({"host_cmdline": "nosmt"}, host=host)
    assert {arm.copies for arm in proposal.plan.arms} == {"fill"}
    after = place_again(proposal.host.placement, two_sockets(smt=False))
    with_smt, without = shares(proposal, "a"), shares(proposal, "b", after)
    assert (len(with_smt), len(without)) == (62, 31)
    assert len({cpu for share in without for cpu in share.arms}) == 31
    assert any("differ in SMT, so each fills" in warning for warning in proposal.warnings)


def test_each_copy_of_a_server_has_a_driver_on_cores_of_its_own(proposed):
    proposal = proposed(None, SERVER, host=two_sockets(), plan=both(copies="fill", vcpus=2))
    placement, copies = proposal.host.placement, len(shares(proposal))
    drivers = [cpu for at in range(copies) for cpu in placement.driver_cpus(at, copies)]
    assert copies == len(drivers) == len(set(drivers) - set(placement.arms)) == 15
    assert proposal.driver.vcpus == 1


def test_neighbours_get_the_rest_and_leave_the_measured_guest_as_it_was(proposed):
    proposal = proposed({"neighbours": "compute"}, host=kvm_host(16))
    [alone], [measured, *others] = shares(proposal, "a"), shares(proposal, "b")
    assert (measured.arms, measured.helpers) == (alone.arms, alone.helpers)
    assert len(others) == 2
    assert all(set(x.arms).isdisjoint(measured.arms + measured.helpers) for x in others)


def test_neighbours_bring_their_image_and_memory_and_no_driver(proposed):
    proposal = proposed({"neighbours": {"name": "varnish", "tls": True, "copies": 1}})
    assert (proposal.image.name, proposal.driver) == ("servers", None)
    assert proposal.neighbours["b"].env["TB_TLS"] == "1"


def test_a_report_shows_no_command_of_the_neighbours(proposed):
    proposal = proposed({"neighbours": {"name": "mine", "run": "load --password hunter2"}})
    assert "hunter2" not in proposal.plan.arm("b").model_dump_json()


def test_more_copies_than_cpus_share_them(proposed):
    proposal = proposed(None, SERVER, host=emulating_host(cores=2), plan=both(copies=3))
    assert [share.arms for share in shares(proposal)] == [(0,), (1,), (0,)]
    assert any("3 vCPUs on 2 CPUs" in warning for warning in proposal.warnings)


def test_arms_that_do_not_fit_together_take_turns_and_the_host_does_not_reboot(proposed):
    proposal = proposed(host=kvm_host(free_memory=9 * GIB), plan=both(copies=2, memory="4G"))
    assert (proposal.host.in_turns, proposal.host.by_boot) == (True, False)
    assert any("take turns by boot" in warning for warning in proposal.warnings)


def test_fill_stops_where_memory_does(proposed):
    plan = both(copies="fill", vcpus=1, memory="4G")
    proposal = proposed(host=kvm_host(32, free_memory=32 * GIB), plan=plan)
    assert (len(shares(proposal)), proposal.host.in_turns) == (6, True)
    assert any("only 6 of the 31 cores" in warning for warning in proposal.warnings)


@pytest.mark.parametrize(
    ("energy", "has", "told"), [("readable", 1, 0), ("root only", 0, 1), (None, 0, 0)]
)
def test_energy_is_a_metric_where_it_can_be_read(proposed, energy, has, told):
    proposal = proposed({"copies": 1}, host=kvm_host(energy=energy))
    assert [x.name for x in proposal.points[0].definition.metrics].count("energy_per_op") == has
    assert sum("Energy" in warning for warning in proposal.warnings) == told


@pytest.mark.parametrize(
    ("arm", "message"),
    [
        ({"copies": 0}, "copies: .* is not a number of guests"),
        ({"copies": True}, "copies: .* is not a number of guests"),
        ({"copies": "full"}, "copies: .* is not a number of guests"),
        ({"neighbours": 3}, "neighbours need the name of one workload"),
        ({"neighbours": "comptue"}, r"arms\.b\.neighbours\.name: unknown workload"),
        ({"neighbours": {"name": "compute", "copies": 1.5}}, r"neighbours\.copies"),
        ({"neighbours": {"name": "fio", "access": ["read", "write"]}}, "one fixed load"),
        ({"neighbours": "compute", "copies": "fill"}, "leave them no room"),
    ],
)
def test_a_mistake_is_refused_at_its_key(proposed, arm, message):
    with pytest.raises(PlanError, match=message):
        proposed(arm)

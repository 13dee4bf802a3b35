import pytest

from tests.support.observations import guest
from tests.support.server_listings import GUESTS, HOSTS, boot, facts_of
from twinbench.campaigns.bill import find_host_bill, plan_for_bill
from twinbench.mitigations.bill import draw_up_bill
from twinbench.mitigations.exposure import find_guest_exposures
from twinbench.service.billing import expect_bill
from twinbench.verify.arms import verify_arm, verify_pair
from twinbench.verify.host import verify_host, verify_host_pair
from twinbench.verify.outcomes import Verification
from twinbench.verify.refusals import find_refusals


def guest_bill(cpu, **sysfs):
    return draw_up_bill(boot(GUESTS[cpu] | sysfs)[1])


def host_bill(cpu, **sysfs):
    facts = facts_of(cpu, vulnerabilities=HOSTS[cpu] | sysfs)
    return find_host_bill(facts, guest_bill(cpu), with_smt=True)


def names(bill):
    return " ".join(item.arm.removeprefix("no-") for item in bill.items)


def why_not(bill, name):
    return next(each.reason for each in bill.unswitchable if each.name.startswith(name))


@pytest.mark.parametrize(
    ("cpu", "lines"),
    [
        ("rome", "spectre-v2 returns spectre-v1"),
        ("milan", "spectre-v2 returns spectre-v1 tsa"),
        ("turin", "spectre-v2 spectre-v1"),
        ("sapphire", "spectre-v2 spectre-v1"),
        ("ice", "spectre-v2 spectre-v1"),
        ("cascade", "spectre-v2 spectre-v1"),
        ("skylake", "pti verw spectre-v2 spectre-v1"),
    ],
)
@pytest.mark.parametrize("unknown", [{}, {"next_year": "Mitigation: Something"}])
def test_a_guest_is_billed_only_for_what_it_pays_and_every_arm_verifies(cpu, lines, unknown):
    bill = guest_bill(cpu, **unknown)
    assert (names(bill), bill.floor) == (lines, "lines-off" if unknown else "all-off")
    plan = plan_for_bill(bill, ["syscall"]).plan
    boots = {arm.name: boot(GUESTS[cpu] | unknown, arm.cmdline) for arm in plan.arms}
    assert find_refusals(plan) == []
    assert [each for both in boots.values() for each in verify_arm(*both).problems] == []
    for pair in plan.comparisons:
        assert verify_pair(*boots[pair.control], *boots[pair.arm]) == ()


@pytest.mark.parametrize(
    ("cpu", "lines", "reboots"),
    [
        ("rome", "vmscape spectre-v2 returns entry", 12),
        ("turin", "spectre-v2 returns entry", 10),
        ("ice", "gds spectre-v2 entry", 9),
        ("cascade", "vmscape gds multihit spectre-v2 entry", 13),
        ("skylake", "vmscape l1tf gds srbds multihit verw spectre-v2 entry", 18),
    ],
)
def test_a_host_is_billed_for_what_its_guests_can_feel_and_every_arm_verifies(cpu, lines, reboots):
    bill = host_bill(cpu)
    plan = plan_for_bill(bill, ["bind"]).plan
    assert (names(bill), len(plan.arms), find_refusals(plan)) == (lines, reboots, [])
    assert [arm.name for arm in plan.arms if arm.cmdline] == ["both-off"]
    hosts = {arm.name: boot(HOSTS[cpu], arm.host_cmdline, "metal")[1] for arm in plan.arms}
    for arm in plan.arms:
        assert verify_host(arm, hosts[arm.name], Verification(), kernel=None, usual_cpus=2).verified
    for pair in plan.comparisons:
        control, arm = plan.arm(pair.control), plan.arm(pair.arm)
        assert verify_host_pair(control, hosts[control.name], arm, hosts[arm.name]) == []


def test_an_arm_with_one_item_on_lists_the_other_off_switches():
    plan = plan_for_bill(guest_bill("rome"), ["syscall"]).plan
    assert plan.arm("only-returns").cmdline == "spectre_v2=off spectre_v2_user=off nospectre_v1"


def test_two_items_bracket_each_other_without_further_arms():
    bill = guest_bill("turin")
    assert [item.alone_on for item in bill.items] == ["no-spectre-v1", "no-spectre-v2"]
    assert len(plan_for_bill(bill, ["syscall"]).plan.arms) == 4


def test_what_has_no_line_is_given_its_cause():
    assert "only against a guest" in why_not(guest_bill("turin"), "SRSO")
    assert "passed through" in why_not(guest_bill("ice"), "MMIO")
    assert "passed through" in why_not(host_bill("ice"), "MMIO")
    assert "asks for it" in why_not(guest_bill("ice"), "Speculative Store")
    for name in ("VMScape", "Gather", "iTLB"):
        assert "only the host pays" in why_not(guest_bill("cascade"), name)
    locked = host_bill("ice", gather_data_sampling="Mitigation: Microcode (locked)")
    assert "gds" not in names(locked) and "locked" in why_not(locked, "Gather")


def test_kernel_entry_barriers_get_no_line_where_the_kernel_adds_none():
    assert "spectre-v1" not in names(draw_up_bill(guest(base=GUESTS["ice"], flags=["smap"])[1]))
    modern = guest(base=GUESTS["ice"], flags=["smap", "fsgsbase"])[1]
    assert "spectre-v1" in names(draw_up_bill(modern))


@pytest.mark.parametrize(("virt", "said"), [("kvm", "up to the host"), ("metal", "not affected")])
def test_a_guest_is_not_called_unaffected_by_what_only_its_host_can_see(virt, said):
    found = {x.key: x.protection for x in find_guest_exposures(boot(GUESTS["ice"], "", virt)[1])}
    assert {found[key] for key in ("vmscape", "gather_data_sampling", "itlb_multihit")} == {said}
    assert found["meltdown"] == "not affected"


@pytest.mark.parametrize("cpu", HOSTS)
def test_the_forecast_from_a_hosts_listing_has_the_lines_of_the_real_bills(cpu):
    expected = [(line.title, line.where) for line in expect_bill(facts_of(cpu), can_reboot=True)]
    real = [(x.title, bill.side) for bill in (guest_bill(cpu), host_bill(cpu)) for x in bill.items]
    assert expected == [*real, ("SMT off", "host")]


def test_the_forecast_knows_what_a_host_cannot_price_and_what_a_guest_turns_back_on():
    bare = boot(HOSTS["skylake"], "mitigations=off")[1].vulnerabilities
    lines = expect_bill(facts_of("skylake", vulnerabilities=bare, smt=False), can_reboot=True)
    assert [line.title for line in lines] == [item.title for item in guest_bill("skylake").items]
    lines = expect_bill(facts_of("rome"), can_reboot=False)
    assert all(("only the appliance" in line.note) == (line.where == "host") for line in lines)
    lines = expect_bill(facts_of("rome", cpu_flags=("hypervisor",)), can_reboot=True)
    assert [line.switch for line in lines if line.where == "host"] == ["spec-ctrl=no"]
    assert expect_bill(facts_of("rome", vulnerabilities=None, smt=None), can_reboot=True) == []

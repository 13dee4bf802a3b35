import pytest

from tests.support.observations import AFFECTED, UNAFFECTED, guest
from twinbench.campaigns.bill import plan_for_bill
from twinbench.mitigations.bill import draw_up_bill
from twinbench.mitigations.switches import SWITCHES
from twinbench.verify.refusals import find_refusals

INTEL = UNAFFECTED | {
    "spectre_v2": "Mitigation: Enhanced / Automatic IBRS; IBPB: conditional; "
    "PBRSB-eIBRS: SW sequence; BHI: SW loop, KVM: SW loop",
    "retbleed": "Mitigation: Enhanced IBRS",
    "indirect_target_selection": "Mitigation: Aligned branch/return thunks",
    "spec_store_bypass": "Mitigation: Speculative Store Bypass disabled via prctl",
    "gather_data_sampling": "Mitigation: Microcode",
}
AMD = UNAFFECTED | {
    "retbleed": "Mitigation: untrained return thunk; SMT disabled",
    "spec_rstack_overflow": "Vulnerable: Safe RET, no microcode",
    "tsa": "Vulnerable: Clear CPU buffers attempted, no microcode",
}
V1 = {"no-spectre-v1": "nospectre_v1"}


def bill_of(base, **sysfs):
    return draw_up_bill(guest(base=base, sysfs=sysfs)[1])


@pytest.mark.parametrize(
    ("sysfs", "switches"),
    [
        (
            AFFECTED,
            {"no-pti": "pti=off", "no-verw": "mds=off mmio_stale_data=off"}
            | {"no-spectre-v2": "spectre_v2=off"},
        ),
        (
            INTEL,
            {
                "no-spectre-v2": "spectre_v2=off spectre_v2_user=off spectre_bhi=off "
                "indirect_target_selection=off retbleed=off",
            },
        ),
        (
            AMD,
            {"no-spectre-v2": "spectre_v2=off", "no-tsa": "tsa=off"}
            | {"no-returns": "retbleed=off spec_rstack_overflow=off"},
        ),
    ],
)
def test_active_mitigations_are_grouped_by_mechanism_into_a_valid_plan(sysfs, switches):
    bill = bill_of(sysfs)
    assert {item.arm: item.switch for item in bill.items} == switches | V1
    assert all("CVE-" in flaw for item in bill.items for flaw in item.flaws)
    plan = plan_for_bill(bill, ["syscall"]).plan
    assert find_refusals(plan) == []
    words = {arm.name: arm.cmdline for arm in plan.arms if not arm.name.startswith("only-")}
    assert words == switches | V1 | {"default": "", "all-off": "mitigations=off"}


def test_every_known_switch_that_is_on_gets_a_line_or_a_reason():
    files = {switch.file for switch in SWITCHES.values()} - {""}
    bill = bill_of(dict.fromkeys(files, "Mitigation: PTI"))
    billed = {file for item in bill.items for file in item.files}
    assert files - billed == {"l1tf", "srbds", "gather_data_sampling", "vmscape"}
    assert not [each for each in bill.unswitchable if "knows no switch" in each.reason]


@pytest.mark.parametrize(
    ("file", "line", "name", "reason"),
    [
        ("l1tf", "Mitigation: PTE Inversion", "L1 Terminal", "no switch"),
        ("srbds", "Unknown: Dependent on hypervisor status", "SRBDS", "microcode"),
        ("tsx_async_abort", "Mitigation: TSX disabled", "TSX", "not offered"),
        ("meltdown", "Unknown (XEN PV detected, hypervisor mitigation required)", "Melt", "xpti"),
        ("next_year", "Mitigation: Something", "next_year", "knows no switch"),
    ],
)
def test_what_a_guest_cannot_switch_off_is_listed_and_gets_no_arm(file, line, name, reason):
    bill = bill_of(UNAFFECTED, **{file: line})
    [found] = [each for each in bill.unswitchable if each.name.startswith(name)]
    assert reason in found.reason and found.text == line
    assert [item.arm for item in bill.items] == ["no-spectre-v2", "no-spectre-v1"]

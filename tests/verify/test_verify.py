import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.observations import ALL_OFF, MIB, UNAFFECTED, VERW_OFF, guest, told, xen_guest
from twinbench.mitigations.switches import SWITCHES
from twinbench.verify.arms import verify_arm, verify_pair

OFF = {"meltdown": "Vulnerable"}
PLAIN = guest()
NO_PTI = guest("pti=off", sysfs=OFF)
AMD = guest(base=UNAFFECTED)
AMD_OFF = guest("pti=off", base=UNAFFECTED)
PV_ON = xen_guest("xpti=true", xpti=True)

MEANINGFUL = {
    "isolation": (NO_PTI, guest("pti=on")),
    "forced isolation": (AMD_OFF, guest("pti=on", base=UNAFFECTED, flags=["pti"])),
    "identical": (AMD_OFF, guest("pti=off", base=UNAFFECTED, asked={"name": "b"})),
    "reordered": (guest("pti=on nokaslr"), guest("nokaslr  pti=on")),
    "unchecked word": (PLAIN, guest("tomorrow=off")),
    "env": (PLAIN, guest(asked={"env": {"MODE": "x"}})),
    "setup": (PLAIN, guest(asked={"setup": "true"})),
    "image": (PLAIN, guest(asked={"image": "own.qcow2"})),
    "flagless feature": (PLAIN, guest(asked={"cpu": {"add": ["rsba"]}})),
    "feature": (guest(flags=["pcid"]), guest(asked={"cpu": {"mask": ["pcid"]}})),
    "nopcid": (guest(flags=["pcid"]), guest("nopcid")),
    "kernel": (PLAIN, guest(asked={"kernel": "6.1"}, kernel="6.1.0")),
    "rebuilt kernel": (PLAIN, guest(asked={"kernel": "fix.deb"}, kernel_build="#2")),
    "size": (PLAIN, guest(asked={"vcpus": 4, "memory": 512 * MIB})),
    "everything": (guest("mitigations=auto"), guest("mitigations=off", sysfs=ALL_OFF)),
    "everything but isolation": (NO_PTI, guest("mitigations=off", sysfs=ALL_OFF)),
    "verw as one": (
        PLAIN,
        guest("mds=off mmio_stale_data=off reg_file_data_sampling=off", sysfs=VERW_OFF),
    ),
    "xpti": (xen_guest("xpti=false"), PV_ON),
    "xen pcid": (xen_guest("pcid=false"), xen_guest("pcid=true", pcid=True)),
    "spec-ctrl": (xen_guest(), xen_guest("spec-ctrl=no", settings="BTI-Thunk: JMP")),
    "unlogged spec-ctrl": (xen_guest(), xen_guest("spec-ctrl=unpriv-mmio")),
    "protected pv and hvm": (PV_ON, xen_guest(virt="xen-hvm", cmdline="pti=on", flags=["pti"])),
    "open pv and hvm": (xen_guest("xpti=false"), xen_guest(virt="xen-hvm", cmdline="pti=off")),
    "pv and hvm without pcid": (xen_guest(), xen_guest(virt="xen-hvm", cmdline="nopcid")),
}
MEANINGLESS = {
    "Meltdown does not affect this CPU. Compare pti=off with pti=on": (AMD, AMD_OFF),
    "it is the default on this CPU": (PLAIN, guest("pti=on")),
    "no PCID": (PLAIN, guest("nopcid")),
    "not affected by mds": (AMD, guest("mds=off", base=UNAFFECTED)),
    "set mds=off in one arm": (PLAIN, guest("mds=full")),
    "needs SSBD": (PLAIN, guest("spec_store_bypass_disable=off")),
    "host's microcode": (PLAIN, guest("gather_data_sampling=off")),
    "guests of its own": (PLAIN, guest("l1tf=off")),
    "no sibling threads": (PLAIN, guest("mitigations=auto,nosmt")),
    "two ways to write": (NO_PTI, guest("nopti", sysfs=OFF)),
    "the default against pti=auto": (PLAIN, guest("pti=auto")),
    "same build": (PLAIN, guest(asked={"kernel": "6.12"})),
    "their type as qemu": (PLAIN, guest(asked={"virt": "kvm"}, virt="qemu")),
    "2 CPUs online": (PLAIN, guest(asked={"vcpus": 4}, vcpus=2)),
    "further apart": (PLAIN, guest(asked={"memory": 1100 * MIB}, memory=954 * MIB)),
    "same CPU": (PLAIN, guest(asked={"cpu": {"model": "Skylake-Server"}})),
    "Neither guest has pcid": (PLAIN, guest(asked={"cpu": {"mask": ["pcid"]}})),
    "Neither guest has invpcid": (xen_guest(), xen_guest(asked={"cpu": {"mask": ["invpcid"]}})),
    "Both guests have aes": (PLAIN, guest(asked={"cpu": {"add": ["aes"]}})),
    "Compare xpti=false with xpti=true": (xen_guest(), xen_guest("xpti=false")),
    "Xen isolates PV guests": (xen_guest(), xen_guest(cmdline="pti=off")),
    "PV guests only": (xen_guest(virt="xen-hvm"), xen_guest("xpti=1", virt="xen-hvm", xpti=True)),
    "lacks PCID": (PV_ON, xen_guest("xpti=true pcid=false", xpti=True)),
    "only with XPTI": (xen_guest(pcid=True), xen_guest("pcid=false")),
    "same mitigations": (xen_guest(), xen_guest("spec-ctrl=no-ibrs")),
}


@pytest.mark.parametrize("case", MEANINGFUL)
def test_arms_that_differ_as_asked_pass(case):
    first, second = MEANINGFUL[case]
    assert verify_pair(*first, *second) == ()
    assert verify_pair(*second, *first) == ()


@pytest.mark.parametrize("cause", MEANINGLESS)
def test_arms_that_fail_to_differ_are_refused_with_the_cause(cause):
    first, second = MEANINGLESS[cause]
    assert cause in told(verify_pair(*first, *second))
    assert len(verify_pair(*second, *first)) == 1


@pytest.mark.parametrize(
    "arm",
    [
        guest("pti=off srbds=off", sysfs=OFF),
        guest("srbds=off tomorrow=off"),
        guest("srbds=off", asked={"env": {"MODE": "x"}}),
        guest("srbds=off", asked={"kernel": "6.1"}, kernel="6.1.0"),
    ],
)
def test_a_difference_without_effect_cannot_hide_behind_another(arm):
    assert told(verify_pair(*PLAIN, *arm)).startswith("the default against srbds=off:")


WORDS = st.sampled_from(
    [f"{name}={value}" for name, switch in SWITCHES.items() for value in switch.values]
    + [*SWITCHES, "nopti", "xpti", "xpti=default", "pcid=,", "spec-ctrl=no,=", '"', "="]
)
LINES = st.lists(WORDS | st.text(max_size=6), max_size=4).map(" ".join)


@given(LINES, LINES, LINES)
def test_any_words_get_an_answer_and_identical_arms_always_pair(first, second, xen):
    control, arm = xen_guest(cmdline=first), xen_guest(xen, cmdline=second)
    emulated = guest(first), guest(second)
    problems = (
        *verify_arm(*arm).problems,
        *verify_arm(*emulated[0]).problems,
        *verify_pair(*control, *arm),
        *verify_pair(*emulated[0], *emulated[1]),
    )
    assert all(problem.reason and problem.fix for problem in problems)
    assert verify_pair(*arm, *arm) == ()

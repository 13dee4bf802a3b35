import pytest

from twinbench.mitigations.states import Mitigation, classify, describe


@pytest.mark.parametrize(
    ("name", "text", "state"),
    [
        ("meltdown", "Mitigation: PTI\n", "on"),
        ("meltdown", "Mitigation; PTI", "on"),
        ("meltdown", "Not affected", "not-affected"),
        ("meltdown", "Unknown (XEN PV detected, hypervisor mitigation required)", "unknown"),
        ("meltdown", "", "unknown"),
        ("mds", "Mitigation: Clear CPU buffers; SMT vulnerable", "on"),
        ("spectre_v2", "Vulnerable; STIBP: disabled; BHI: Not affected", "off"),
        ("mmio_stale_data", "Unknown: No mitigations", "unknown"),
        ("itlb_multihit", "KVM: Mitigation: Split huge pages", "on"),
        ("itlb_multihit", "KVM: Vulnerable", "off"),
        ("itlb_multihit", "Processor vulnerable", "off"),
        ("next_years_bug", "Mitigation: Something new", "on"),
    ],
)
def test_the_start_of_the_line_decides(name, text, state):
    assert classify(name, text) == state


@pytest.mark.parametrize(
    ("name", "text", "state"),
    [
        ("mds", "Vulnerable: Clear CPU buffers attempted, no microcode", "on"),
        ("spec_rstack_overflow", "Vulnerable: Safe RET, no microcode", "on"),
        ("spectre_v2", "Vulnerable: eIBRS with unprivileged eBPF", "on"),
        ("spec_rstack_overflow", "Vulnerable: Microcode, no safe RET", "off"),
        ("tsa", "Vulnerable: No microcode", "off"),
        ("indirect_target_selection", "Mitigation: Vulnerable, KVM: Not affected", "off"),
    ],
)
def test_on_means_that_the_kernel_pays_not_that_it_is_safe(name, text, state):
    assert classify(name, text) == state


def test_describe_sorts_by_name_and_keeps_a_printable_line():
    described = describe({"srbds": "Not affected\n", "mds": "\x1b[2JVulnerable"})
    assert list(described) == ["mds", "srbds"]
    assert described["mds"] == Mitigation(state="off", text="Vulnerable")

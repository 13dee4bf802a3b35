"""Words that stop SMT, and switches that need it."""

import pytest

from tests.support.observations import UNAFFECTED, guest, told, xen_guest
from twinbench.plan.model import Arm
from twinbench.verify.arms import verify_arm, verify_pair
from twinbench.verify.host import verify_host, verify_host_pair
from twinbench.verify.outcomes import Verification
from twinbench.verify.xen import host_provides
from twinbench.verify.xen_options import XenOptions, read_options

CPUS = 16
SMT_ON, SMT_GONE, NO_SMT = (CPUS, 2), (CPUS // 2, 1), (CPUS, 1)
SRSO = "spec_rstack_overflow"
SKIPPED = {SRSO: "Mitigation: SMT disabled"}


def skylake(smt, flush="conditional cache flushes"):
    cleared = f"Mitigation: Clear CPU buffers; SMT {smt}"
    return dict.fromkeys(("mds", "tsx_async_abort", "mmio_stale_data"), cleared) | {
        "l1tf": f"Mitigation: PTE Inversion; VMX: {flush}, SMT {smt}"
    }


def host(words, cpus, sysfs=None):
    state = {"virt": "metal", "vcpus": cpus[0], "threads": cpus[1]}
    _, seen = guest(words, base=UNAFFECTED, sysfs=sysfs, **state)
    return Arm(name="a", virt="kvm", host_cmdline=words), seen


def check_host(*state):
    return verify_host(*host(*state), Verification(), kernel=None, usual_cpus=CPUS)


def kvm(words="", threads=1, **state):
    usual = {"base": UNAFFECTED, "flags": ["ibpb", "stibp"], "asked": {"virt": "kvm"}}
    return guest(words, threads=threads, **usual | state)


def v2(ibpb, stibp):
    parts = ("Mitigation: Retpolines", f"IBPB: {ibpb}", stibp and f"STIBP: {stibp}", "RSB filling")
    return {"spectre_v2": "; ".join(filter(None, parts))}


@pytest.mark.parametrize(
    ("words", "flush"),
    [
        ("mitigations=auto,nosmt", "conditional cache flushes"),
        ("mds=full,nosmt", "conditional cache flushes"),
        ("tsx_async_abort=full,nosmt", "conditional cache flushes"),
        ("mmio_stale_data=full,nosmt", "conditional cache flushes"),
        ("l1tf=flush,nosmt", "conditional cache flushes"),
        ("l1tf=full", "cache flushes"),
        ("l1tf=full,force", "cache flushes"),
    ],
)
def test_each_spelling_must_take_the_hosts_siblings_offline(words, flush):
    gone = words, SMT_GONE, skylake("disabled", flush)
    assert check_host(*gone) == Verification(checked=("host SMT off", f"host {words}"))
    assert not verify_host_pair(*host("", SMT_ON, skylake("vulnerable")), *host(*gone))
    kept = check_host(words, SMT_ON, skylake("vulnerable", flush))
    assert "SMT is still on" in told(kept.problems)


@pytest.mark.parametrize("words", ["nosmt", "nosmt=force"])
def test_nosmt_is_proved_by_threads_and_not_by_fewer_cpus_alone(words):
    assert check_host(words, SMT_GONE).checked == (f"host {words}",)
    assert "still on" in told(check_host(words, (CPUS // 2, 2)).problems)
    assert "no sibling threads" in told(check_host(words, NO_SMT).problems)


def test_an_unaffected_cpu_keeps_smt_and_the_run_says_so():
    words = "mitigations=auto,nosmt"
    found = check_host(words, SMT_ON)
    assert found.verified
    assert "host SMT off" not in found.checked
    assert "losing SMT is not measured. Linux stops SMT only for a flaw" in found.caveats[0]
    refusal = told(verify_host_pair(*host("", SMT_ON), *host(words, SMT_ON)))
    assert "SMT is still on" in refusal
    assert "write nosmt" in refusal


def test_without_smt_a_word_is_measured_for_what_else_it_changes():
    full = "l1tf=full", NO_SMT, skylake("disabled", "cache flushes")
    usual = host("", NO_SMT, skylake("disabled"))
    assert check_host(*full).verified
    assert "no sibling threads" in check_host(*full).caveats[0]
    assert not verify_host_pair(*usual, *host(*full))
    idle = host("mds=full,nosmt", NO_SMT, skylake("disabled"))
    assert "no sibling threads" in told(verify_host_pair(*usual, *idle))


def test_a_guest_with_siblings_loses_them_to_l1tf_full():
    lines = {"l1tf": "Mitigation: PTE Inversion"}
    full = kvm("l1tf=full", vcpus=1, sysfs=lines)
    assert "SMT off" in verify_arm(*full).checked
    assert not verify_pair(*kvm(threads=2, sysfs=lines), *full)


def xen(words, parked, level="loglvl=all"):
    log = "(XEN) Brought up 8 CPUs\n" + f"(XEN) Parked {parked} CPUs" * bool(parked)
    arm, seen = xen_guest(words, xen_log=log)
    return arm, seen.changed(xen=seen.xen.changed(cmdline=f"{level} {seen.xen.cmdline}"))


@pytest.mark.parametrize("words", ["smt=0", "smt=off", "smt=false", "no-smt"])
def test_xen_must_park_its_siblings(words):
    assert words in verify_arm(*xen(words, 8)).checked
    assert not verify_pair(*xen("", 0), *xen(words, 8))
    assert "no sibling threads" in told(verify_arm(*xen(words, 0)).problems)
    assert "same CPUs" in told(verify_pair(*xen("", 8), *xen(words, 8)))
    assert host_provides(xen("smt=no", 8)[1].xen, words)
    assert not host_provides(xen("", 0)[1].xen, words)


def test_a_log_that_cannot_tell_leaves_xens_smt_unchecked():
    assert "smt=0" in verify_arm(*xen("smt=0", 0, level="")).unchecked
    assert "smt=0" in verify_arm(*xen("smt=0 maxcpus=4", 12)).unchecked


def test_xens_smt_is_on_by_default_and_takes_only_booleans():
    assert read_options("smt=1") == XenOptions()
    assert "not a value of smt" in told(verify_arm(*xen("smt=2", 0)).problems)


def test_srso_cannot_be_switched_on_zen_2_without_siblings():
    off = f"{SRSO}=off", {SRSO: "Vulnerable"}
    for problems in (
        verify_pair(*kvm(sysfs=SKIPPED), *kvm(off[0], sysfs=off[1])),
        verify_pair(*kvm(off[0], sysfs=off[1]), *kvm(sysfs=SKIPPED)),
        verify_arm(*kvm(f"{SRSO}=safe-ret", sysfs=SKIPPED)).problems,
    ):
        assert "without sibling threads" in told(problems)
        assert "`threads = 2`" in told(problems)
    on_hosts = verify_host_pair(*host("", NO_SMT, SKIPPED), *host(off[0], NO_SMT, off[1]))
    assert "firmware" in told(on_hosts)
    paid = kvm(threads=2, sysfs={SRSO: "Mitigation: Safe RET"})
    assert not verify_pair(*paid, *kvm(off[0], threads=2, sysfs=off[1]))


def test_forcing_stibp_needs_siblings_and_ibpb_alone_does_not():
    usual, half = kvm(sysfs=v2("conditional", "disabled")), v2("always-on", "disabled")
    forced = kvm("spectre_v2_user=on", sysfs=half)
    assert "spectre_v2_user=on" not in verify_arm(*forced).checked
    assert "left STIBP off" in verify_arm(*forced).caveats[0]
    refusal = told(verify_pair(*usual, *forced))
    assert "`threads = 2`" in refusal
    assert "spectre_v2_user=prctl,ibpb" in refusal
    assert not verify_pair(*usual, *kvm("spectre_v2_user=prctl,ibpb", sysfs=half))
    assert not verify_pair(*usual, *kvm("spectre_v2_user=off", sysfs=v2("disabled", "disabled")))
    assert "left STIBP off" in verify_arm(*kvm("spectre_v2=on", sysfs=half)).caveats[0]
    masked = kvm("spectre_v2_user=on", threads=2, sysfs=half, flags=["ibpb"])
    assert "does not offer it" in verify_arm(*masked).caveats[0]


@pytest.mark.parametrize(("usual", "forced"), [("conditional", "forced"), (None, None)])
def test_forcing_stibp_is_checked_with_siblings_or_enhanced_ibrs(usual, forced):
    arm = kvm("spectre_v2_user=on", threads=2, sysfs=v2("always-on", forced))
    assert "spectre_v2_user=on" in verify_arm(*arm).checked
    assert not verify_arm(*arm).caveats
    assert not verify_pair(*kvm(threads=2, sysfs=v2("conditional", usual)), *arm)


def test_stibp_that_is_only_named_after_nosmt_is_no_difference():
    control = host("nosmt spectre_v2_user=prctl,ibpb", SMT_GONE, v2("always-on", None))
    arm = host("nosmt spectre_v2_user=on", SMT_GONE, v2("always-on", "forced"))
    assert verify_host_pair(*control, *arm)


def test_cross_thread_mitigations_need_siblings():
    problems = verify_pair(*kvm(), *kvm("mitigations=auto,no_cross_thread"))
    assert "`threads = 2`" in told(problems)

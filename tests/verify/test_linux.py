import pytest

from tests.support.observations import (
    ALL_OFF,
    OWN_WORDS,
    UNAFFECTED,
    VERW_OFF,
    guest,
    told,
    unknown_to_kernel,
    xen_guest,
)
from twinbench.verify.arms import verify_arm, verify_pair
from twinbench.verify.outcomes import Verification

BHI = "Mitigation: Enhanced / Automatic IBRS; IBPB: conditional; BHI: "


def verify(cmdline, **state):
    return verify_arm(*guest(cmdline, **state))


@pytest.mark.parametrize(
    ("cmdline", "sysfs"),
    [
        ("pti=on", {}),
        ("pti=auto mitigations=auto", {}),
        ("pti=off", {"meltdown": "Vulnerable"}),
        ("mitigations=off", ALL_OFF),
        ("nospectre_v1 nospectre_v2", ALL_OFF),
        ("mds=off tsx_async_abort=off mmio-stale-data=off reg_file_data_sampling=off", VERW_OFF),
        ("mds=full spectre_v2=retpoline", {}),
        ("spectre_v2=eibrs spectre_v2_user=prctl spectre_bhi=on", {"spectre_v2": BHI + "SW loop"}),
        ("spectre_bhi=off", {"spectre_v2": BHI + "Vulnerable"}),
        ("retbleed=unret,nosmt", {"retbleed": "Mitigation: untrained return thunk; SMT disabled"}),
    ],
)
def test_known_switches_are_checked_by_effect(cmdline, sysfs):
    result = verify(cmdline, sysfs=sysfs)
    assert (result.problems, result.forced) == ((), ())
    assert set(cmdline.split()) <= set(result.checked)


@pytest.mark.parametrize(
    ("cmdline", "sysfs", "said"),
    [
        ("pti=off", {}, "still on"),
        ("pti=on", {"meltdown": "Vulnerable"}, "built with"),
        ("mitigations=off", {}, "meltdown says 'Mitigation: PTI'"),
        ("mitigations=auto", ALL_OFF, "CONFIG_CPU_MITIGATIONS"),
        ("spectre_v2=ibrs", {}, "needs IBRS"),
        ("spec_store_bypass_disable=on", {}, "needs SSBD"),
        ("spectre_v2_user=off", {"spectre_v2": BHI + "SW loop"}, "IBPB: conditional"),
        ("spectre_bhi=off", {"spectre_v2": BHI + "SW loop"}, "BHI: SW loop"),
        ("retbleed=off", {"retbleed": "Mitigation: Enhanced IBRS"}, "spectre_v2=off"),
        ("mds=full", {"mds": "Not affected"}, "not affected"),
        ("mds=off", {}, "Switch them off together: add mmio_stale_data=off."),
        ("tsa=off", {}, "came with Linux 6.16"),
        ("mitigations=auto,no_user_kernel", {}, "came with Linux 6.17"),
        ("nosmt", {}, "no sibling threads"),
        ("nopcid", {}, "no PCID to switch off. Emulation never offers it"),
        ("noinvpcid", {}, "no INVPCID"),
    ],
)
def test_a_switch_without_effect_is_refused_with_its_cause(cmdline, sysfs, said):
    result = verify(cmdline, sysfs=sysfs)
    assert not result.verified
    assert said in told(result.problems)


def test_off_switches_are_fine_on_an_unaffected_cpu():
    assert verify("pti=off mds=off retbleed=off srbds=off l1tf=off", base=UNAFFECTED).verified


def test_forced_isolation_is_seen_by_its_flag_and_labelled():
    result = verify("pti=on", base=UNAFFECTED, flags=["pti"])
    assert "pti=on" in result.checked
    assert "does not pay" in result.forced[0]
    assert Verification.model_validate_json(result.model_dump_json()) == result


def test_a_switch_that_forces_the_bug_is_labelled():
    assert verify("retbleed=force", sysfs={"retbleed": "Mitigation: IBRS"}).forced


def test_pti_under_pv_points_to_xpti():
    assert "xpti" in told(verify_arm(*xen_guest(cmdline="pti=on")).problems)


def test_mitigations_off_outranking_a_switch_is_explained_by_version():
    assert "6.7 to 6.16" in told(verify("mitigations=off pti=on", sysfs=ALL_OFF).problems)
    older = verify("mitigations=off mds=full", sysfs=ALL_OFF, kernel="6.1.0-40-amd64")
    assert "before Linux 6.17" in told(older.problems)


def test_a_switch_may_outrank_mitigations_off():
    isolated = ALL_OFF | {"meltdown": "Mitigation: PTI"}
    assert verify("mitigations=off pti=on", sysfs=isolated, kernel="6.17.8").verified


@pytest.mark.parametrize(("left", "verified"), [("user_user", True), ("user_kernel", False)])
def test_attack_vectors_are_read_from_the_log(left, verified):
    log = f"mitigations: Enabled attack vectors: {left}, SMT mitigations: auto"
    assert verify("mitigations=auto,no_user_kernel", log=log, kernel="7.0.4").verified == verified


def test_nopcid_is_checked_by_the_log_and_the_flag():
    assert "nopcid" in verify("nopcid", log="nopcid: PCID feature disabled").checked
    assert not verify("nopcid", log="noinvpcid: INVPCID feature disabled").verified
    assert "still hold pcid" in told(verify("nopcid", flags=["pcid"]).problems)


def test_nosmt_may_halve_the_cpus():
    result = verify("nosmt", vcpus=1)
    assert result.verified
    assert "nosmt" in result.checked


def test_switches_out_of_a_guests_reach_are_not_called_checked():
    words = ("l1tf=off", "gather_data_sampling=off")
    assert verify(" ".join(words)).unchecked == words


def test_other_words_are_checked_by_delivery():
    words = ("tomorrow=off", "tsx=off", 'note="two words"')
    assert verify(" ".join(words), log=unknown_to_kernel("tomorrow=off tsx=off")).unchecked == words


def test_a_word_cut_short_on_its_way_is_refused():
    arm, seen = guest("nokaslr")
    seen = seen.changed(cmdline=f"{OWN_WORDS} nokas")
    assert "did not reach" in told(verify_arm(arm, seen).problems)


def test_a_bad_value_gets_the_nearest_choice():
    assert "'pti=off'" in told(verify("pti=of").problems)


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("mitigation=off", "mitigations=off"),
        ("nopit", "nopti"),
        ("pit=off", "pti=off"),
        ("PTI=on", "pti=on"),
        ("taa=0", "tsx_async_abort=off"),
        ("mitigation=on", "mitigations=auto"),
        ("spectre_v1=off", "nospectre_v1"),
        ("spec_store_bypass=off", "spec_store_bypass_disable=off"),
    ],
)
def test_a_typo_counts_only_when_the_kernel_did_not_know_it(word, meant):
    assert f"'{meant}'" in told(verify(word, log=unknown_to_kernel(word)).problems)
    assert verify(word).unchecked == (word,)


@pytest.mark.parametrize("word", ["pcid", "pcid=on", "spectre_v1=on"])
def test_a_wish_to_keep_something_on_gets_no_switch_that_turns_it_off(word):
    booted = guest(word, log=unknown_to_kernel(word))
    assert "'no" not in told(verify_arm(*booted).problems or verify_pair(*guest(), *booted))


def test_nopti_works_though_older_kernels_list_it_as_unknown():
    result = verify("nopti", sysfs={"meltdown": "Vulnerable"}, log=unknown_to_kernel("nopti"))
    assert "nopti" in result.checked


def test_a_word_the_kernel_calls_malformed_is_refused():
    assert "malformed" in told(verify("idle=x", log="Malformed early option 'idle'").problems)

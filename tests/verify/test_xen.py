import pytest

from tests.support.observations import guest, told, xen_guest
from twinbench.mitigations.observation import XenHost
from twinbench.verify.arms import verify_arm

ALL_OFF = "BTI-Thunk: JMP, SPEC_CTRL: No, Other:"


@pytest.mark.parametrize(
    ("word", "state"),
    [
        ("xpti=true", {"xpti": True}),
        ("xpti", {"xpti": True}),
        ("xpti=dom0,domu=1", {"xpti": True}),
        ("xpti=off", {}),
        ("no-xpti", {}),
        ("xpti=no-domu", {}),
        ("pcid=on", {"pcid": True}),
        ("pcid=false", {}),
        ("spec-ctrl=no", {"settings": ALL_OFF}),
        ("spec-ctrl=no,bti-thunk=lfence", {"settings": ALL_OFF.replace("JMP", "LFENCE")}),
        ("spec-ctrl=ibrs,no-ssbd", {"settings": "SPEC_CTRL: IBRS+ SSBD-, Other: VERW"}),
    ],
)
def test_options_are_checked_against_the_log(word, state):
    assert word in verify_arm(*xen_guest(word, **state)).checked


@pytest.mark.parametrize(
    ("word", "state", "said"),
    [
        ("xpti=true", {}, "DomU disabled"),
        ("xpti=false", {"xpti": True}, "DomU enabled"),
        ("xpti=ture", {}, "'xpti=true'"),
        ("pcid=true", {}, "lacks PCID"),
        ("pcid=false", {"pcid": True}, "still uses PCID"),
        ("spec-ctrl=no", {}, "RETPOLINE"),
        ("spec-ctrl=ibrs", {}, "SPEC_CTRL: No"),
        ("no-xtpi", {"xen_log": '(XEN) parameter "no-xtpi" unknown!'}, "does not know it"),
        (
            "spec-ctrl=nope",
            {"xen_log": '(XEN) parameter "spec-ctrl" has invalid value "nope", rc=-22!'},
            "rejected its value",
        ),
    ],
)
def test_an_option_without_effect_is_refused(word, state, said):
    assert said in told(verify_arm(*xen_guest(word, **state)).problems)


def test_complaints_about_other_words_are_not_the_arms():
    assert verify_arm(*xen_guest("xpti=0", xen_log='parameter "placeholder" unknown!')).verified


def test_xpti_is_labelled_as_forced_only_where_a_pv_guest_does_not_need_it():
    assert "does not pay" in verify_arm(*xen_guest("xpti=true", xpti=True)).forced[0]
    affected = {"meltdown": "Unknown (XEN PV detected, hypervisor mitigation required)"}
    assert not verify_arm(*xen_guest("xpti=true", xpti=True, sysfs=affected)).forced
    assert not verify_arm(*xen_guest("xpti=true", xpti=True, virt="xen-hvm")).forced


def test_words_the_log_cannot_show_are_unchecked():
    words = ("sched=null", "spec-ctrl=gds-mit=no")
    assert verify_arm(*xen_guest(" ".join(words))).unchecked == words


def test_without_a_log_delivery_is_all_that_is_known():
    xen = XenHost(version="4.20", cmdline="xpti=true")
    assert verify_arm(*xen_guest("xpti=true", xen=xen)).unchecked == ("xpti=true",)
    assert "boot loader" in told(verify_arm(*xen_guest("xpti=false", xen=xen)).problems)


def test_xen_cmdline_without_a_xen_is_refused():
    assert "No Xen" in told(verify_arm(*guest(asked={"xen_cmdline": "xpti=true"})).problems)

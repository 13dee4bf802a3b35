import pytest

from tests.support.observations import told
from twinbench.plan.model import Arm, Comparison, Plan
from twinbench.verify.refusals import find_refusals

PV, HVM = {"virt": "xen-pv"}, {"virt": "xen-hvm"}


def refuse(first, second, *others):
    arms = [
        Arm(name=name, **keys) for name, keys in zip("abc", (first, second, *others), strict=False)
    ]
    compared = [Comparison(control="a", arm=arm.name) for arm in arms[1:]]
    plan = Plan(source="plan.toml", title="", arms=arms, workloads=(), comparisons=compared)
    return tuple(each.problem.changed(setting=each.text) for each in find_refusals(plan))


@pytest.mark.parametrize(
    ("cmdline", "said"),
    [
        ("pti=of", "'pti=off'"),
        ("pti=0", "'pti=off'"),
        ("mitigations=on", "'mitigations=auto'"),
        ("mds=on", "'mds=full'"),
        ("srbds=on", "Leave it out"),
        ("pti=banana", "Leave it out"),
        ("6.12", 'kernel = "6.12"'),
        ("vmlinuz-6.1.0-37-amd64", 'kernel = "6.1.0-37-amd64"'),
        ('GRUB_CMDLINE_LINUX_DEFAULT="quiet nopti"', "Give only what it holds: 'quiet nopti'"),
        ("nopti,nospectre_v2", "'nopti nospectre_v2'"),
        (
            "isolcpus=2,3,mitigations=auto,nosmt,nopcid",
            "'isolcpus=2,3 mitigations=auto,nosmt nopcid'",
        ),
        ("audit=0,selinux=0", "'audit=0 selinux=0'"),
        ("pti=off,", "'pti=off'"),
        ('"pti=off nosmt"', "Remove the quotes"),
        ("hvm", 'virt = "hvm"'),
        ("vcpus=4", "a key of an arm"),
        ("vm.swappiness=1", "'sysctl.vm.swappiness=1'"),
        ("pti=ON", "'pti=on'"),
        ("pti", "not a value"),
        ("nopcid=1", "'nopcid' alone"),
        ("mitigations=auto,no_user_kernal", "'mitigations=auto,no_user_kernel'"),
        ("nopti pti=on", "contradicts"),
        ("init=/bin/sh", "break the boot"),
        ("rdinit=/x", "break the boot"),
        ("root=/dev/sdb", "break the boot"),
        ("console=tty0", "break the boot"),
        ("-- pti=off", "Move it before the --"),
        ('note="open', "Close the quote"),
        ("xpti=false", "Move it to xen_cmdline"),
    ],
)
def test_a_wrong_word_is_refused_with_its_arm(cmdline, said):
    message = told(refuse({}, {"cmdline": cmdline}))
    assert message.startswith("arm b: ")
    assert said in message


@pytest.mark.parametrize(
    "cmdline",
    [
        "pti=on nopcid nosmt=force tomorrow=off",
        "mitigations=auto,nosmt,no_guest_host retbleed=ibpb,nosmt",
        "mitigations=,no_cross_thread",
        "nopti pti=off",
        'note="init=/x pti=of" init_on_alloc=0',
    ],
)
def test_sound_words_pass(cmdline):
    assert refuse({}, {"cmdline": cmdline}) == ()


@pytest.mark.parametrize(
    ("first", "second", "said"),
    [
        (PV | {"cmdline": "pti=off"}, PV | {"cmdline": "pti=on"}, "xpti=true"),
        (PV, PV | {"cmdline": "nopti"}, "arms a and b: the default against nopti"),
        (PV, PV | {"cmdline": "nopcid"}, "pcid= in xen_cmdline"),
        ({}, {"xen_cmdline": "xpti=true"}, "virt is auto"),
        (PV, PV | {"xen_cmdline": "xpti=flase"}, "'xpti=false'"),
        (PV, PV | {"xen_cmdline": "spec-ctrl=yes"}, "on by default"),
        (PV, PV | {"xen_cmdline": "pti=off"}, "Move it to cmdline"),
        (HVM, {"virt": "xen-pvh", "xen_cmdline": "xpti=true"}, '"pti=off" and "pti=on"'),
        (HVM, HVM | {"xen_cmdline": "pcid=false"}, "nopcid"),
    ],
)
def test_a_switch_at_the_wrong_level_points_to_the_right_one(first, second, said):
    assert said in told(refuse(first, second))


def test_pv_against_hvm_may_each_use_their_own_isolation():
    protected = PV | {"xen_cmdline": "xpti=true"}
    assert refuse(protected, HVM | {"cmdline": "pti=on"}, PV | {"xen_cmdline": "xpti=false"}) == ()


def test_arms_that_are_not_compared_may_differ_in_anything():
    assert refuse(PV, HVM, HVM | {"xen_cmdline": "xpti=true"}) == ()

"""Arms that are written differently, and differ in nothing."""

import pytest

from tests.support.observations import guest, told, unknown_to_kernel
from tests.verify.test_refusals import refuse
from twinbench.plan.reader import read_plan
from twinbench.verify.arms import verify_arm, verify_pair


@pytest.mark.parametrize(
    ("word", "said"),
    [
        ("noibrs", "use spectre_v2=off"),
        ("noibpb pti=auto", "use spectre_v2_user=off"),
        ("dis_ucode_ldr", "loads no microcode"),
        ("intel_idle.max_cstate=1", "sleep states"),
        ("intel_pstate=disable", "use `host_cmdline`"),
        ("iommu=pt", "has no IOMMU"),
        ("quiet", "Every guest boots with it"),
        ("no_timer_check", "Every guest boots with it"),
        ("ro", "mounts the guest's root disk"),
    ],
)
def test_a_word_that_cannot_act_needs_no_boot_to_be_refused(word, said):
    assert said in told(refuse({"cmdline": "nosmt"}, {"cmdline": f"nosmt {word}"}))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"cmdline": "noibrs noibpb nopti"}),
        ({}, {"cmdline": "dis_ucode_ldr", "vcpus": 2}),
        ({}, {"host_cmdline": "dis_ucode_ldr"}),
        ({"virt": "metal"}, {"virt": "metal", "cmdline": "intel_pstate=disable"}),
        ({"image": "el7.qcow2"}, {"image": "el7.qcow2", "cmdline": "noibrs"}),
        ({"cmdline": "noibrs"}, {"cmdline": "noibrs"}),
        ({}, {"cmdline": "isolcpus=2,3 nohz_full=2-3,5 mitigations=auto,nosmt"}),
        ({}, {"cmdline": "clearcpuid=smap,pti pci=nomsi,hpiosize=1 iommu=soft"}),
        ({"cmdline": "-- 6.1"}, {"cmdline": "-- 6.12 a,b"}),
    ],
)
def test_arms_that_may_differ_or_are_meant_to_be_alike_are_let_through(first, second):
    assert refuse(first, second) == ()


def test_an_idle_word_on_the_host_is_refused_too():
    assert "use spectre_v2=off" in told(refuse({}, {"host_cmdline": "noibrs"}))


def test_a_word_that_the_booted_kernel_does_not_know_is_no_difference():
    message = told(verify_pair(*guest(), *guest("turbo=1", log=unknown_to_kernel("turbo=1"))))
    assert "does not know it" in message and "after a lone --" in message


def test_the_controls_unknown_word_is_none_either():
    assert told(verify_pair(*guest("a", log=unknown_to_kernel("a")), *guest())).startswith("a: ")


@pytest.mark.parametrize(
    "words", ["audit=0 splash", "splash -- mode=fast", "splash tsx=on", "split_lock_detect=off"]
)
def test_it_does_no_harm_beside_a_word_that_acts(words):
    arm, seen = guest(words, log=unknown_to_kernel("splash tsx=on split_lock_detect=off"))
    assert verify_pair(*guest(), arm, seen) == ()
    assert verify_arm(arm, seen).verified


def test_a_parameter_of_no_module_and_a_sysctl_that_was_not_set_are_none():
    typo = guest("rcupdate.rcu_fast=1", unknown_parameters=("rcupdate.rcu_fast",))
    assert "load rcupdate" in told(verify_pair(*guest(), *typo))
    log = "Failed to set sysctl parameter 'vm/swapiness=1': parameter not found"
    assert "sysctl" in told(verify_pair(*guest(), *guest("sysctl.vm.swapiness=1", log=log)))


def test_a_modules_parameter_must_differ_from_the_other_arms():
    def reading(value, words=""):
        return guest(words, parameters={"virtio_net.napi_tx": value})

    assert verify_pair(*reading("Y"), *reading("N", "virtio-net.napi_tx=0")) == ()
    assert "reads 'Y'" in told(verify_pair(*reading("Y"), *reading("Y", "virtio_net.napi_tx=1")))


def test_neither_order_nor_hyphens_make_a_difference():
    first, second = guest("audit=0 init_on_alloc=0"), guest("init-on-alloc=0 audit=0")
    assert "two ways to write the same thing" in told(verify_pair(*first, *second))
    assert verify_pair(*guest("audit=0 audit=1"), *guest("audit=1 audit=0 x=1")) == ()


def test_a_parameter_that_the_hosts_module_does_not_have_is_no_difference():
    control, arm = guest(), guest(asked={"host_cmdline": "kvm_intel.eptt=0"})
    hosts = guest()[1], guest(unknown_parameters=("kvm_intel.eptt",))[1]
    assert told(verify_pair(*control, *arm, hosts)).startswith("kvm_intel.eptt=0: ")


def test_one_factors_words_for_user_space_do_not_swallow_the_next_factors():
    text = """
    workloads = ["syscall"]
    factors.mode = {a = {}, b = {cmdline = "audit=0 -- mode=fast"}}
    factors.patch = {off = {cmdline = "pti=off"}, on = {cmdline = "-- x"}}
    """
    lines = [arm.cmdline for arm in read_plan(text, "my.toml").arms]
    assert lines == ["pti=off", "-- x", "audit=0 pti=off -- mode=fast", "audit=0 -- mode=fast x"]

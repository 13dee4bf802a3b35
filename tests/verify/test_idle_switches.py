import pytest

from tests.support.observations import guest, told
from tests.support.server_listings import GUESTS, HOSTS, boot
from twinbench.plan.model import Arm, Cpu
from twinbench.verify.arms import verify_arm, verify_pair
from twinbench.verify.host import verify_host_pair
from twinbench.verify.pair_words import find_idle_difference


def compare(listing, words, **more):
    return verify_pair(*boot(listing, words, **more), *boot(listing, **more))


def compare_hosts(cpu, words):
    off, default = (boot(HOSTS[cpu], each, "metal")[1] for each in (words, ""))
    return verify_host_pair(Arm(name="a", host_cmdline=words), off, Arm(name="b"), default)


@pytest.mark.parametrize(
    ("cpu", "word", "cause"),
    [
        ("rome", "vmscape=off", "on every CPU"),
        ("ice", "gather_data_sampling=off", "when the host pays"),
        ("skylake", "srbds=off", "host's microcode"),
        ("skylake", "l1tf=off", "only on entering a guest"),
        ("turin", "spec_rstack_overflow=off", "only against a guest"),
    ],
)
def test_what_only_the_host_pays_for_is_refused_in_a_guest_and_priced_on_the_host(cpu, word, cause):
    said = told(compare(GUESTS[cpu], word))
    assert cause in said and f'host_cmdline = "{word}"' in said
    assert "is not affected" not in said
    assert compare_hosts(cpu, word) == []


@pytest.mark.parametrize(
    ("cpu", "words", "fix"),
    [
        ("ice", "mmio_stale_data=off", "neither `cmdline` nor `host_cmdline`"),
        ("cascade", "mds=off tsx_async_abort=off mmio_stale_data=off", "passed through"),
        ("cascade", "retbleed=off", "Add spectre_v2=off"),
    ],
)
def test_a_switch_that_changes_only_its_text_is_refused_in_guests_and_on_hosts(cpu, words, fix):
    assert fix in told(compare(GUESTS[cpu], words))
    assert fix in told(compare_hosts(cpu, words))


def test_vmscape_alone_is_refused_on_a_host_where_another_barrier_covers_it():
    assert "Add spec_rstack_overflow=off" in told(compare_hosts("turin", "vmscape=off"))
    assert compare_hosts("turin", "vmscape=off spec_rstack_overflow=off") == []


@pytest.mark.parametrize(
    ("cpu", "words"),
    [
        ("cascade", "retbleed=off spectre_v2=off"),
        ("skylake", "mds=off tsx_async_abort=off mmio_stale_data=off"),
        ("milan", "spec_rstack_overflow=off"),
        ("turin", "mitigations=off vmscape=off"),
    ],
)
def test_the_same_switches_pass_where_they_act(cpu, words):
    assert compare(GUESTS[cpu], words) == ()


@pytest.mark.parametrize(
    ("name", "value", "file", "line"),
    [
        ("tsa", "vm", "tsa", "Mitigation: Clear CPU buffers: VM"),
        ("spectre_bhi", "vmexit", "spectre_v2", "Mitigation: IBRS; BHI: Vulnerable, KVM: SW loop"),
        (
            *("indirect_target_selection", "vmexit", "indirect_target_selection"),
            "Mitigation: Vulnerable, KVM: Not affected",
        ),
    ],
)
def test_a_value_for_hosts_is_the_same_as_off_in_a_guest(name, value, file, line):
    listing = GUESTS["milan"] | GUESTS["sapphire"] | {"tsa": "Mitigation: Clear CPU buffers"}
    hostly = boot(listing, f"{name}={value}", sysfs={file: line})
    off = boot(listing, f"{name}=off", sysfs={file: "Vulnerable; BHI: Vulnerable"})
    assert "runs no guests of its own" in told(verify_pair(*off, *hostly))
    assert verify_pair(*hostly, *boot(listing)) == ()


def test_a_mitigation_for_guests_is_refused_on_metal_but_microcode_is_not():
    assert "guest's arm" in told(compare(HOSTS["cascade"], "vmscape=off", virt="metal"))
    assert compare(HOSTS["cascade"], "gather_data_sampling=off", virt="metal") == ()


def test_an_arm_that_says_it_runs_guests_may_price_its_own_work_for_them():
    assert compare(GUESTS["turin"], "spec_rstack_overflow=off", cpu=Cpu(add=("svm",))) == ()


def test_turning_it_on_in_a_guest_is_not_blamed_on_the_cpu_either():
    on = guest("vmscape=ibpb", base=GUESTS["rome"], asked={"virt": "kvm"})
    assert verify_arm(*on).unchecked == ("vmscape=ibpb",)
    assert "only its host pays" in told(verify_pair(*boot(GUESTS["rome"]), *on))


def test_split_huge_pages_are_known_to_be_the_hosts_before_any_boot():
    word, default = "kvm.nx_huge_pages=off", Arm(name="b")
    assert "host_cmdline" in told(find_idle_difference(Arm(name="a", cmdline=word), default))
    assert find_idle_difference(Arm(name="a", host_cmdline=word), default) == []

from tests.support.observations import MIB, guest, xen_guest
from twinbench.verify.changes import differences


def changes(first, second):
    return {each.what: (each.control, each.arm) for each in differences(first[1], second[1])}


def test_sysfs_lines_and_flags_are_listed():
    assert changes(guest(sysfs={"meltdown": "Vulnerable"}), guest(sysfs={"tsa": "Vulnerable"})) == {
        "meltdown": ("Vulnerable", "Mitigation: PTI"),
        "tsa": ("absent", "Vulnerable"),
        "cpu flag pti": ("absent", "present"),
    }


def test_type_kernel_and_size_are_listed():
    other = guest(virt="kvm", kernel="6.1.0", kernel_build="#2", vcpus=4, memory=2000 * MIB)
    assert list(changes(guest(), other)) == ["virt", "kernel", "vcpus", "memory"]


def test_a_rebuilt_kernel_is_told_apart():
    assert list(changes(guest(kernel_build="#1"), guest(kernel_build="#2"))) == ["kernel build"]


def test_xpti_is_listed():
    assert changes(xen_guest(), xen_guest(xpti=True)) == {
        "xpti": ("Dom0 disabled, DomU disabled", "Dom0 enabled, DomU enabled")
    }


def test_two_boots_of_one_arm_do_not_differ():
    assert changes(guest(), guest(memory=953 * MIB, log="later")) == {}

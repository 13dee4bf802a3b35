import pytest

from tests.support.observations import MIB, guest, told, xen_guest
from twinbench.verify.arms import verify_arm
from twinbench.verify.host import verify_host
from twinbench.verify.outcomes import Verification


def test_type_kernel_and_size_are_checked():
    result = verify_arm(*guest(), kernel="6.12.40-amd64")
    assert result.checked == ("virt=qemu", "kernel=6.12.40-amd64", "vcpus=2", "memory=1024M")


@pytest.mark.parametrize(
    ("state", "said"),
    [
        ({"asked": {"virt": "kvm"}, "virt": "qemu"}, "its type as qemu"),
        ({"kernel": "6.1.0-40-amd64"}, "runs 6.1.0-40-amd64"),
        ({"vcpus": 1}, "1 CPU online"),
        ({"memory": 700 * MIB}, "has 700M"),
        ({"memory": 2000 * MIB}, "has 2000M"),
        ({"asked": {"env": {"MODE": "x"}}, "env": {}}, "env.MODE"),
        ({"asked": {"env": {"MODE": "x"}}, "env": {"MODE": "y"}}, "another value"),
        ({"asked": {"setup": "false"}, "setup_done": False}, "status 0"),
    ],
)
def test_a_guest_unlike_its_arm_is_refused(state, said):
    assert said in told(verify_arm(*guest(**state), kernel="6.12.40-amd64").problems)


def test_a_small_guest_may_lose_much_of_its_memory_to_the_kernel():
    assert verify_arm(*guest(asked={"memory": 256 * MIB}, memory=150 * MIB)).verified


def test_the_command_line_may_shrink_the_guest():
    assert verify_arm(*guest("maxcpus=1 mem=400M", vcpus=1, memory=350 * MIB)).verified


def test_what_has_no_visible_effect_is_listed_as_unchecked():
    asked = {"kernel": "6.12", "image": "own.qcow2", "env": {"MODE": "x"}, "setup": "true"}
    result = verify_arm(*guest(asked=asked))
    assert result.unchecked == ("kernel=6.12", "image=own.qcow2", "env.MODE", "setup")


def test_an_hvm_guest_must_use_its_pv_disk_driver():
    assert verify_arm(*xen_guest(virt="xen-hvm")).verified
    emulated = verify_arm(*xen_guest(virt="xen-hvm", disk_driver="sd"))
    assert "is sd, and not vbd" in told(emulated.problems)


def test_what_a_guest_says_cannot_drive_the_terminal():
    assert "\x1b" not in told(verify_arm(*guest(virt="\x1b[2Jkvm")).problems)


def test_what_is_said_of_a_host_quotes_it_unchanged():
    arm, seen = guest(kernel="6.1.0-guest")
    found = verify_host(arm, seen, Verification(), kernel="6.12.40-amd64", usual_cpus=2)
    assert "host kernel=6.12.40-amd64" in told(found.problems)
    assert "runs 6.1.0-guest" in told(found.problems)

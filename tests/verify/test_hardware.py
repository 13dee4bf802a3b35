import pytest

from tests.support.observations import MIB, guest, told, xen_guest
from twinbench.verify.arms import verify_arm, verify_pair

EMULATED = {"devices": "emulated"}
SWAPPY = {"sysctl": {"vm.swappiness": "10"}}


@pytest.mark.parametrize(
    ("asked", "seen", "setting"),
    [
        ({"threads": 2}, {"threads": 2}, "threads=2"),
        ({"hugepages": 2 * MIB}, {"huge_bytes": 1024 * MIB}, "hugepages=2M"),
        (EMULATED, {"disk_driver": "sd", "card_driver": "e1000"}, "devices=emulated"),
        (SWAPPY, SWAPPY, "sysctl vm.swappiness=10"),
        ({"sysctl": {"a.b": "0x10 2"}}, {"sysctl": {"a.b": "16 2 3"}}, "sysctl a.b=0x10 2"),
    ],
)
def test_a_setting_is_seen_by_its_effect(asked, seen, setting):
    result = verify_arm(*guest(asked=asked, **seen))
    assert result.verified and setting in result.checked


@pytest.mark.parametrize(
    ("asked", "seen", "said"),
    [
        ({"threads": 2}, {"threads": 1}, "sees 1 thread to a core"),
        ({"threads": 1}, {"threads": 2}, "sees 2 threads to a core"),
        ({"hugepages": 2 * MIB}, {}, "took only 0M"),
        (EMULATED, {}, "disk is virtio_blk, and not sd"),
        (EMULATED, {"disk_driver": "sd", "card_driver": "vif"}, "card is vif, and not e1000"),
        (SWAPPY, {"sysctl": {"vm.swappiness": "100"}}, "reads '100'"),
        (SWAPPY, {"sysctl_errors": {"vm.swappiness": "Invalid argument"}}, "refused it: Invalid"),
    ],
)
def test_a_setting_without_its_effect_is_a_problem(asked, seen, said):
    assert said in told(verify_arm(*guest(asked=asked, **seen)).problems)


def test_an_hvm_guest_that_fell_back_on_an_emulated_card_is_a_problem():
    assert "not vif" in told(verify_arm(*xen_guest(virt="xen-hvm", card_driver="e1000")).problems)


def test_a_sysctl_that_only_sets_the_default_is_no_comparison():
    arm = guest(asked=SWAPPY, **SWAPPY)
    assert "In both arms it reads '10'" in told(verify_pair(*guest(**SWAPPY), *arm))
    assert verify_pair(*guest(sysctl={"vm.swappiness": "60"}), *arm) == ()

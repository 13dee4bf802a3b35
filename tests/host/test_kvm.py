import grp
import os
import pwd

import pytest

from twinbench.host import kvm

KVM_GID = 4321


@pytest.fixture
def deny(host, monkeypatch):
    """Refuse the device, as no file mode would when the tests run as root."""

    def refuse(device):
        raise PermissionError

    def arrange(*, mode=0o660, gid=KVM_GID, members=(), login_groups=()):
        device = host.write("dev/kvm", "")
        real_stat = type(device).stat
        status = os.stat_result((mode, 0, 0, 1, 0, gid, 0, 0, 0, 0))
        monkeypatch.setattr(
            type(device),
            "stat",
            lambda path, **how: status if path == device else real_stat(path, **how),
        )
        monkeypatch.setattr(kvm, "_try_opening", refuse)
        monkeypatch.setattr(grp, "getgrgid", lambda n: grp.struct_group(("kvm", "", n, members)))
        monkeypatch.setattr(pwd, "getpwuid", lambda n: pwd.struct_passwd(("ada", *[""] * 6)))
        monkeypatch.setattr(os, "getgroups", lambda: list(login_groups))
        return kvm.why_no_kvm(host.root)

    return arrange


def test_a_device_that_opens_is_no_obstacle(host):
    host.write("dev/kvm", "")
    assert kvm.why_no_kvm(host.root) is None


def test_a_cpu_without_the_flag_points_to_the_firmware(host):
    host.set_flags("sse2")
    assert "firmware" in kvm.why_no_kvm(host.root)


def test_a_virtual_machine_without_the_flag_needs_nesting_even_if_it_has_a_device(host):
    host.set_flags("hypervisor")
    host.write("dev/kvm", "")
    assert "nested virtualization" in kvm.why_no_kvm(host.root)


def test_xens_dom0_is_not_told_to_turn_on_nesting(host):
    host.set_flags("hypervisor")
    host.write("proc/xen/capabilities", "control_d")
    assert "Xen arms" in kvm.why_no_kvm(host.root)


def test_another_architecture_cannot_run_the_guests_under_kvm(host):
    host.write("proc/cpuinfo", "processor\t: 0\nFeatures\t: fp asimd")
    host.write("dev/kvm", "")
    assert "not an x86 CPU" in kvm.why_no_kvm(host.root)


@pytest.mark.parametrize(("flag", "module"), [("vmx", "kvm_intel"), ("svm", "kvm_amd")])
def test_a_missing_module_is_named(host, flag, module):
    host.set_flags(flag)
    assert f"modprobe {module}" in kvm.why_no_kvm(host.root)


def test_a_loaded_module_without_a_device_points_to_the_container(host):
    host.write("sys/module/kvm_intel/refcnt", 0)
    assert "container" in kvm.why_no_kvm(host.root)


def test_a_user_outside_the_group_is_told_to_join(deny):
    assert "usermod -aG kvm" in deny(members=["someone"])


def test_a_user_who_joined_during_this_login_is_told_to_log_in_again(deny):
    assert "newgrp kvm" in deny(members=["ada"])


def test_a_refused_member_is_pointed_to_the_security_policy(deny):
    assert "security policy" in deny(members=["ada"], login_groups=[KVM_GID])


@pytest.mark.parametrize("device", [{"gid": 0}, {"mode": 0o600}])
def test_nobody_is_told_to_join_roots_group_or_one_without_access(deny, device):
    assert "chgrp kvm" in deny(**device)

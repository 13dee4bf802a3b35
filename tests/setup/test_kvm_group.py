import pytest

SHADOW_SG = 'JOINED="$JOINED $1" PRIMARY=$1 exec sh -c "$3"'
UTIL_LINUX_SG = 'JOINED=$1 PRIMARY=$1 exec sh -c "$3"'
COMMAND = """exec_with_kvm device sh -c 'echo "$PRIMARY|$0|$1"; exit 7' "not slow" "it's \\$x" """


@pytest.fixture
def host(sandbox):
    (sandbox.root / "device").touch()
    sandbox.fake("stat", "echo crw-rw---- kvm")
    sandbox.fake("usermod")
    sandbox.log_in("ada")
    return sandbox


def join(host):
    result = host.call("kvm.sh", "join_kvm_group device")
    assert result.returncode == 0
    return result


def test_a_user_outside_the_group_is_told_and_added(host):
    host.give_sudo()
    assert "not in the kvm group" in join(host).stdout
    assert host.calls("usermod") == ["usermod --append --groups kvm ada"]


def test_without_sudo_set_up_warns_and_goes_on(host):
    assert "usermod --append --groups kvm ada" in join(host).stderr


def test_a_member_is_not_added_again(host):
    host.log_in("ada", user_groups="kvm")
    assert join(host).stdout == ""


@pytest.mark.parametrize("device", ["crw-rw---- root", "crw------- kvm", "crw-rw-rw- kvm"])
def test_nobody_joins_roots_group_or_one_that_gains_nothing(host, device):
    host.fake("stat", f"echo {device}")
    assert join(host).stdout == ""


def test_without_the_device_there_is_no_group_to_join(host):
    (host.root / "device").unlink()
    assert join(host).stdout == ""


@pytest.mark.parametrize(("sg", "primary"), [(SHADOW_SG, "ada"), (UTIL_LINUX_SG, "kvm")])
def test_a_group_newer_than_the_login_is_used_at_once(host, sg, primary):
    host.log_in("ada", user_groups="kvm")
    host.fake("sg", sg)
    result = host.call("kvm.sh", COMMAND)
    assert (result.returncode, result.stdout) == (7, f"{primary}|not slow|it's $x\n")


@pytest.mark.parametrize("groups", ["", "kvm"])
def test_otherwise_the_command_runs_as_it_is(host, groups):
    host.log_in("ada", user_groups=groups, login_groups=groups)
    assert host.call("kvm.sh", COMMAND).stdout == "|not slow|it's $x\n"

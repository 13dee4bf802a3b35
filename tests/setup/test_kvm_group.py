import pytest

SHADOW_SG = 'JOINED="$JOINED $1" PRIMARY=$1 exec sh -c "$3"'
UTIL_LINUX_SG = 'JOINED=$1 PRIMARY=$1 exec sh -c "$3"'
JOIN_LIBVIRT = "announce_libvirt_group .; join_libvirt_group ."
COMMAND = """exec_with_groups . sh -c 'echo "$PRIMARY|$0|$1"; exit 7' "not slow" "it's \\$x" """


@pytest.fixture
def host(sandbox):
    for name in "dev/kvm", "proc/cpuinfo", "run/libvirt/virtqemud-sock":
        (sandbox.root / name).parent.mkdir(parents=True)
        (sandbox.root / name).write_text("flags : fpu vmx")
    sandbox.fake("stat", "echo crw-rw---- kvm")
    sandbox.fake("usermod")
    sandbox.log_in("ada")
    return sandbox


def join(host, command="join_kvm_group dev/kvm"):
    result = host.call("kvm.sh", command)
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
    (host.root / "dev/kvm").unlink()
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


def test_the_libvirt_group_is_joined_after_saying_what_it_gives_away(host):
    host.give_sudo()
    said = join(host, JOIN_LIBVIRT).stdout
    assert "all that root can" in said and "LIBVIRT_GROUP=no" in said
    assert host.calls("usermod") == ["usermod --append --groups libvirt ada"]


@pytest.mark.parametrize("case", ["declined", "emulated", "member", "root"])
def test_nobody_joins_libvirt_against_their_word_or_for_nothing(host, case):
    host.give_sudo()
    host.env["LIBVIRT_GROUP"] = "no" if case == "declined" else ""
    host.log_in("root" if case == "root" else "ada", user_groups="libvirt" * (case == "member"))
    if case == "emulated":
        (host.root / "proc/cpuinfo").write_text("flags : fpu hypervisor")
    assert (join(host, JOIN_LIBVIRT).stdout, host.calls("sudo")) == ("", [])


@pytest.mark.parametrize(
    ("sg", "daemon", "joined"),
    [
        (SHADOW_SG, True, ["kvm", "libvirt", "ada"]),
        (UTIL_LINUX_SG, True, ["libvirt"]),
        (UTIL_LINUX_SG, False, ["kvm"]),
    ],
)
def test_both_new_groups_are_used_at_once_or_else_the_one_that_gives_most(host, sg, daemon, joined):
    host.log_in("ada", user_groups="kvm libvirt")
    host.fake("sg", sg)
    if not daemon:
        (host.root / "run/libvirt/virtqemud-sock").unlink()
    assert host.call("kvm.sh", "exec_with_groups . id -nG").stdout.split()[1:] == joined
    assert host.call("kvm.sh", COMMAND).stdout.endswith("|not slow|it's $x\n")

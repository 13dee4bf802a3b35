import pytest

APT_GET = """case $* in
    *--print-uris*) [[ -z $UNOFFERED ]] || exit 100
        echo "After this operation, 574 MB of additional disk space will be used." ;;
    *--simulate*) echo "Inst zstd (1.5.4+dfsg2-5 Debian:12 [amd64]) []"
        for name in $UPGRADED; do echo "Inst $name [1-1] (1-2 Debian:12 [amd64])"; done ;;
    update*) echo "W: Failed to fetch InRelease"; exit "${UPDATE_STATUS:-0}" ;;
    install*) echo "$DPKG_SAYS"; for n in {1..600}; do echo "Unpacking number $n"; done
        [[ -z $APT_FAILS ]] || { echo "E: dpkg was interrupted" >&2; exit 100; }
        : >"$ROOT/missing"
        [[ $* != *packer* ]] || mv "$ROOT/packer" "$ROOT/bin" ;;
esac"""
APT_CACHE = (
    '[[ " $UNOFFERED " == *" $2 "* ]] && OFFERED="(none)"; echo "  Candidate: ${OFFERED:-2025}"'
)
DPKG_QUERY = 'for name; do grep -qxe "$name" "$ROOT/missing" || echo "installed $name"; done'


@pytest.fixture
def host(sandbox):
    """A Debian host with every package and with Packer, as an ordinary user."""
    sandbox.fake("apt-get", APT_GET)
    sandbox.fake("apt-cache", APT_CACHE)
    sandbox.fake("dpkg-query", DPKG_QUERY)
    sandbox.fake("packer", "echo Packer v1.6.6")
    sandbox.fake("uname", "echo Linux x86_64")
    sandbox.fake("stat", "echo crw-rw-rw- kvm")
    sandbox.fake_python()
    sandbox.log_in("ada")
    sandbox.env["LIBVIRT_GROUP"] = "no"  # or the tests would depend on this machine's CPU
    lack(sandbox)
    return sandbox


def lack(host, *packages):
    (host.root / "missing").write_text("\n".join(packages))


def set_up(host, *arguments):
    return host.run([host.scripts / "setup", *arguments])


def installs(host):
    calls = host.calls("apt-get install")
    return [call for call in calls if "--print-uris" not in call and "--simulate" not in call]


def test_it_says_what_it_installs_and_the_disk_it_takes_before_it_does(host):
    host.give_sudo()
    lack(host, "mmdebstrap", "zstd")
    result = set_up(host)
    assert result.returncode == 0
    before = result.stdout[: result.stdout.index("Installing the packages")]
    assert "With apt: mmdebstrap zstd\n" in before
    assert "574 MB" in before and "4 GB" in before
    (install,) = installs(host)
    assert "--no-install-recommends" in install and install.endswith(" mmdebstrap zstd")


@pytest.fixture
def bare(host):
    host.give_sudo()
    lack(host, "zstd")
    return host


def test_it_prints_its_steps_and_keeps_what_apt_and_pip_print_in_a_log(bare):
    result = set_up(bare)
    said, log = result.stdout + result.stderr, bare.log.read_text()
    assert len(said.splitlines()) < 16 and str(bare.log) in said
    for line in ("Failed to fetch", "Unpacking number 1\n", "Collecting click"):
        assert line in log and line not in said
    set_up(bare)
    assert bare.log.read_text() == log


def test_a_failure_shows_the_end_of_the_log_and_names_it(bare):
    bare.env["APT_FAILS"] = "yes"
    result = set_up(bare)
    assert result.returncode == 1 and len(result.stderr.splitlines()) < 20
    end = f"number 600\n    E: dpkg was interrupted\nThe whole log is {bare.log}\n"
    assert end in result.stderr
    assert bare.calls("python -m") == []


def test_a_failure_shows_a_cause_that_dpkg_went_past(bare):
    cause = "dpkg: error processing package zstd (--configure):\n no space left"
    bare.env |= {"APT_FAILS": "yes", "DPKG_SAYS": cause}
    assert "zstd (--configure):\n     no space left\n    ...\n" in set_up(bare).stderr


def test_a_failed_refresh_is_a_warning_with_its_cause(bare):
    bare.env["UPDATE_STATUS"] = "100"
    result = set_up(bare)
    assert result.returncode == 0 and "W: Failed to fetch" in result.stderr


@pytest.mark.parametrize(
    ("typed", "agreed"),
    [("y\n", True), ("Yes\n", True), ("n\n", False), ("\n", False), ("\x04", False)],
)
def test_on_a_terminal_it_asks_before_it_upgrades_what_the_host_has(bare, typed, agreed):
    bare.env["UPGRADED"] = "libssl3 libc6"
    with bare.on_terminal([bare.scripts / "setup"]) as terminal:
        assert b"already has:\r\n  libc6 libssl3\r\n" in terminal.sees("Upgrade them? [y/N]")
        assert installs(bare) == []
        terminal.press(typed)
        assert terminal.process.wait(60) == (0 if agreed else 1)
    assert bool(installs(bare)) == (bare.project / ".venv").exists() == agreed


@pytest.mark.parametrize("command", ['"$0" >/dev/null 2>&1', 'CI=false "$0"'])
def test_it_also_asks_when_its_output_goes_elsewhere(bare, command):
    bare.env["UPGRADED"] = "libc6"
    with bare.on_terminal(["bash", "-c", command, bare.scripts / "setup"]) as terminal:
        assert b"libc6" in terminal.sees("Upgrade them? [y/N]")
        terminal.press("n\n")
        assert terminal.process.wait(60) == 1
    assert installs(bare) == []


@pytest.mark.parametrize("variables", [{}, {"UPGRADED": "libc6", "CI": "true"}])
def test_otherwise_a_terminal_is_asked_nothing(bare, variables):
    bare.env |= variables
    with bare.on_terminal([bare.scripts / "setup"]) as terminal:
        assert terminal.process.wait(60) == 0
    assert len(installs(bare)) == 1


def test_without_a_terminal_it_names_the_upgrades_and_goes_on(bare):
    bare.env["UPGRADED"] = "libc6"
    result = set_up(bare)
    assert result.returncode == 0 and result.stderr.endswith("already has:\n  libc6\n")


@pytest.mark.parametrize(
    ("capabilities", "expected"),
    [("control_d\n", ["libvirt-daemon-driver-xen", "qemu-system-xen"]), ("", [])],
)
def test_only_a_dom0_gets_libvirts_xen_driver(host, capabilities, expected):
    (host.root / "capabilities").write_text(capabilities)
    result = host.call("apt.sh", "xen_packages capabilities")
    assert (result.returncode, result.stdout.split()) == (0, expected)


def test_the_second_time_it_installs_nothing_and_asks_nothing_of_sudo(host):
    host.give_sudo()
    lack(host, "zstd")
    set_up(host)
    (host.root / "calls").write_text("")
    assert set_up(host).stdout == f"Set up. The command is {host.project}/.venv/bin/twinbench\n"
    assert host.calls("sudo") == host.calls("apt-get") == host.calls("python -m") == []


def test_root_needs_no_sudo(host):
    host.log_in("root")
    lack(host, "zstd")
    assert set_up(host).returncode == 0
    assert len(installs(host)) == 1


def test_a_user_without_sudo_gets_the_command_to_hand_to_root(host):
    lack(host, "zstd")
    result = set_up(host)
    assert result.returncode == 1
    assert "Have root run this" in result.stderr and result.stderr.endswith(" zstd\n")
    assert host.calls("apt-get") == []


def test_sudo_never_asks_for_a_password_without_a_terminal(host):
    host.fake("sudo", "exit 1")
    lack(host, "zstd")
    assert set_up(host).returncode == 1
    assert host.calls("sudo") == ["sudo --non-interactive true"]


def test_the_tools_for_lint_and_tests_come_only_with_dev(host):
    host.give_sudo()
    lack(host, "shellcheck", "tmux")
    set_up(host)
    assert installs(host) == []
    set_up(host, "--dev")
    assert installs(host)[0].endswith(" shellcheck tmux")


def test_a_package_that_is_not_offered_points_to_ubuntus_universe(host):
    host.give_sudo()
    lack(host, "debian-archive-keyring", "zstd")
    host.env["UNOFFERED"] = "debian-archive-keyring"
    result = set_up(host)
    assert result.returncode == 1
    assert "does not offer debian-archive-keyring." in result.stderr and "universe" in result.stderr
    assert "W: Failed to fetch" in result.stderr
    assert installs(host) == []


def test_the_distributions_packer_comes_before_the_official_release(host):
    host.give_sudo()
    (host.bin / "packer").rename(host.root / "packer")
    assert set_up(host).returncode == 0
    assert installs(host)[0].endswith(" packer")
    assert not host.tools.exists()


def test_without_a_packer_package_the_official_release_is_announced_and_fetched(host):
    host.give_sudo()
    (host.bin / "packer").unlink()
    host.env["UNOFFERED"] = "packer"
    host.fake("curl", "exit 22")
    assert "Packer's qemu plugin" in set_up(host).stdout
    assert len(host.calls("curl")) == 1
    assert host.calls("sudo") == []


def without_keys(host):
    script = host.scripts / "setup"
    script.write_text(script.read_text().replace("/usr/share/keyrings", str(host.root)))


@pytest.mark.parametrize(
    ("lacking", "offered", "said"),
    [
        ("python3-venv", "3.10.6-1~22.04", "no Python 3.11"),
        ("debian-archive-keyring", "2021.1.1ubuntu2", "no key for Debian 13"),
        ("zstd", "1.5", "no key for Debian 13"),
    ],
)
def test_a_host_that_is_too_old_is_refused_before_apt_changes_it(host, lacking, offered, said):
    host.give_sudo()
    lack(host, lacking)
    without_keys(host)
    host.env["OFFERED"] = offered
    if lacking == "python3-venv":
        host.fake("python", "exit 1")
    result = set_up(host)
    assert (result.returncode, installs(host)) == (1, [])
    assert said in result.stderr and "Ubuntu 24.04 or later" in result.stderr


def test_keys_that_apt_is_about_to_bring_need_not_be_there_yet(host):
    host.give_sudo()
    lack(host, "debian-archive-keyring")
    without_keys(host)
    host.env["OFFERED"] = "2023.4ubuntu1"
    assert (set_up(host).returncode, len(installs(host))) == (0, 1)


@pytest.mark.parametrize(("offered", "installed"), [("3.10.6-1", 0), ("3.12.3-0ubuntu2", 1)])
def test_a_host_without_python_is_judged_by_the_one_that_apt_offers(host, offered, installed):
    host.give_sudo()
    lack(host, "python3-venv")
    script = host.scripts / "venv.sh"
    script.write_text(script.read_text().replace("/usr/bin/python3", "absent"))
    host.env |= {"OFFERED": offered, "PYTHON": ""}
    set_up(host)
    assert len(installs(host)) == installed


@pytest.mark.parametrize("fault", ["headers", "folder"])
def test_what_would_stop_the_environment_is_found_before_apt_runs(host, fault):
    host.give_sudo()
    lack(host, "zstd")
    if fault == "headers":
        host.fake("python", "[[ $* != *Python.h* ]]")
    else:
        host.env["VENV"] = str(host.project)
    result = set_up(host)
    assert (result.returncode, installs(host)) == (1, [])
    assert fault in result.stderr


def test_another_architecture_is_refused_before_anything_is_installed(host):
    host.fake("uname", "echo Linux aarch64")
    result = set_up(host)
    assert result.returncode == 1 and "x86-64" in result.stderr
    assert not (host.project / ".venv").exists()


@pytest.mark.parametrize("was_on", [False, True])
def test_the_default_network_is_turned_off_only_if_the_install_turned_it_on(sandbox, was_on):
    link = sandbox.root / "autostart"
    if was_on:
        link.symlink_to("default.xml")
    sandbox.allow("ln")
    sandbox.fake("apt-get", "ln -sf default.xml autostart")
    sandbox.fake("virsh")
    assert sandbox.call("apt.sh", "install_packages autostart libvirt").returncode == 0
    assert link.is_symlink() == was_on
    assert bool(sandbox.calls("virsh")) != was_on


@pytest.mark.parametrize("package", ["openssh-server", "openssh-client"])
def test_the_ssh_service_is_turned_off_only_if_the_install_brought_it(sandbox, package):
    sandbox.fake("apt-get")
    sandbox.fake("systemctl")
    assert sandbox.call("apt.sh", f"install_packages autostart {package}").returncode == 0
    turned_off = "systemctl disable --now ssh.service" in sandbox.calls("systemctl")
    assert turned_off == (package == "openssh-server")


@pytest.mark.parametrize(
    ("key", "status"), [("11/bullseye", 1), ("12/bookworm", 0), ("13/trixie", 0)]
)
def test_the_keyring_must_hold_a_key_that_signs_debian_13(sandbox, key, status):
    name = f"Debian Archive Automatic Signing Key ({key})"
    (sandbox.root / "keyring").write_bytes(b"\x99\x00\xb4" + name.encode() + b"\x89\x00")
    result = sandbox.call("apt.sh", "check_debian_keys keyring")
    assert result.returncode == status
    assert ("install debian-archive-keyring" in result.stderr) == bool(status)

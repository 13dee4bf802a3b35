import os
from urllib.parse import parse_qs, urlsplit

import pytest

from twinbench.errors import InputError
from twinbench.machines.address import machine_of
from twinbench.machines.libvirt.ssh import for_libvirt
from twinbench.service.addresses import name_hosts, read_address


@pytest.mark.parametrize(
    "uri",
    [
        "qemu:///session",
        "xen:///system",
        "xen+ssh://dom0/",
        "qemu://tls.example/system",
        "qemu+ssh://me@rack_1.example:2222/system?proxy=netcat",
        "qemu+ssh://me@corp.example@host/system",
        "qemu+ssh://[::1]:2222/session",
        "qemu+ssh://[2001:db8::7]/system?socket=/run/me@host",
        "qemu+ssh://host:22/system?socket=/run/me@host",
    ],
)
def test_a_sound_address_is_kept_as_it_is(uri):
    assert read_address(uri) == uri


@pytest.mark.parametrize(
    "uri",
    [
        "qemu+ssh://me:hunter2@host/system",
        "qemu+ssh://me:hunter2/#?@host/system",
        "qemu+ssh://host/system?password=hunter2",
        "ssh://me:hunter2@host",
    ],
)
def test_a_password_is_refused_and_not_repeated(uri):
    with pytest.raises(InputError, match="holds a password") as refusal:
        read_address(uri)
    assert "hunter2" not in f"{refusal.value.message} {refusal.value.hint}"


@pytest.mark.parametrize(
    "uri",
    [
        "rack1",
        "qemu+ssh://rack1",
        "qemu+ssh://rack1/sytem",
        "qemu+ssh://rack1:ssh/system",
        "qemu+ssh://rack1:70000/system",
        "qemu+ssh://[::1/system",
        "qemu+ssh://-rack1/system",
        "qemu+ssh://rack 1/system",
        "qemu+ssh://me@/system",
    ],
)
def test_a_mistyped_address_is_refused_with_the_right_form(uri):
    with pytest.raises(InputError) as refusal:
        read_address(uri)
    assert "qemu+ssh://HOST/system" in refusal.value.hint


def test_a_key_is_found_from_the_runners_folder_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stored = read_address("qemu+ssh://rack1/system?keyfile=my%20key&no_verify=1")
    assert stored == f"qemu+ssh://rack1/system?keyfile={tmp_path}/my%20key&no_verify=1"
    assert read_address(stored) == stored


def test_ssh_is_told_never_to_ask_and_an_operators_own_command_is_kept():
    ours = parse_qs(urlsplit(for_libvirt("qemu+ssh://rack1/system")).query)
    assert ours["no_tty"] == ["1"] and os.access(ours["command"][0], os.X_OK)
    own = "qemu+ssh://rack1/system?command=/opt/ssh"
    assert for_libvirt(own) == f"{own}&no_tty=1"
    assert for_libvirt("qemu://rack1/system") == "qemu://rack1/system"


def test_users_and_daemons_at_one_host_and_port_are_one_machine():
    alike = ("qemu+ssh://me@Rack1/session", "qemu+ssh://rack1:22/system?keyfile=/k")
    assert set(map(machine_of, alike)) == {"rack1"}
    assert machine_of("qemu+ssh://rack1:2222/system") == "rack1:2222"


@pytest.mark.parametrize(
    ("hosts", "names"),
    [
        (["me@a/system", "b:22/system", "/system"], ["a", "b", "local"]),
        (["a:1/system", "a:2/system"], ["a:1", "a:2"]),
        (["a/system", "a/session"], ["a/system", "a/session"]),
        (["a/system?socket=/1", "a/system?socket=/2"], ["a#1", "a#2"]),
    ],
)
def test_hosts_get_the_shortest_names_that_differ(hosts, names):
    assert name_hosts([f"qemu+ssh://{host}" for host in hosts]) == names

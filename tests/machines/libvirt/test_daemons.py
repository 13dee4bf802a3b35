"""Which of libvirt's daemons root starts, on a made-up host whose sockets are in a folder."""

import contextlib
import os
import socket
from pathlib import Path

import libvirt
import pytest

from twinbench.errors import HostError
from twinbench.machines.libvirt import daemons
from twinbench.machines.libvirt.connection import explained

HELPERS = ["virtstoraged", "virtnetworkd"]


@pytest.mark.parametrize(
    ("driver", "up", "enabled", "absent", "expected"),
    [
        ("qemu", [], "", "", ["libvirtd"]),
        ("xen", ["libvirtd"], "virtxend.socket", "", []),
        ("qemu", [], "", "libvirtd", ["virtqemud", *HELPERS]),
        ("qemu", [], "virtqemud.service", "", ["virtqemud", *HELPERS]),
        ("qemu", ["virtqemud", "libvirtd"], "", "", HELPERS),  # virtproxyd has libvirtd's socket
        ("xen", ["virtxend", *HELPERS], "", "", []),
        ("xen", HELPERS, "", "", ["virtxend"]),
    ],
)
def test_root_completes_the_hosts_kind_of_daemons_and_never_starts_the_other(
    tmp_path, monkeypatch, driver, up, enabled, absent, expected
):
    started = []

    def listen(daemon):
        server = stack.enter_context(socket.socket(socket.AF_UNIX))
        server.bind(f"{daemon.replace('libvirtd', 'libvirt')}-sock")
        server.listen()

    def systemctl(command):
        _, verb, unit = command
        if verb == "start":
            started.append(unit)
            listen(unit)
        return "enabled" if unit == enabled else "disabled"

    monkeypatch.chdir(tmp_path)  # whose full path may be too long for a socket
    monkeypatch.setattr(daemons, "_SOCKETS", Path())
    monkeypatch.setattr(daemons, "_SYSTEMD", Path())
    monkeypatch.setattr(daemons, "run_program", systemctl)
    monkeypatch.setattr(daemons, "find_program", lambda name: name != absent)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    with contextlib.ExitStack() as stack:
        for daemon in "virtlogd", *up:
            listen(daemon)
        daemons.start_system_daemons(driver)
    assert started == expected


def test_a_daemon_that_is_not_there_is_named_in_place_of_the_usual_hint():
    said = "Failed to connect socket to '/var/run/libvirt/virtstoraged-sock': No such file"
    with pytest.raises(HostError) as raised, explained("open a pool", "Remove the folder."):
        raise libvirt.libvirtError(said)
    assert "enable --now virtstoraged.socket" in raised.value.hint

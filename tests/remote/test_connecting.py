import os
import socket
import time

import pytest

from tests.support.remote_hosts import PORT
from twinbench.errors import HostError
from twinbench.host.facts import read_facts
from twinbench.machines.libvirt import remote
from twinbench.machines.libvirt.connection import connect, explained
from twinbench.model.requests import RunOptions
from twinbench.planning.proposal import propose
from twinbench.service.doctor.checks import examine
from twinbench.service.plans import plan_for_cmdlines


def refusal_of(uri):
    with pytest.raises(HostError) as refusal, connect(uri):
        pass
    return f"{refusal.value.message}\n{refusal.value.hint}"


def test_a_plan_is_fitted_to_what_libvirt_and_the_login_tell(north):
    proposal = propose(plan_for_cmdlines("", "pti=on", ["syscall"]), RunOptions(), north.uri)
    bench, facts = proposal.host, proposal.host.facts
    assert (bench.uri, bench.hostname) == (north.uri, f"{north.name}.test")
    assert (bench.accelerator, proposal.scale) == ("qemu", "smoke")
    assert facts.cpus == os.cpu_count() and "sse2" in facts.cpu_flags
    here = read_facts()  # the made-up machine shares this kernel
    for name in ("kernel", "boot_id", "governor", "vulnerabilities"):
        assert getattr(facts, name) == getattr(here, name)
    assert any("load and its heat are unknown" in warning for warning in proposal.warnings)


def test_a_login_that_reaches_only_libvirt_leaves_the_kernel_unknown(north):
    keys = north.folder / "authorized_keys"
    unrestricted = keys.read_text()
    keys.write_text(f'command="virt-ssh-helper qemu:///system" {unrestricted}')
    try:
        proposal = propose(plan_for_cmdlines("", "pti=on", ["syscall"]), RunOptions(), north.uri)
    finally:
        keys.write_text(unrestricted)
    assert (proposal.host.facts.kernel, proposal.host.facts.vulnerabilities) == (None, None)
    assert any("own kernel, mitigations" in warning for warning in proposal.warnings)


def test_doctor_does_not_take_this_machines_noise_for_the_hosts(north):
    findings = {finding.name: finding for finding in examine(north.uri)}
    assert north.name in findings["host"].state
    assert "unknown" in findings["noise"].state and "jitter" not in findings


def test_an_unknown_host_key_is_not_asked_about(north, client):
    said = refusal_of(client.add("stranger", north.address))
    assert "Host key verification failed" in said and "accept it once with `ssh stranger`" in said


def test_a_login_that_needs_a_password_is_not_asked_for(north, client):
    without_key = "PubkeyAuthentication no"
    said = refusal_of(client.add("keyless", north.address, north.key, more=without_key))
    assert "Permission denied" in said and "use a key" in said


def test_a_host_that_is_down_is_named_with_the_next_step(north, client):
    said = refusal_of(client.add("down", north.address, port=PORT + 1))
    assert "Cannot reach qemu+ssh://down/system" in said and "Connection refused" in said
    assert "`ssh down` logs in" in said


def test_a_host_that_takes_the_call_and_says_nothing_is_given_up(client, monkeypatch):
    monkeypatch.setattr(remote, "OPEN_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        uri = client.add("mute", "127.0.0.1", port=mute.getsockname()[1])
        assert "gave no answer for 0.5 s" in refusal_of(uri)


def test_a_link_that_falls_silent_ends_the_request_under_way(north, monkeypatch):
    monkeypatch.setattr(remote, "KEEP_ALIVE", (1, 1))
    with (
        pytest.raises(HostError, match=r"connection to .* was lost") as refusal,
        connect(north.uri) as connection,
        north.frozen("sshd"),
        explained("ask"),
    ):
        started = time.monotonic()
        connection.getHostname()
    assert time.monotonic() - started < 15
    assert "twinbench resume" in refusal.value.hint

import getpass
import secrets

import pytest

from twinbench.machines.local_queue import QueuePlace


@pytest.fixture
def uri():
    return f"qemu+ssh://{secrets.token_hex(8)}.invalid/system"


def test_an_idle_host_says_so(twinbench, uri):
    assert "Nothing is running" in twinbench("queue", "--connect", uri).out


def test_each_run_waits_for_as_long_as_those_ahead_take(twinbench, uri):
    with (
        QueuePlace(uri, "aaaa", 60),
        QueuePlace(uri, "bbbb", 30),
        QueuePlace(uri, "build"),
        QueuePlace(uri, "cccc", 5),
    ):
        entries = twinbench("queue", "--connect", uri, "--json").json["queue"]
        lines = twinbench("queue", "--connect", uri).out.splitlines()
    assert [(each["run"], each["waits_seconds"]) for each in entries] == [
        ("aaaa", 0),
        ("bbbb", 60),
        (None, 90),
        ("cccc", None),
    ]
    assert lines[2].split() == f"bbbb {getpass.getuser()} waiting about 1 min about 30 s".split()


def test_a_run_from_another_machine_is_ahead_for_an_unknown_time(twinbench, uri, backend):
    backend.queue = ["ffff", "aaaa"]
    with QueuePlace(uri, "aaaa", 60):
        lines = twinbench("queue", "--connect", uri).out.splitlines()
    assert lines[1].split() == ["ffff", "elsewhere", "running", "unknown"]
    assert lines[2].split()[2:4] == ["waiting", "unknown"]

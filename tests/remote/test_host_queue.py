"""Runs from different machines, which share nothing but the host."""

import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from twinbench.errors import HostError
from twinbench.machines.libvirt import host_queue
from twinbench.machines.libvirt.connection import connect
from twinbench.machines.libvirt.sweep import sweep
from twinbench.machines.libvirt.volumes import Pool, pool_folder

# It never runs, so it is a guest in name only.
PAUSED_GUEST = """<domain type="qemu"><name>{}</name><memory unit="MiB">16</memory>
<os><type arch="x86_64">hvm</type></os></domain>"""
PAUSED, GONE_WITH_ITS_CONNECTION = 1, 2


class Waited(Exception):
    pass


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    monkeypatch.setattr(host_queue, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(host_queue, "BEAT_SECONDS", 0.05)


@contextlib.contextmanager
def on_host(uri, run, wait_behind=lambda *_: None, ready=lambda: None):
    prefix = f"tb-{run}-abcdef0123-"
    with connect(uri) as connection:
        pool = Pool(connection, pool_folder(uri))
        ready()
        try:
            with host_queue.take_host(connection, pool, prefix, wait_behind) as check:
                yield check
        finally:
            sweep(connection, pool, prefix)


def test_runs_that_start_at_the_same_moment_take_turns(north):
    gate, inside, most = threading.Barrier(4), set(), []

    def run(name):
        with on_host(north.uri, name, ready=gate.wait):
            inside.add(name)
            time.sleep(0.3)
            most.append(len(inside))
            inside.remove(name)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(run, "abcd"))
    assert most == [1] * 4


def test_a_run_without_guests_keeps_the_host_under_any_of_its_names(north, client, monkeypatch):
    monkeypatch.setattr(host_queue, "DEAD_SECONDS", 2)
    alias, waits = client.add("alias", north.address, north.key), []

    def wait_behind(runs, _step_aside):
        waits.append((runs, time.monotonic()))
        if waits[-1][1] - waits[0][1] > 3:
            raise Waited

    with on_host(north.uri, "first"), pytest.raises(Waited), on_host(alias, "second", wait_behind):
        pass
    assert waits[-1][0] == ["first"]


def test_a_run_that_falls_silent_loses_the_host_and_notices(north, monkeypatch):
    monkeypatch.setattr(host_queue, "DEAD_SECONDS", 0.3)
    with monkeypatch.context() as silence, on_host(north.uri, "silent") as check:
        silence.setattr(Pool, "grow", lambda *_: True)
        with on_host(north.uri, "second"):
            silence.undo()
            with pytest.raises(HostError, match="Another run took the host"):
                for _ in range(200):
                    check()
                    time.sleep(0.05)


@pytest.mark.guests
@pytest.mark.slow
def test_a_run_waits_for_the_guests_of_another_run_and_for_no_others(north):
    waits = []
    with connect(north.uri) as connection:
        _, ours = (
            connection.createXML(PAUSED_GUEST.format(name), PAUSED | GONE_WITH_ITS_CONNECTION)
            for name in ("mail-server", "tb-11111111-abcdef0123-arm")
        )
        with on_host(north.uri, "2", lambda runs, _: (waits.append(runs), ours.destroy())):
            assert [each.name() for each in connection.listAllDomains()] == ["mail-server"]
    assert waits == [["11111111"]]

import os
import random
import signal
import time
from pathlib import Path

import pytest

from tests.support.private_libvirt import URI
from tests.support.watching import runner_files, wait_until, whole_rounds
from twinbench.model.status import Activity
from twinbench.store.reader import Run

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(3600)]

PLAN = """
arms = {a = {}, b = {}}
workloads = [{name = "nap", run = "sleep 0.5", trials = 2, warmup = 0}]
"""
SIGNALS = (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)


def runner_at_work(run, other_than=None):
    """Its process id, once it no longer waits for its turn."""

    def at_work():
        status = run.status()
        assert status.state == "running", status
        return status.pid != other_than and status.activity != Activity() and not status.waiting

    wait_until(at_work, 3000)
    return run.status().pid


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for each in lists for child in each.read_text().split()]


def test_signals_at_random_moments_lose_no_round_and_leave_nothing(host):
    moments = random.Random(8)
    with Run(host.start_run(PLAN, 50)) as run:
        runner = runner_at_work(run)
        wait_until(lambda: run.round_seconds() or not run.is_live(), 600)
        for left, number in reversed(list(enumerate(SIGNALS))):
            time.sleep(moments.uniform(0, min(run.round_seconds()) / 2))
            before = whole_rounds(run.path)
            os.kill(runner, number)
            wait_until(lambda: not (run.is_live() or runner_files(run.path) or host.leftovers()))
            rounds = whole_rounds(run.path)
            assert (run.status().state, rounds[: len(before)]) == ("interrupted", before)
            if left:
                host.json("resume", run.path, "--detach")
                runner = runner_at_work(run, other_than=runner)

    [uploaded] = host.volumes.glob("image-*.qcow2")
    size = uploaded.stat().st_size
    os.truncate(uploaded, size // 2)
    result = host.json("resume", run.path, "--rounds", 1)
    assert (result["state"], result["faults"], uploaded.stat().st_size) == ("finished", [], size)
    assert whole_rounds(run.path)[:-1] == rounds


def test_clean_spares_a_live_run_and_other_guests_and_removes_what_a_crash_left(host):
    theirs = "mail-server"
    machine = "<memory unit='MiB'>16</memory><os><type arch='x86_64'>hvm</type></os>"
    xml = f"<domain type='qemu'><name>{theirs}</name>{machine}</domain>"
    host.virsh("create", "--paused", host.write("theirs.xml", xml))

    with Run(host.start_run(PLAN, 1)) as run:
        runner = runner_at_work(run)
        wait_until(lambda: len(host.guests("--state-running")) == 2, 300)
        live = host.json("clean", "--connect", URI, "--remove", "--finished")
        assert (live["items"], len(host.guests())) == ([], 3)

        host.stop(signal.SIGKILL)  # first, or it would destroy the guests along with the runner
        for pid in (*children(runner), runner):
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not run.is_live())
    host.start()

    listed = host.json("clean", "--connect", URI)["items"]
    assert [item["kind"] for item in listed].count("guest") == 2
    assert len(host.guests()) == 3
    host.json("clean", "--connect", URI, "--remove", "--images")
    assert host.leftovers() == [theirs]
    assert host.json("report", run.path)["state"] == "interrupted"
    assert list(host.cache.glob("images/base-*")) and list(host.volumes.glob("image-*"))
    host.virsh("destroy", theirs)


def test_a_damaged_image_is_named_before_anything_boots(host):
    [image] = host.cache.glob("images/*/disk.qcow2")

    def flip_a_byte():
        with image.open("r+b") as file:
            byte = os.pread(file.fileno(), 1, 100 << 20)
            os.pwrite(file.fileno(), bytes([byte[0] ^ 1]), 100 << 20)

    flip_a_byte()
    try:
        ended = host.twinbench("attach", host.start_run(PLAN, 1))
    finally:
        flip_a_byte()
    assert ended.returncode == 1
    assert "is damaged: disk.qcow2" in ended.stderr
    assert "--image base --refresh" in ended.stderr
    assert "booting" not in ended.stderr

import os
import signal
import time

import pytest

from tests.guests.results import primary
from tests.support.watching import wait_until, whole_rounds
from twinbench.store.reader import Run

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(3600)]

FRAIL = """
arms.a = {memory = "256M"}
arms.b = {memory = "256M", env.FRAIL = 1}

[[workloads]]
name = "crash"
run = '[ -z "$FRAIL" ] || echo c > /proc/sysrq-trigger'
trials = 2

[[workloads]]
name = "hog"
run = '[ -z "$FRAIL" ] || tail /dev/zero'
trials = 2

[[workloads]]
name = "sound"
run = "true"
trials = 2
"""
NAP = """
arms = {a = {}, b = {}}
workloads = [{name = "nap", run = "sleep 2", timeout = 5, trials = 2, warmup = 0}]
"""
FILL = """
arms = {a = {}, b = {}}
workloads = [{name = "fill", run = "dd if=/dev/zero of=$TB_SCRATCH/big bs=1M count=300 conv=fsync"}]
"""


def test_an_arm_that_panics_and_runs_out_of_memory_is_a_finding(host):
    ended = host.twinbench("attach", host.start_run(FRAIL, 1))
    assert "Failures fall on arm b" in ended.stdout

    result = host.json("report", "last")
    found = [(fault["arm"], fault["workload"], fault["kind"]) for fault in result["faults"]]
    assert found == [("b", "crash", "panicked")] * 2 + [("b", "hog", "out-of-memory")] * 2
    assert "sysrq triggered crash" in result["faults"][0]["console"]
    assert "Killed process" in result["faults"][2]["console"]
    assert [(each["arm"], each["failures"]) for each in result["failing_arms"]] == [("b", 4)]
    assert (result["state"], [row["rounds"] for row in primary(result)]) == ("finished", [0, 0, 1])


def test_a_run_outlasts_what_is_done_to_its_guests_and_its_daemon(host):
    def restart_daemon(number):
        host.stop(number)
        time.sleep(3)
        host.start()

    def strike(number, phase, action):
        def reached():
            assert run.is_live(), run.status()
            return len(run.round_seconds()) == number - 1 and run.status().activity.phase == phase

        before = len(run.status().faults)
        wait_until(lambda: reached() and len(host.guests("--state-running")) >= 1, 3000)
        time.sleep(0.5)
        action(host.guests("--state-running")[0])
        wait_until(lambda: len(run.status().faults) > before or not run.is_live(), 300)

    with Run(host.start_run(NAP, 3)) as run:
        strike(1, "booting", lambda guest: host.virsh("destroy", guest))
        strike(1, "measuring", lambda _: restart_daemon(signal.SIGKILL))
        strike(2, "booting", lambda _: restart_daemon(signal.SIGTERM))
        strike(2, "booting", lambda guest: os.kill(host.qemu_of(guest), signal.SIGKILL))
        strike(3, "measuring", lambda guest: os.kill(host.qemu_of(guest), signal.SIGSTOP))
    result = host.json("attach", run.path)

    found = [(fault["round"], fault["kind"]) for fault in result["faults"]]
    assert found == [
        (1, "destroyed"),
        (1, "libvirt"),
        (2, "libvirt"),
        (2, "destroyed"),
        (3, "hung"),
    ]
    assert "connection to qemu:///session was lost" in result["faults"][1]["cause"]
    assert (result["state"], len(whole_rounds(run.path))) == ("finished", 3)


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting needs root")
def test_a_guest_whose_disk_fills_the_hosts_is_not_taken_for_hung(host):
    [image] = host.cache.glob("images/*/disk.qcow2")
    needed = sum(file.stat().st_size for file in (image, *host.cache.glob("kernels/*/*")))
    options = f"size={needed + (48 << 20)},uid={host.cache.stat().st_uid}"
    mount = f'mount -t tmpfs -o {options} small "$0" && exec "$@"'
    host.stop()
    host.start(before=["unshare", "--mount", "sh", "-c", mount, host.volumes])

    ended = host.twinbench("attach", host.start_run(FILL, 1))

    result = host.json("report", "last")
    assert (ended.returncode, result["state"], result["failing_arms"]) == (1, "failed", [])
    assert "libvirt's volumes is full" in ended.stderr
    assert [fault["kind"] for fault in result["faults"]] == ["disk-full"]
    assert host.json("clean", "--connect", "qemu:///session")["items"] == []

"""Whatever goes wrong, the machine ends as it began, and complete rounds are kept."""

import contextlib
import os
import signal
import subprocess

import pytest

from tests.appliance.machine import make_key
from tests.ssh_machines.plans import BRIEF, CALM, PTI, run_on
from tests.support.watching import wait_until
from twinbench.store.reader import Run

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(3600)]

NO_MEMORY_FOR_INIT = " ".join(
    f"sysctl.vm.{each}" for each in ("overcommit_memory=2", "overcommit_kbytes=1")
)


@pytest.fixture
def server(start):
    server = start("rack1")
    server.wait_until_up()
    before = server.fingerprint()
    yield server
    server.wait_until_given_back()
    assert server.fingerprint() == before


def detach(twinbench, server, plan, rounds):
    name = run_on(twinbench, server.lend_image(), plan, "--detach", rounds=rounds)["run"]
    return Run(twinbench.folder / "home/runs" / f"{name}.db")


def find_sweepers(run):
    found = subprocess.run(["pgrep", "-f", f"ssh[.]sweep.*{run.spec.id}"], capture_output=True)
    return list(map(int, found.stdout.split()))


def test_a_panic_returns_it_to_its_own_default(server, twinbench):
    plan = twinbench.plan(BRIEF + f'arms = {{bad.cmdline = "{NO_MEMORY_FOR_INIT}", good = {{}}}}')
    ended = twinbench("run", plan, "--connect", server.lend_image(), "--allow-reboot", "--plain")

    assert ended.returncode == 1
    assert "Arm bad did not boot, and" in ended.stderr
    assert server.console().count("Kernel panic") == 1


def test_a_runner_that_is_killed_in_the_middle_of_a_reboot_leaves_nothing(server, twinbench):
    with detach(twinbench, server, BRIEF + PTI, 1) as run:
        wait_until(lambda: "reboot: " in server.console(), 900)
        os.kill(run.status().pid, signal.SIGKILL)
    server.wait_until_given_back()

    assert twinbench.json("report", "last")["state"] == "interrupted"
    assert twinbench("resume", "last").returncode == 2  # leave is not kept


def test_a_cut_link_keeps_complete_rounds_and_a_changed_key_stops_a_resume(
    server, twinbench, monkeypatch
):
    monkeypatch.setenv("TWINBENCH_BOOT_SECONDS", "20")
    with detach(twinbench, server, BRIEF + CALM, 50) as run:
        wait_until(run.round_seconds, 900)
        server.command("set_link", name="net", up=False)
        wait_until(lambda: not run.is_live(), 900)
    result = twinbench("report", "last", "--json")
    assert '"state": "failed"' in result.stdout and "did not come back within 20" in result.stdout

    # Its sweeper has given up by then, so the machine must see to it by itself.
    wait_until(lambda: not find_sweepers(run), 300)
    server.command("set_link", name="net", up=True)
    server.wait_until_given_back()

    known = (server.work / "known").read_text()
    (server.work / "known").write_text(f"{known.split()[0]} {make_key(server.work, 'other')}\n")
    refused = twinbench("resume", "last", "--rounds", 1)
    (server.work / "known").write_text(known)
    assert "host key of" in refused.stderr and "has changed" in refused.stderr
    server.lend_image()
    assert twinbench.json("resume", "last", "--rounds", 1)["rounds"] >= 2


def test_clean_undoes_what_a_power_cut_of_the_controller_left(server, twinbench):
    with detach(twinbench, server, BRIEF + PTI, 1) as run:
        wait_until(lambda: "reboot: " in server.console(), 900)
        for pid in (*find_sweepers(run), run.status().pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    server.wait_until("grep twinbench.once /proc/cmdline")
    clean = "clean", "--connect", server.uri, "--remove"

    assert "--allow-reboot ends them" in twinbench(*clean).stdout
    assert "twinbench" not in server.ssh("find /boot /var/lib -maxdepth 2; ls /boot/grub")
    assert "earlier run's arm" in twinbench("check", "demo", "--connect", server.uri).stderr
    assert twinbench(*clean, "--allow-reboot").returncode == 0

"""Real guests on the remote hosts, through the command that operators use."""

import json
import os
import signal
import sys
import time

import pytest

from tests.guests.conftest import Twinbench
from tests.support.remote_hosts import USER, wait_until
from tests.support.terminal import open_terminal
from twinbench.store.reader import Run

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(1500)]

PLAN = """
arms.off.cmdline = "pti=off"
arms.on.cmdline = "pti=on"
workloads = [{name = "%s", trials = 2, warmup = 0}]
"""


@pytest.fixture
def twinbench(tmp_path):
    command = Twinbench(tmp_path)
    yield command
    command("stop", "last")


def states(result):
    return [(run["state"], run["rounds"]) for run in result["runs"]]


def image_on(host):
    [disk] = host.pool.glob("image-*-disk.qcow2")
    return disk.stat().st_ino, disk.stat().st_mtime_ns


def test_a_host_that_is_down_at_the_start_and_one_that_loses_power_are_both_resumed(
    twinbench, north, south
):
    south.cut_power()
    hosts = ("--connect", north.uri, "--connect", south.uri)
    started = twinbench.json(
        "run", twinbench.plan(PLAN % "syscall"), "--rounds", 2, "--detach", *hosts
    )
    name = started["run"]
    assert states(started) == [("running", 0), ("failed", 0)]
    south.start()
    twinbench.json("resume", name, "--detach")

    with Run(twinbench.folder / "home/runs" / f"{name}01.db") as run:
        for moment in (
            lambda: north.processes("qemu") and south.processes("qemu"),
            lambda: run.round_seconds() and north.processes("qemu"),
        ):
            while not moment():
                assert run.is_live(), run.status().failure
                time.sleep(0.5)
    uploaded = image_on(north)
    north.cut_power()
    ended = twinbench("attach", name, "--json")
    assert ended.returncode == 1 and f"{north.name}: " in ended.stderr
    assert states(json.loads(ended.stdout)) == [("failed", 1), ("finished", 2)]

    north.start()
    resumed = twinbench.json("resume", name)
    assert states(resumed) == [("finished", 2), ("finished", 2)]
    assert image_on(north) == uploaded
    for host, result in zip((north, south), resumed["runs"], strict=True):
        assert result["host"]["facts"]["hostname"] == f"{host.name}.test"
        assert result["host"]["facts"]["kernel"] == os.uname().release
        assert [arm["verified"] for arm in result["arms"]] == [True, True]
        assert result["results"][0]["rounds"] == 2
        assert (list(host.pool.glob("tb-*")), host.processes("qemu")) == ([], [])


def test_an_ordinary_user_measures_over_a_link_to_the_driver(twinbench, north):
    uri = f"qemu+ssh://{USER}@{north.name}/session"
    plan = twinbench.plan(PLAN % "bind")
    result = twinbench.json("run", plan, "--rounds", 1, "--connect", uri)
    assert (result["state"], result["host"]["link"]) == ("finished", "udp")
    assert result["results"][0]["control_value"] > 0
    assert list((north.folder / f"var-tmp/twinbench-{USER}").glob("tb-*")) == []


def test_the_screen_shows_a_silent_link_and_a_killed_runner_and_no_guest_outlives_either(
    twinbench, north, south, tmp_path
):
    command = [sys.executable, "-m", "twinbench", "run", "small"]
    command += ["--connect", north.uri, "--connect", south.uri]
    with open_terminal(command, tmp_path, patience=600) as terminal:
        terminal.sees(f"> {north.name}", south.name, "2 hosts")
        wait_until(lambda: north.processes("qemu") and south.processes("qemu"), 300)
        with north.frozen("sshd"):
            with Run(sorted((tmp_path / "home/runs").glob("*.db"))[1]) as run:
                os.kill(run.status().pid, signal.SIGKILL)
            wait_until(lambda: not south.processes("qemu") and not list(south.pool.glob("tb-*")))
            wait_until(lambda: not north.processes("qemu"))
        wait_until(lambda: "exit status 1" in terminal.text, 120)
    result = twinbench.json("report", "last")
    assert states(result) == [("failed", 0), ("interrupted", 0)]
    assert "was lost" in result["runs"][0]["error"]["message"]

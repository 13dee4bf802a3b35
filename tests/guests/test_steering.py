import os
import signal
import time

import pytest

from twinbench.store.reader import Run

pytestmark = [pytest.mark.guests, pytest.mark.timeout(600)]

PLAN = """
arms = {a = {}, b = {}}
workloads = [{name = "syscall", trials = 12}]
"""


def wait_until(condition):
    while not condition():
        time.sleep(0.05)


def test_a_run_is_paused_killed_and_resumed_without_losing_a_round(twinbench):
    started = twinbench.json("run", twinbench.plan(PLAN), "--rounds", 2, "--detach")
    name = started["run"]
    with Run(twinbench.folder / "home" / "runs" / f"{name}.db") as run:
        wait_until(lambda: run.status().activity.phase == "measuring" or not run.is_live())
        assert twinbench.json("pause", name)["state"] == "paused"
        trials = len(run.trials(run.running_attempt()))
        time.sleep(1)
        assert len(run.trials(run.running_attempt())) == trials
        twinbench.json("resume", name, "--detach")

        wait_until(lambda: run.round_seconds() and twinbench.leftovers(name)[2:])
        os.kill(run.status().pid, signal.SIGKILL)
        wait_until(lambda: not twinbench.leftovers(name))

    killed = twinbench.json("report", name)
    assert (killed["state"], killed["rounds"]) == ("interrupted", 1)
    resumed = twinbench.json("resume", name)
    assert (resumed["state"], resumed["rounds"]) == ("finished", 2)

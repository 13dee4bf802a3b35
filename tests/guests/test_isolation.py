"""What one workload, or one word of a command line, can and cannot do to a result."""

import time

import pytest

from twinbench.store.reader import Run

pytestmark = [pytest.mark.guests, pytest.mark.timeout(900)]

DAEMON = "setsid sh -c 'exec sleep 987' </dev/null >/dev/null 2>&1 & sleep 0.5"
COUNT = "echo time=1; echo left=$(grep -la '^sleep.987' /proc/[0-9]*/cmdline | wc -l)"
INNOCENT = f"""
run = "{COUNT}"
metrics = [{{name = "time"}}, {{name = "left"}}]
trials = 2
warmup = 0
"""
LEAKS = f"""
arms.a.setup = "{DAEMON}"
arms.b = {{cmdline = "virtio_blk.queue_depth=64 rcupdate.rcu_expedited=1 -- mode=fast"}}
[[workloads]]
name = "leaks"
server = {{prepare = "{DAEMON}", start = "{DAEMON}; sleep 600", ready = "sleep 1"}}
before = "{DAEMON}"
run = "{COUNT}; {DAEMON}"
after = "{DAEMON}"
metrics = [{{name = "time"}}, {{name = "left"}}]
trials = 2
warmup = 0
[[workloads]]
name = "next"
{INNOCENT}
[[workloads]]
name = "hangs"
run = "sleep 500"
[[workloads]]
name = "after-the-skip"
{INNOCENT}
"""


def left(trials, point):
    return {(each.arm, each.metrics["left"]) for each in trials if each.point == point}


def test_daemons_end_with_their_trial_or_server_and_a_skip_ends_a_hung_trial(twinbench):
    name = twinbench.json("run", twinbench.plan(LEAKS), "--rounds", 1, "--detach")["run"]
    with Run(twinbench.folder / "home" / "runs" / f"{name}.db") as run:
        while run.status().activity.point != 2 and run.is_live():
            time.sleep(0.1)
        assert twinbench.json("queue")["queue"][0]["run"] == name
        twinbench.json("skip", name, "hangs")
        twinbench("attach", name)
        assert (run.status().state, len(run.round_seconds())) == ("finished", 1)
        trials, boots = run.trials(1), run.latest_boots()
    # One each from prepare, start and before, and one from arm a's setup.
    assert left(trials, 0) == {("a", 4), ("b", 3)}
    assert left(trials, 1) == left(trials, 3) == {("a", 1), ("b", 0)}
    assert boots["b"].observation.parameters == {
        "rcupdate.rcu_expedited": "1",
        "virtio_blk.queue_depth": "64",
    }


@pytest.mark.slow
def test_words_that_nothing_in_the_guest_takes_are_no_difference(twinbench):
    words = (
        "turbo=1 swap.enabled=1 rcupdate.rcu_fast=1 virtio_blk.depth=1 nvme.poll_queues=2"
        " sysctl.vm.swapiness=1"
    )
    refused = twinbench("compare", "", words, "-w", "syscall", "--rounds", 1)
    assert refused.returncode == 2
    assert [word for word in words.split() if f"arms a and b: {word}: " not in refused.stderr] == []

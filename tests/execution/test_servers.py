import os
from pathlib import Path

import pytest

from tests.support.local_lab import DRIVER

SERVICE = {"start": "exec sleep 60"}
PARAMS = {name: {"kind": "int", "default": 1} for name in ("size", "users")}


def story(run, guest):
    """What that guest was asked: + starts its service, - stops it, and t is a command."""
    signs = {"start_service": "+", "stop_service": "-", "run": "t"}
    return "".join(signs.get(r.operation, "") for r in run.lab.requests if r.guest == guest)


def test_trials_wait_for_a_ready_server_which_is_gone_after_the_run(local_run):
    server = {
        "prepare": "echo $COST > $TB_SCRATCH/$COST.in",
        "start": "cd $TB_SCRATCH; echo $$ > $COST.pid; sleep 0.1; cp $COST.in $COST; exec sleep 60",
        "ready": "test -s $TB_SCRATCH/$COST",
    }
    run = local_run({"server": server, "run": "echo time=$(cat $TB_SCRATCH/$COST)"})
    assert run.go().primary_rows[0].judgement.change == pytest.approx(0.2)
    pids = [int(file.read_text()) for file in Path(run.lab.scratch).rglob("*.pid")]
    assert len(pids) == 2
    for pid in pids:
        with pytest.raises(ProcessLookupError):
            os.getpgid(pid)


@pytest.mark.parametrize(
    ("sharing", "expected"),
    [
        ({}, "+tt-+tt-+tt-+tt-tt"),
        ({"depends_on": ["size"]}, "+tttt-+tttt-tt"),
        ({"depends_on": []}, "+tttttttt-tt"),
    ],
)
def test_points_share_a_server_as_far_as_they_agree_and_no_other_workload_meets_it(
    local_run, sharing, expected
):
    swept = {"server": SERVICE | sharing, "params": PARAMS, "size": [1, 2], "users": [1, 2]}
    run = local_run(swept, {"name": "other"})
    run.go()
    assert story(run, "off") == story(run, "on") == expected


def test_arms_leave_their_cores_to_start_servers_and_are_back_for_every_trial(local_run):
    run, seen = local_run({"server": SERVICE}), set()
    run.lab.on_request = lambda each: seen.add((each.operation, run.lab.arms[each.guest].pinned))
    run.go()
    assert ("start_service", False) in seen
    assert {pinned for operation, pinned in seen if operation == "run"} == {True}


def test_one_back_end_in_the_driver_serves_all_arms(local_run):
    run = local_run({"backend": SERVICE}, {"name": "other"})
    run.go()
    assert story(run, DRIVER) == "+-"
    assert [DRIVER in each.awake for each in run.lab.asked("run")] == [True] * 4 + [False] * 4


def test_first_warmup_follows_each_start_of_a_server_and_nothing_else(local_run):
    server = SERVICE | {"depends_on": ["size"]}
    swept = {"params": PARAMS, "size": [1, 2], "users": [1, 2], "first_warmup": 3, "warmup": 1}
    run = local_run(swept | {"server": server})
    run.go()
    warm_ups = [trial.point for trial in run.trials() if trial.warmup and trial.arm == "on"]
    assert [warm_ups.count(point) for point in range(4)] == [4, 1, 4, 1]


@pytest.mark.parametrize(
    ("services", "reason"),
    [
        ({"server": {"prepare": "echo full; exit 2"}}, "the server could not be prepared"),
        ({"server": {"start": "echo port taken", "ready": "false"}}, "ended with status 0"),
        ({"server": SERVICE | {"ready": "false", "timeout": 0.1}}, "not ready after 0.1 s"),
        ({"backend": {"start": "exit 9", "ready": "false"}}, "the back end did not start"),
    ],
)
def test_a_service_that_does_not_come_up_voids_its_point_alone(local_run, services, reason):
    run = local_run(services, {"name": "other"})
    assert [row.judgement.rounds for row in run.go().primary_rows] == [0, 1]
    assert len(run.warned(reason)) == 2
    # These arms share one log, which the later to start empties.
    assert bool(run.warned("port taken")) == ("port taken" in str(services))


def test_a_server_that_dies_is_named_as_the_cause_and_the_next_point_gets_a_new_one(local_run):
    server = {"start": "echo out of memory; exit 7", "depends_on": []}
    run = local_run(
        {"server": server, "run": "sleep 0.05; false", "params": PARAMS, "size": [1, 2]}
    )
    run.go()
    assert run.trials()[-1].problem == "the server is down: it ended with status 7: out of memory"
    assert story(run, "on") == "+tt-+tt-"

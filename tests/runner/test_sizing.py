import contextlib
import json
import sqlite3

import pytest

from twinbench.report.formats import render
from twinbench.stats.pilot import FEWEST_TRIALS

OPEN = {"trials": None}


def counted(trials, arm="on"):
    return [trial for trial in trials if trial.arm == arm and not trial.warmup]


def test_the_pilot_sizes_a_point_once_for_all_arms_rounds_and_resumes(local_run):
    run = local_run(
        OPEN | {"run": "echo time=$COST; echo length=$TB_SECONDS"}, rounds=5, exact=False
    )
    [point] = run.go().spec.points
    pilots = [trial for trial in run.trials() if trial.warmup]
    result = run.resume(1)

    assert (point.sized_by, point.sizing.trials) == ("pilot", FEWEST_TRIALS)
    assert {trial.arm for trial in pilots} == {"off", "on"}
    assert result.spec.points == (point,)
    assert [row.judgement.verdict for row in result.rows] == ["worse"]
    for attempt in range(1, result.rounds + 1):
        trials = run.trials(attempt)
        assert len(counted(trials)) == len(counted(trials, "off")) == FEWEST_TRIALS
        assert any(trial.warmup for trial in trials) == (attempt == 1)
        assert all(f"length={point.sizing.seconds:g}\n" in t.output for t in counted(trials))


def test_the_stored_schedule_and_the_reports_have_the_pilots_count(local_run):
    run = local_run(OPEN, rounds=5)
    result = run.go()

    with contextlib.closing(sqlite3.connect(run.path)) as db:
        [(schedule,)] = db.execute("SELECT schedule FROM attempts WHERE round = 1")
    assert len(json.loads(schedule)["trials"]["0"]) == 2 * FEWEST_TRIALS
    assert json.loads(render("json", [result]))["sizing"][0]["trials"] == FEWEST_TRIALS
    assert f"job: {FEWEST_TRIALS} of" in render("md", [result])


def test_an_invalid_trial_ends_the_pilot_and_leaves_the_usual_sizing(local_run):
    once = 'test -e "$TB_SCRATCH/seen" && echo time=$COST; touch "$TB_SCRATCH/seen"'
    run = local_run(OPEN | {"run": once})
    [point] = run.go().spec.points

    assert point == run.spec.points[0].model_copy(update={"sized_by": "plan"})
    assert sum(trial.warmup for trial in run.trials()) == 1
    assert len(counted(run.trials())) == 16


def test_a_pilot_that_is_interrupted_begins_again(local_run):
    run = local_run(OPEN, rounds=4)
    run.at_command(6, lambda: run.steering.submit("interrupt"))

    assert run.go().spec.points == run.spec.points
    assert run.resume().spec.points[0].sized_by == "pilot"


@pytest.mark.parametrize(
    ("workload", "options", "sized_by"),
    [
        ({}, {}, "open"),
        ({}, {"rounds": 4}, "open"),
        ({"trials": 8}, {}, "plan"),
        ({"seconds": 2}, {}, "plan"),
        ({}, {"rounds": 3}, "plan"),
        ({}, {"scale": "full"}, "plan"),
        ({}, {"seconds": 3600}, "plan"),
        ({}, {"plan": {"stop": {"max_time": "1h"}}}, "plan"),
    ],
)
def test_a_pilot_sizes_only_what_nobody_has_fixed(proposed, workload, options, sized_by):
    [point] = proposed(None, workload, **options).expansion.points
    assert point.sized_by == sized_by

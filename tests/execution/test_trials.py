import pytest

CHECKED = {"checks": [{"metric": "wrong", "max": 0, "problem": "bad answers"}]}


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"run": "echo time=1; echo no space >&2; exit 3"}, "exit status 3: no space"),
        ({"run": "echo done"}, "the output has no number for 'time': it ends with 'done'"),
        ({"run": "echo time=0"}, "time is 0, not a positive number"),
        ({"run": "echo time=1; echo wrong=2"} | CHECKED, "bad answers (wrong is 2, above 0)"),
        ({"before": "echo cold; exit 5"}, "`before` ended with status 5: cold"),
        ({"after": "echo lost; exit 6"}, "`after` ended with status 6: lost"),
        ({"after": "echo problem=rows are missing"}, "rows are missing"),
        ({"run": "echo time=1; exec sleep 60", "timeout": 0.05}, "it hit its time limit of 0.05 s"),
    ],
)
def test_an_invalid_trial_has_its_reason_shown_and_never_counts(local_run, changes, reason):
    run = local_run(changes)
    assert run.go().primary_rows[0].judgement.rounds == 0
    assert {trial.problem for trial in run.trials()} == {reason}
    assert run.warned(f"job in arm on had 2 invalid trials; the first: {reason}")


def test_one_invalid_trial_costs_only_its_pair(local_run):
    once = "mkdir $TB_SCRATCH/failed && echo time=1 && exit 1; echo time=$COST"
    run = local_run({"run": once, "trials": 4})
    assert run.go().primary_rows[0].judgement.change == pytest.approx(0.2)
    assert len(run.warned("had 1 invalid trial;")) == 1


def test_a_point_is_given_up_for_the_round_once_it_cannot_count(local_run):
    run = local_run({"run": "false", "trials": 16})
    run.go()
    assert len(run.trials()) == 2 * 9


def test_a_failing_workload_is_dropped_visibly_while_the_others_go_on(local_run):
    run = local_run({"name": "broken", "run": "echo no licence >&2; false"}, {}, rounds=3)
    result = run.go()
    assert result.status.state == "finished"
    assert [row.judgement.rounds for row in result.primary_rows] == [0, 3]
    assert {trial.point for trial in run.trials(3)} == {1}
    [warning] = run.warned("broken was dropped")
    assert "2 rounds in a row (exit status 1: no licence)" in warning


def test_a_flood_of_output_is_cut_and_reported_and_its_last_line_is_still_read(local_run):
    run = local_run({"run": "yes | head -c 400000; echo time=$COST"})
    assert run.go().primary_rows[0].judgement.change == pytest.approx(0.2)
    assert len(run.warned("job floods its output")) == 1
    assert all("[output cut]" in each.output and len(each.output) < 40_000 for each in run.trials())


def test_before_and_after_run_in_the_arm_around_a_trial_in_the_driver(local_run):
    metrics = [{"name": "time"}, {"name": "hits"}]
    around = {"before": "true", "run": "echo time=1", "after": "echo hits=$COST"}
    run = local_run(around | {"on": "driver", "metrics": metrics})
    run.go()
    assert [(each.guest, each.command) for each in run.lab.asked("run")] == [
        step
        for trial in run.trials()
        for step in zip((trial.arm, "(driver)", trial.arm), around.values(), strict=True)
    ]
    hits = {(trial.arm, trial.metrics["hits"]) for trial in run.trials()}
    assert hits == {("off", 100), ("on", 120)}


def test_before_and_after_are_not_timed(local_run):
    timed = {"run": "true", "parser": "elapsed", "metrics": [{"name": "time", "unit": "s"}]}
    run = local_run(timed | {"before": "sleep 0.1", "after": "sleep 0.1"})
    run.go()
    assert 0 < min(trial.metrics["time"] for trial in run.trials()) < 0.1


def test_parameter_values_reach_commands_as_data(local_run):
    values = ["$(touch hit)", "`touch hit`", "'; touch hit; '", '"; touch hit #', "* \\n é $COST"]
    command = "printf '<%s>\\ntime=1\\n' \"$TB_WORDS\""
    params = {"words": {"kind": "text", "default": "plain"}}
    run = local_run({"run": command, "params": params, "words": values})
    run.go()
    printed = {(trial.point, trial.output.splitlines()[0]) for trial in run.trials()}
    assert printed == {(index, f"<{value}>") for index, value in enumerate(values)}
    assert not list(run.path.parent.rglob("hit"))


def test_a_workloads_files_travel_and_a_storage_trial_writes_on_the_direct_disk(
    local_run, tmp_path
):
    (tmp_path / "job.sh").write_bytes(b'touch "$TB_SCRATCH/made"\r\necho time=$COST\r\n')
    run = local_run({"run": "sh job.sh", "files": ["job.sh"], "disk": "1M"})
    assert run.go().primary_rows[0].judgement.rounds == 1
    assert list(tmp_path.rglob("made")) == [tmp_path / "direct" / "job" / "made"]

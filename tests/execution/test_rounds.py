import os

import pytest

from tests.support.local_lab import DRIVER


def test_a_known_cost_is_found_and_the_run_stops_once_it_is_settled(local_run):
    result = local_run(rounds=20, exact=False).go()
    [row] = result.primary_rows
    assert (result.status.state, result.rounds) == ("finished", 3)
    assert (row.judgement.verdict, row.judgement.change) == ("worse", pytest.approx(0.2))


def test_exact_rounds_go_on_after_the_verdict(local_run):
    result = local_run(rounds=5).go()
    assert result.primary_rows[0].judgement.rounds == 5


def test_a_settled_point_leaves_while_an_unsettled_one_runs_to_the_last_round(local_run):
    # The second arm's cost swings from one round to the next, so this never settles.
    swinging = """
        [ $COST = 100 ] && exec echo time=100
        echo >> $TB_SCRATCH/seen
        echo time=$((50 + ($(wc -l < $TB_SCRATCH/seen) - 1) / 2 % 2 * 150))
    """
    result = local_run({}, {"name": "noisy", "run": swinging}, rounds=6, exact=False).go()
    outcome = [(row.judgement.rounds, row.judgement.verdict) for row in result.primary_rows]
    assert outcome == [(3, "worse"), (6, "undecided")]


def test_no_round_starts_that_would_pass_the_time_budget(local_run):
    result = local_run(rounds=20, exact=False, seconds=0.001).go()
    assert (result.status.state, result.rounds) == ("finished", 1)


def test_arms_boot_afresh_each_round_in_alternating_order(local_run):
    run = local_run(rounds=3)
    run.go()
    assert run.lab.started == ["off", "on", "on", "off", "off", "on"]


def test_trials_follow_their_warm_up_in_mirrored_blocks_with_one_arm_awake(local_run):
    arms = {name: {"env": {"COST": 100}} for name in "abc"}
    run = local_run({"trials": 4, "warmup": 1}, arms=arms)
    run.go()
    commands = run.lab.asked("run")
    assert [each.awake for each in commands] == [{each.guest} for each in commands]
    assert [trial.warmup for trial in run.trials()] == [True] * 3 + [False] * 12
    order = "".join(each.guest for each in commands[3:])
    for block in (order[:6], order[6:]):
        assert (sorted(block[:3]), block) == (["a", "b", "c"], block[::-1])


def test_the_driver_is_awake_only_for_its_own_trials_and_never_sees_an_arms_variables(local_run):
    run = local_run({"name": "remote", "on": "driver", "run": "echo time=${COST:-7}"}, {})
    run.go()
    remote, own = run.lab.asked("run")[:4], run.lab.asked("run")[4:]
    for request, trial in zip(remote, run.trials(), strict=False):
        assert (request.guest, request.awake) == (DRIVER, {DRIVER, trial.arm})
        assert request.env["TB_ARM_ADDRESS"] == run.lab.addresses[trial.arm][0]
        assert trial.metrics["time"] == 7
    assert [DRIVER in each.awake for each in own] == [False] * 4


def test_warm_up_trials_never_count(local_run):
    slow_at_first = "mkdir $TB_SCRATCH/$COST && echo time=$((COST * COST)) || echo time=$COST"
    [row] = local_run({"run": slow_at_first, "warmup": 1}).go().primary_rows
    assert (row.judgement.control, row.judgement.arm) == pytest.approx((100, 120))


def test_a_guest_that_dies_in_a_later_round_has_that_round_run_again(local_run):
    run = local_run(rounds=2)
    run.at_command(6, lambda: run.lab.arms[run.lab.requests[-1].guest].process.kill())
    result = run.go()
    assert (result.status.state, result.primary_rows[0].judgement.rounds) == ("finished", 2)
    assert [len(run.trials(attempt)) for attempt in (1, 2, 3)] == [4, 1, 4]
    assert run.warned("Round 2 was started again: Arm o")


@pytest.mark.parametrize(("first_bad_boot", "boots"), [(1, 3), (2, 4)])
def test_a_guest_that_keeps_dying_fails_the_run_at_the_third_attempt(
    local_run, monkeypatch, first_bad_boot, boots
):
    monkeypatch.setattr("twinbench.machines.agent_client._PANIC_DRAIN_SECONDS", 0)
    run = local_run(rounds=3)

    def kill(request):
        if (request.guest, request.operation) == ("on", "run") and request.boot >= first_bad_boot:
            run.lab.arms["on"].process.kill()

    run.lab.on_request = kill
    result = run.go()
    assert (result.status.state, result.rounds) == ("failed", first_bad_boot - 1)
    assert "Arm on stopped during 'run'" in result.status.failure.message
    assert run.lab.arms["on"].boots == boots


def test_a_workload_that_keeps_taking_its_guest_down_is_dropped(local_run, monkeypatch):
    monkeypatch.setattr("twinbench.machines.agent_client._PANIC_DRAIN_SECONDS", 0)
    run = local_run({"name": "fatal", "run": "kill -KILL $PPID"}, {"name": "sound"})
    result = run.go()
    assert result.status.state == "finished"
    assert [row.judgement.rounds for row in result.primary_rows] == [0, 1]
    assert run.warned("fatal was dropped from the run: it took a guest down 2 times")


def test_an_unexpected_error_ends_in_a_failed_run_that_keeps_its_rounds(local_run):
    run = local_run(rounds=2)
    run.at_command(5, lambda: 1 / 0)
    result = run.go()
    assert (result.status.state, result.rounds) == ("failed", 1)
    assert "ZeroDivisionError" in result.status.failure.message


def test_the_runner_moves_to_its_own_cpu_even_if_it_was_started_on_the_arms(local_run):
    run, allowed, seen = local_run(), os.sched_getaffinity(0), []
    if 0 not in allowed or len(allowed) < 2:
        pytest.skip("the made-up host's controller has CPU 0, and this needs another")
    run.at_command(1, lambda: seen.append(os.sched_getaffinity(0)))
    os.sched_setaffinity(0, allowed - {0})
    try:
        run.go()
    finally:
        os.sched_setaffinity(0, allowed)
    assert seen == [{0}]

"""Skipping, focusing and adding rounds, through the real runner. A point takes 4 commands."""

import threading
import time

import pytest

from twinbench.errors import InputError
from twinbench.model.requests import Order
from twinbench.service.steering import steer
from twinbench.store.reader import Run

TWO = ({"name": "first"}, {"name": "second"})


def rounds_of(result):
    return [row.judgement.rounds for row in result.primary_rows]


def actions(result):
    return [event.text for event in result.events if event.kind == "action"]


def submit_at(run, orders):
    """`orders` maps the number of a command to what is submitted just before it."""

    def on_request(request):
        if request.operation == "run":
            for order in orders.get(len(run.lab.asked("run")), ()):
                run.steering.submit(Order(*order))

    run.lab.on_request = on_request


def test_a_skip_leaves_out_points_not_yet_begun_and_keeps_the_family(local_run):
    run = local_run(*TWO, rounds=2)
    submit_at(run, {1: [Order("skip", workload="second")]})
    result = run.go()
    assert (rounds_of(result), result.spec.family) == ([2, 0], 2)
    assert actions(result) == ["skip second"]
    assert run.warned("second was skipped")


def test_a_skip_discards_the_point_under_way_and_the_others_get_fresh_guests(local_run):
    run = local_run(*TWO, rounds=2)
    submit_at(run, {3: [Order("skip", workload="first")]})
    assert rounds_of(run.go()) == [0, 2]
    assert [trial.warmup for trial in run.trials(1) if trial.point == 0] == [True, True]
    assert [each.boot for each in run.lab.asked("run")] == [1] * 3 + [2] * 4 + [3] * 4


def test_a_skip_that_comes_in_a_pause_leaves_the_run_paused(local_run):
    run, paused = local_run(*TWO), []
    submit_at(run, {1: [Order("pause")]})

    def steer():
        with Run(run.path) as reader:
            while reader.status().state != "paused":
                time.sleep(0.02)
            run.steering.submit(Order("skip", workload="first"))
            time.sleep(0.4)
            paused.append(reader.status().state)
        run.steering.submit(Order("resume"))

    threading.Thread(target=steer, daemon=True).start()
    assert (rounds_of(run.go()), paused) == ([0, 1], ["paused"])


def test_the_last_workload_cannot_be_skipped(local_run):
    run = local_run(*TWO)
    steer([run.path], Order("skip", workload="first"))
    with pytest.raises(InputError, match="second is the only workload left"):
        steer([run.path], Order("skip", workload="second"))


def test_a_skip_survives_a_stop_and_can_be_taken_back(local_run):
    run = local_run(*TWO, rounds=2)
    submit_at(run, {1: [Order("skip", workload="second")], 5: [Order("stop")]})
    run.go()
    assert rounds_of(run.resume()) == [2, 0]
    steer([run.path], Order("unskip", workload="second"))
    result = run.resume(rounds=1)
    assert (rounds_of(result), run.warned("skipped")) == ([3, 1], [])


def test_a_round_whose_workloads_are_all_skipped_as_it_boots_does_not_count(local_run):
    run = local_run(rounds=3)

    def on_request(request):
        if request.boot == 2 and request.guest == "on":
            run.steering.submit(Order("skip", None, "job"))

    run.lab.on_request = on_request
    result = run.go()
    assert (result.status.state, result.rounds) == ("finished", 1)


def test_a_focus_takes_the_rounds_after_the_one_under_way_and_then_ends(local_run):
    run = local_run(*TWO, rounds=4)
    submit_at(run, {1: [Order("focus", 2, "second")]})
    result = run.go()
    assert rounds_of(result) == [2, 4]
    assert [{trial.point for trial in run.trials(n)} for n in (1, 2, 4)] == [{0, 1}, {1}, {0, 1}]
    assert actions(result) == ["spend rounds 2 to 3 on second"]


def test_a_focus_outlasts_the_budget_and_a_stop(local_run):
    run = local_run(*TWO, rounds=1, seconds=0.001)
    submit_at(run, {1: [Order("focus", 2, "first")], 10: [Order("stop")]})
    assert run.go().rounds == 1
    assert rounds_of(run.resume()) == [3, 1]


def test_a_finished_run_spends_rounds_on_a_workload_that_has_settled(local_run):
    run = local_run(rounds=20, exact=False)
    settled = run.go().rounds
    steer([run.path], Order("focus", 1, "job"))
    assert run.go().rounds == settled + 1


@pytest.mark.parametrize("order", [Order("focus", 0, "first"), Order("skip", None, "first")])
def test_a_focus_can_be_called_off(local_run, order):
    run = local_run(*TWO, rounds=2)
    submit_at(run, {1: [Order("focus", 1, "first"), order]})
    assert rounds_of(run.go())[1] == 2


def test_added_rounds_come_on_top_of_a_live_runs_and_a_finished_ones(local_run):
    run = local_run(rounds=2)
    submit_at(run, {1: [Order("extend", 1)]})
    assert run.go().rounds == 3
    steer([run.path], Order("extend", 1))
    assert run.go().rounds == 4


def test_added_rounds_bring_their_own_time(local_run):
    run = local_run(rounds=2, seconds=1000)
    submit_at(run, {5: [Order("extend", 1)]})
    result = run.go()
    assert result.status.budget.seconds == pytest.approx(1000 + result.round_seconds[0])


def test_an_unknown_workload_is_refused_with_the_nearest(local_run):
    with pytest.raises(InputError, match="no workload 'jbo'") as raised:
        steer([local_run().path], Order("skip", workload="jbo"))
    assert "'job'" in raised.value.hint

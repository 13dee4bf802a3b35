import pytest

from tests.support.deltas import rounds_of
from tests.support.plans import BIND, CROSSED
from tests.support.runs import make_spec
from twinbench.analysis.deltas import find_deltas
from twinbench.analysis.stopping import open_points
from twinbench.model.records import DeltaKey, Trial
from twinbench.model.status import Activity, Budget


def test_the_round_under_way_is_only_provisional_and_goes_with_its_runner(start):
    run = start(rounds=5, effects={"syscall": 0.1})
    before = run.result().rows[0]
    run.begin_round()
    run.measure(0, trials=2)
    during = run.result().rows[0]
    assert during.provisional_change == pytest.approx(0.1, abs=0.08)
    assert (during.judgement, during.history) == (before.judgement, before.history)
    run.close()
    assert run.result().rows[0] == before


def test_a_point_that_was_cut_short_is_void_in_its_round(start):
    run = start()
    run.begin_round()
    run.measure(0, trials=2)
    run.measure(1)
    run.complete_round()
    assert [row.judgement.rounds for row in run.result().primary_rows] == [0, 1, 0]


def test_warm_up_trials_count_neither_as_values_nor_as_failures(tmp_path):
    spec, _ = make_spec("run", tmp_path)
    trials = [
        Trial(0, "off", 0, True, 0, 1, {"time": 900}),
        Trial(0, "on", 0, True, 0, 1, {}, "cold"),
        Trial(0, "off", 0, False, 0, 1, {"time": 10}),
        Trial(0, "on", 0, False, 0, 1, {"time": 12}),
    ]
    delta = find_deltas(spec, trials, finished=False)[DeltaKey(0, "time", "off", "on")]
    assert (delta.means, delta.arm.failures) == ((10, 12), 0)


def test_a_point_stays_open_until_it_is_settled(start):
    run = start(rounds=13, noise=0)
    assert open_points(run.spec, run.writer.deltas()) == {0, 1, 2}
    run.begin_round()
    run.measure(0)
    run.measure(1, problems={"off": "wrong", "on": "wrong"})
    run.measure(2)
    run.complete_round()
    assert open_points(run.spec, run.writer.deltas()) == {1}


def test_a_secondary_metric_without_an_interval_keeps_no_point_open(start):
    run = start(BIND, rounds=14, noise=0)
    deltas = run.writer.deltas()
    del deltas[DeltaKey(0, run.spec.points[0].definition.metrics[1].name, "off", "on")]
    assert open_points(run.spec, deltas) == set()


def test_an_undecided_interaction_keeps_its_point_open(start):
    run = start(CROSSED, rounds=14, noise=0)
    deltas, [interaction] = run.writer.deltas(), run.spec.plan.interactions
    for pair, sign in ((interaction.first, 1), (interaction.second, -1)):
        rounds = deltas[DeltaKey(0, "time", pair.control, pair.arm)]
        for number in rounds:
            rounds[number] = rounds_of([1 + sign * 0.02 * (-1) ** number])[0]
    assert open_points(run.spec, run.writer.deltas()) == set()
    assert open_points(run.spec, deltas) == {0}


def test_time_left_follows_the_pace_and_the_tighter_budget(start):
    run = start()
    assert run.result().seconds_left is None
    run.add_rounds(2)  # of 8, at 30 s each
    run.writer.update(activity=Activity(steps_done=1, steps=2))
    assert run.result().seconds_left == 165
    run.writer.update(budget=Budget(rounds=8, seconds=100))
    assert run.result().seconds_left == 40
    run.end()
    assert run.result().seconds_left is None

"""A comparison set against itself at another value of a workload's parameter."""

import pytest

from tests.support.plans import pair_with
from tests.support.runs import make_spec
from twinbench.analysis.rows import judge_each_round
from twinbench.analysis.stopping import open_points
from twinbench.errors import PlanError

SWEEP = 'name = "varnish", object_size = ["100k", "1k"], tls = [false, true]'
PLAN = pair_with(SWEEP + ', across = "tls"')


def costs_only_plain_small_objects(point, arm):
    return -0.2 if arm.name == "on" and point.params == {"object_size": "1k", "tls": False} else 0


def test_each_later_value_is_set_against_the_first_and_joins_the_family(tmp_path):
    spec, _ = make_spec("a1", tmp_path, PLAN)
    assert [point.base for point in spec.points] == [None, 0, None, 2]
    assert spec.family == make_spec("a1", tmp_path, pair_with(SWEEP))[0].family + 2


def test_the_interaction_is_the_ratio_of_the_two_points_changes(start):
    run = start(PLAN, 6, effects=costs_only_plain_small_objects, noise=0.005)
    large, small = run.json()["interactions"]
    assert (large["verdict"], small["verdict"]) == ("same", "differs")
    assert small["low_pct"] < 25 < small["high_pct"]
    assert small["first_params"] == {"object_size": "1k", "tls": False}
    assert "(on vs off) at tls=true against tls=false" in run.prose()
    result = run.result()
    row = result.interactions[1]
    assert judge_each_round(row, result.deltas)[-1][2] == row.judgement


def test_a_value_has_a_cpu_cost_of_its_own_in_each_arm(start):
    def encryption(point, arm):
        return {"off": 0.5, "on": 0.8}[arm.name] if point.params["tls"] else 0

    run = start(PLAN, 6, effects=encryption, noise=0.005)
    off, on, *_ = run.json()["parameter_costs"]
    assert (off["arm"], on["arm"]) == ("off", "on")
    assert 45 < off["low_pct"] < 50 < off["high_pct"] < 55
    assert 75 < on["low_pct"] < 80 < on["high_pct"] < 85
    assert "CPU per operation at tls=true against tls=false" in run.prose()


def test_an_open_interaction_keeps_both_its_points_unless_one_was_dropped(start):
    # Both comparisons are settled, and an interaction that is the same needs 14 rounds.
    result = start(PLAN, 6, effects={"varnish": -0.5}, noise=0.005).result()
    assert all(row.judgement.settled for row in result.primary_rows)
    assert open_points(result.spec, result.deltas) == {0, 1, 2, 3}
    assert open_points(result.spec, result.deltas, dropped=[3]) == {0, 1}


def test_a_round_that_lacks_either_point_does_not_count(start):
    run = start(PLAN, 4)
    run.begin_round()
    run.measure(1)
    run.complete_round()
    report = run.json()
    assert {each["rounds"] for each in report["interactions"] + report["parameter_costs"]} == {4}


@pytest.mark.parametrize(
    ("name", "problem", "advice"),
    [("tsl", "unknown parameter", "tls"), ("connections", "not swept", "list of values")],
)
def test_across_must_name_a_swept_parameter(tmp_path, name, problem, advice):
    with pytest.raises(PlanError) as caught:
        make_spec("a1", tmp_path, pair_with(f'{SWEEP}, across = "{name}"'))
    assert caught.value.key == "workloads[1].across"
    assert problem in caught.value.problem and advice in caught.value.hint


def test_a_closed_loop_is_not_set_against_an_offered_rate(tmp_path):
    with pytest.raises(PlanError, match="closed loop"):
        make_spec("a1", tmp_path, pair_with('name = "bind-ramp", rate = [0, 50], across = "rate"'))

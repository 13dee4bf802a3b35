import pytest

from twinbench.execution.point_trials import PILOT_TRIALS
from twinbench.model.requests import Order

# With no limit it reaches ten times its arm's COST, and takes a time that no counted trial has.
RAMP = {
    "run": """
        [ $TB_RATE = 0 ] && echo throughput=$((COST * 10 * TB_SIZE)) && exec echo time=9999
        echo time=$COST
    """,
    "params": {"rate": {"kind": "rate", "default": 0}, "size": {"kind": "int", "default": 1}},
    "rate": ["50%", "110%"],
}


def offered(run):
    return [(each.guest, each.env["TB_RATE"]) for each in run.lab.asked("run")]


def test_one_pilot_of_the_control_fixes_the_rates_of_every_arm_and_round(local_run):
    run = local_run(RAMP, rounds=2)
    assert run.go().status.saturation == {"job": 1000}
    assert offered(run)[:PILOT_TRIALS] == [("off", "0")] * PILOT_TRIALS
    counted = [(arm, rate) for arm in ("off", "on") for rate in ("1100", "500") for _ in range(4)]
    assert sorted(offered(run)[PILOT_TRIALS:]) == counted


def test_pilot_trials_never_count(local_run):
    for row in local_run(RAMP).go().primary_rows:
        assert (row.judgement.control, row.judgement.arm) == pytest.approx((100, 120))


def test_a_resumed_run_keeps_its_rates_even_from_a_round_that_was_discarded(local_run):
    run = local_run(RAMP)
    run.at_command(PILOT_TRIALS + 2, lambda: run.steering.submit(Order("interrupt")))
    assert run.go().rounds == 0
    before = len(offered(run))
    assert run.resume().rounds == 1
    assert {rate for _, rate in offered(run)[before:]} == {"500", "1100"}


def test_points_that_differ_in_more_than_their_rate_have_pilots_of_their_own(local_run):
    result = local_run(RAMP | {"size": [1, 3]}).go()
    assert result.status.saturation == {"job size=1": 1000, "job size=3": 3000}


def test_a_plain_rate_needs_no_pilot(local_run):
    run = local_run(RAMP | {"rate": 250})
    assert run.go().status.saturation == {}
    assert {rate for _, rate in offered(run)} == {"250"}


@pytest.mark.parametrize(
    ("command", "cause"), [("echo time=1", "it printed no throughput"), ("exit 3", "exit status 3")]
)
def test_a_pilot_that_finds_nothing_voids_the_point_with_its_cause(local_run, command, cause):
    run = local_run(RAMP | {"run": command, "rate": "50%"})
    assert run.go().primary_rows[0].judgement.rounds == 0
    assert len(offered(run)) == PILOT_TRIALS
    assert run.warned(f"the pilot found no saturation: {cause}")

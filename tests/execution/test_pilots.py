import pytest

from tests.support.footprints import write_footprint
from twinbench.execution.point_trials import PILOT_TRIALS

# Left to itself, each arm would choose an amount of work of its own.
SIZED = {"run": "echo work=${TB_WORK:-$COST.5e-7}; echo time=$COST", "pilot": "work"}


def given(run):
    return [(each.guest, each.env.get("TB_WORK")) for each in run.lab.asked("run")]


def test_what_the_controls_pilot_finds_reaches_every_arm_round_and_resume(local_run):
    run = local_run(SIZED)
    run.go()
    assert run.resume(1).rounds == 2
    assert given(run)[:PILOT_TRIALS] == [("off", None)] * PILOT_TRIALS
    counted = [(arm, "0.00001005") for arm in ("off", "on") for _ in range(4)]
    assert sorted(given(run)[PILOT_TRIALS:]) == counted


@pytest.mark.parametrize(
    ("command", "cause"), [("echo time=1", "it did not print work"), ("exit 3", "exit status 3")]
)
def test_a_pilot_that_finds_nothing_voids_the_point_with_its_cause(local_run, command, cause):
    run = local_run(SIZED | {"run": command})
    assert run.go().primary_rows[0].judgement.rounds == 0
    assert run.warned(f"the pilot could not size the work: {cause}")


def test_what_a_footprint_lacks_is_a_warning_of_the_run(proposed, tmp_path):
    write_footprint(tmp_path / "web.json", system_calls=None)
    params = {"input": {"kind": "footprint", "default": "web.json"}}
    [warning] = (each for each in proposed({}, {"params": params}).warnings if "web.json" in each)
    assert "the cost may be far too low" in warning

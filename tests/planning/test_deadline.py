import pytest

from tests.support.hosts import emulating_host

LONG = {"seconds": 10, "trials": 40, "warmup": 4}
SERVER = {"start": "serve"}


def sizing(proposal):
    return proposal.points[0].sizing


def test_a_generous_budget_changes_nothing(proposed):
    proposal = proposed(None, LONG, seconds=8 * 3600)
    assert (sizing(proposal), proposal.warnings) == (sizing(proposed(None, LONG)), ())


@pytest.mark.parametrize(("options", "rounds"), [({}, 14), ({"rounds": 12}, 12)])
def test_a_tight_budget_cuts_trials_no_more_than_it_must(proposed, options, rounds):
    proposal = proposed(None, LONG, seconds=1800, **options)
    assert 0.7 * 1800 < rounds * proposal.outlook.round_seconds <= 1800
    assert sizing(proposal).trials % 2 == 0 and sizing(proposal).seconds.is_integer()
    assert proposal.warnings == (
        f"Trials were cut down towards {rounds} rounds within the budget.",
    )


def test_an_impossible_budget_stops_at_the_floor_and_says_what_is_needed(proposed):
    proposal = proposed(None, LONG, seconds=5)
    cut = sizing(proposal)
    assert (cut.seconds, cut.trials, cut.warmup) == (0.1, 4, 1)
    assert proposal.warnings[-1].startswith("No interval is likely in 5 s.")


def test_cutting_never_adds_to_a_point_that_is_already_small(proposed):
    small = {"seconds": 0.05, "trials": 2, "warmup": 0}
    assert sizing(proposed(None, small, seconds=1)) == sizing(proposed(None, small))


def test_a_plans_own_time_limit_ends_the_run_and_cuts_nothing(proposed):
    proposal = proposed(None, LONG, plan={"stop": {"max_time": "30m"}})
    assert (proposal.budget.seconds, sizing(proposal).trials) == (1800, 40)


def test_too_few_rounds_for_an_interval_are_warned_about(proposed):
    [warning] = proposed(rounds=3).warnings
    assert "takes 4 rounds unless the change is large, and this run has 3" in warning


def test_more_comparisons_get_more_rounds_and_a_shorter_budget_resolves_less(proposed):
    swept = LONG | {"params": {"n": {"kind": "int", "default": 1}}, "n": list(range(100))}
    one, many = proposed(None, LONG), proposed(None, swept)
    assert 14 == one.outlook.usual_rounds < many.outlook.usual_rounds < many.budget.rounds
    assert one.outlook.resolvable < 0.03 < proposed(None, LONG, rounds=5).outlook.resolvable


def test_the_estimate_is_every_arms_trials_and_a_little_more(proposed):
    assert 2 * 44 * 10 < proposed(None, LONG).outlook.round_seconds < 2 * 44 * 10 * 1.05


def test_emulation_and_nested_xen_lengthen_the_estimate(proposed):
    cases = (({}, None), ({}, emulating_host()), ({"virt": "xen-hvm"}, emulating_host()))
    kvm, emulated, nested = (
        proposed(a, host=h, scale="smoke").outlook.round_seconds for a, h in cases
    )
    assert kvm < emulated < nested


def test_a_shared_server_is_charged_its_first_warm_up_once(proposed):
    swept = {"params": {"n": {"kind": "int", "default": 1}}, "n": [1, 2, 3], "first_warmup": 5}
    apart, shared = (
        proposed(None, LONG | swept | {"server": server}).outlook.round_seconds
        for server in (SERVER, SERVER | {"depends_on": []})
    )
    assert apart - shared == pytest.approx(2 * 2 * 5 * 10, rel=0.05)

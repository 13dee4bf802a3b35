"""The method's promises, on a simulated host. `pytest -s` shows the figures."""

from dataclasses import replace
from itertools import islice
from statistics import fmean, median

import pytest

from tests.support.simulated_host import ARMS, RULES, Host, Scene, course, looks

RUNS = 200
GATE = replace(RULES, limit=0.05)


def endings(scene, rules=RULES, runs=RUNS, **options):
    return [course(seed, scene, rules, **options)[-1] for seed in range(runs)]


def share(what, outcomes):
    found = fmean(map(bool, outcomes))
    print(f"\n{what}: {found:.1%}")
    return found


def misses(look, truth):
    return bool(look.interval) and not look.interval.low <= truth <= look.interval.high


def test_identical_arms_raise_at_most_five_percent_false_alarms():
    runs = (looks(seed, Scene()) for seed in range(1000))
    assert (
        share("zero excluded at any look", (any(misses(x, 0) for x in run) for run in runs)) <= 0.05
    )


@pytest.mark.parametrize("effect", [0.3, 19])
def test_the_early_looks_keep_the_error_rate_of_a_large_change(effect):
    runs = (looks(seed, Scene(effect), rounds=8) for seed in range(500))
    missed = (any(misses(look, effect) for look in run) for run in runs)
    assert share(f"{effect:+.0%} missed at any look", missed) <= 0.05


@pytest.mark.parametrize(("effect", "rounds"), [(19, 2), (0.3, 3), (0.1, 7)])
def test_a_larger_change_is_found_sooner(effect, rounds):
    runs = (islice(looks(seed, Scene(effect, trial_noise=0.03)), rounds) for seed in range(RUNS))
    found = (any(look.verdict == "worse" for look in run) for run in runs)
    assert share(f"{effect:+.0%} worse by round {rounds}", found) >= 0.85


def test_a_twentyfold_change_ends_its_run_within_three_rounds():
    assert share("settled by round 3", (each.rounds <= 3 for each in endings(Scene(19)))) >= 0.98


def test_an_arm_that_stalls_in_one_trial_of_six_is_worse_by_what_that_costs():
    scene = Scene(stalls=(1 / 6, 3))
    found = endings(scene, GATE)
    assert scene.truth == pytest.approx(1 / 3)
    assert {(each.verdict, each.decide(0.05)) for each in found} == {("worse", "no-go")}
    assert median(each.change for each in found) == pytest.approx(1 / 3, abs=0.03)
    assert share("stalls missed at the end", (misses(each, 1 / 3) for each in found)) <= 0.05


def test_stalls_that_both_arms_have_raise_no_more_false_alarms():
    scene = Scene(stalls=(1 / 6, 3), control_stalls=(1 / 6, 3))
    runs = (looks(seed, scene) for seed in range(500))
    assert (
        share("both stall, false alarm", (any(misses(x, 0) for x in run) for run in runs)) <= 0.05
    )


def test_the_hosts_account_of_waiting_buys_back_the_precision_that_its_stalls_cost():
    busy = Scene(host_stalls=(0.1, 3))
    known, unknown = (
        endings(scene, runs=50, rounds=20) for scene in (busy, replace(busy, waits_known=False))
    )
    assert share("busy host, same", (each.verdict == "same" for each in known)) >= 0.9
    assert share("without its waits", (each.verdict == "same" for each in unknown)) <= 0.1


def test_an_arms_own_stalls_still_count_on_a_busy_host():
    found = endings(Scene(stalls=(1 / 6, 3), host_stalls=(0.1, 3)), runs=100)
    assert median(each.change for each in found) == pytest.approx(1 / 3, abs=0.04)
    assert {each.verdict for each in found} == {"worse"}


@pytest.mark.parametrize(
    ("scene", "wrong", "at_any_look"),
    [
        (Scene(slow_boots=(0.2, 1.25), trials=8, trial_noise=0.02), ("same", "better"), 0.35),
        (Scene(correlation=0.5, trials=8, trial_noise=0.005), ("worse", "better"), 0.12),
    ],
    ids=["slow boots", "correlated rounds"],
)
def test_rounds_that_are_not_normal_or_independent_seldom_end_wrong(scene, wrong, at_any_look):
    """On the way, an interval cannot know of a slow boot that is still to come."""
    runs = [course(seed, scene) for seed in range(400)]
    assert share("wrong verdict at the end", (run[-1].verdict in wrong for run in runs)) <= 0.05
    assert share("missed at the end", (misses(run[-1], scene.truth) for run in runs)) <= 0.05
    missed = (any(misses(look, scene.truth) for look in run) for run in runs)
    assert share("missed at any look", missed) <= at_any_look


@pytest.mark.parametrize("fastest", [1.25, 2])
def test_a_loss_that_the_driver_clips_never_passes(fastest):
    found = endings(Scene(0.3, fastest=fastest), GATE, runs=50)
    assert all(each.verdict != "same" and each.decide(0.05) != "go" for each in found)
    assert share("clipped, a bound", (each.bound for each in found)) >= 0.95


def test_a_true_seven_percent_trips_a_gate_of_five():
    found = endings(Scene(0.07), GATE)
    print(f"\nat a median of {median(each.rounds for each in found):g} rounds")
    assert share("+7% trips 5%", (each.decide(0.05) == "no-go" for each in found)) >= 0.95


def test_a_true_three_percent_passes_the_strict_gate_of_five():
    found = endings(Scene(0.03), GATE, runs=100)
    assert share("+3% passes 5%", (each.decide(0.05) == "go" for each in found)) >= 0.95


def test_a_change_at_the_limit_seldom_trips_or_passes():
    found = endings(Scene(0.05, trials=8, trial_noise=0.03), GATE)
    assert share("+5% decided", (x.decide(0.05) != "not-decided" for x in found)) <= 0.05


def test_the_same_host_fools_one_boot_of_each_arm_measured_in_turn():
    """Otherwise the tests above could pass because the simulated host is too quiet."""
    changes = []
    for seed in range(1000):
        host = Host(seed, Scene())
        host.boot(ARMS)
        before, after = (sum(host.trial(arm)[0] for _ in range(24)) for arm in ARMS)
        changes.append(after / before - 1)
    assert share("in turn, over 3% apart", (abs(x) > RULES.margin for x in changes)) > 0.25

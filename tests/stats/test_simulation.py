"""The real scheduler and statistics on a simulated host. `pytest -s` shows the figures."""

import math
import random
import statistics
from itertools import islice

from twinbench.stats.delta import find_delta
from twinbench.stats.judge import Rules, judge
from twinbench.stats.schedule import boot_order, schedule_trials

RUNS, ROUNDS, TRIALS = 2000, 20, 24
ARMS = ("control", "arm")
RULES = Rules(family=1, margin=0.03)


class Host:
    """Every disturbance is added to the logarithm of a trial's time."""

    def __init__(self, seed, effect):
        self._gauss = random.Random(seed).gauss
        self._effect = math.log1p(effect)
        self._slope = self._gauss(0, 0.002)  # for each trial, as when a host heats up
        self._level = 0.0
        self._boots = {}

    def boot(self, order):
        self._level = self._gauss(0, 0.1)
        self._boots = {arm: self._gauss(0, 0.01) for arm in order}
        self._boots[order[0]] -= 0.002  # the first to boot gets the better memory
        self._boots["arm"] += self._effect

    def trial(self, arm):
        self._level += self._gauss(self._slope, 0.005)
        return math.exp(self._level + self._gauss(self._boots[arm], 0.05))


def looks(seed, effect):
    """What an operator sees after each round of one run."""
    host, deltas = Host(seed, effect), []
    for number in range(1, ROUNDS + 1):
        host.boot(boot_order(ARMS, number))
        times = {arm: [] for arm in ARMS}
        steps = schedule_trials(
            ARMS, trials=TRIALS, warmup=0, seed=seed, round_number=number, point=0
        )
        for step in steps:
            times[step.arm].append(host.trial(step.arm))
        deltas.append(find_delta(times["control"], times["arm"]))
        yield judge(deltas, RULES)


def test_identical_arms_raise_at_most_five_percent_false_alarms():
    alarms = misses = 0
    for seed in range(RUNS):
        seen = list(looks(seed, effect=0))
        alarms += any(look.verdict in ("worse", "better") for look in seen)
        misses += any(look.interval and look.interval.excludes_zero for look in seen)
    print(f"\nno effect: 'worse' or 'better' at any look in {alarms / RUNS:.2%} of runs")
    print(f"no effect: an interval excluded zero at any look in {misses / RUNS:.2%} of runs")
    assert alarms <= misses <= 0.05 * RUNS


def test_a_ten_percent_effect_is_found_within_seven_rounds():
    found = [
        next((look.rounds for look in islice(looks(seed, 0.1), 7) if look.verdict == "worse"), 99)
        for seed in range(RUNS, 2 * RUNS)
    ]
    share = sum(rounds <= 7 for rounds in found) / RUNS
    print(f"\n10% effect: 'worse' within 7 rounds in {share:.2%} of runs")
    print(f"10% effect: first 'worse' at a median of {statistics.median(found):g} rounds")
    assert share >= 0.95


def test_the_same_host_fools_one_boot_of_each_arm_measured_in_turn():
    """Otherwise the tests above could pass because the simulated host is too quiet."""
    alarms = 0
    for seed in range(RUNS):
        host = Host(seed, effect=0)
        host.boot(ARMS)
        before, after = (sum(host.trial(arm) for _ in range(TRIALS)) for arm in ARMS)
        alarms += abs(after / before - 1) > RULES.margin
    print(f"\nno effect, one arm after the other: over 3% apart in {alarms / RUNS:.2%} of runs")
    assert alarms > 0.25 * RUNS

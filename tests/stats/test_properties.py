"""What must hold for any trials at all."""

import json
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.deltas import delta_of
from twinbench.stats.delta import MAX_VALUE
from twinbench.stats.estimate import estimate
from twinbench.stats.judge import Rules, judge, judge_interaction
from twinbench.stats.schedule import schedule_trials

RULES = Rules(family=1, margin=0.03)
ANY = st.none() | st.floats(-MAX_VALUE, MAX_VALUE) | st.sampled_from([5e-324, MAX_VALUE])
POSITIVE = st.floats(5e-324, MAX_VALUE)
TIMES = st.integers(90, 110).map(float)


def rounds_of(values):
    pairs = st.lists(st.tuples(values, values), min_size=1, max_size=3)
    return st.lists(pairs, min_size=4, max_size=7)


def deltas(rounds):
    return [delta_of(*zip(*pairs, strict=True)) for pairs in rounds]


@given(rounds_of(ANY) | rounds_of(POSITIVE))
def test_any_usable_values_give_finite_numbers_and_an_interval_around_the_change(rounds):
    found = deltas(rounds)
    shifted = dict(enumerate(found)), dict(enumerate(found, start=1))
    for judgement in (judge(found, RULES), judge_interaction(*shifted, RULES)):
        json.dumps(asdict(judgement), allow_nan=False)
        if judgement.interval:
            assert judgement.interval.low <= judgement.change <= judgement.interval.high
        elif not judgement.difference_interval:
            assert (judgement.verdict, judgement.settled) == ("undecided", False)


@given(rounds_of(TIMES), st.sampled_from([0.5, 1, 2]))
def test_swapping_the_arms_turns_the_interval_over(rounds, cost):
    there = judge(deltas([[(a, b * cost) for a, b in pairs] for pairs in rounds]), RULES)
    back = judge(deltas([[(b * cost, a) for a, b in pairs] for pairs in rounds]), RULES)
    assert (1 + there.interval.low) * (1 + back.interval.high) == pytest.approx(1)
    assert {there.verdict, back.verdict} not in ({"worse"}, {"better"})


@given(rounds_of(TIMES))
def test_an_arm_is_never_worse_or_better_than_its_own_trials(rounds):
    judgement = judge(deltas([[(a, a) for a, _ in pairs] for pairs in rounds]), RULES)
    assert judgement.change == 0
    assert judgement.verdict in ("same", "undecided")


@given(st.lists(st.floats(-1, 1), min_size=2, max_size=12), st.integers(1, 1000))
def test_a_larger_family_never_narrows_the_interval(values, family):
    interval, wider = (
        estimate([values], sum, each, 0.001).interval for each in (family, family + 1)
    )
    assert wider.low <= interval.low < interval.high <= wider.high


@given(st.integers(2, 8), st.integers(1, 8), st.integers(0, 3), st.integers(0, 2**32))
def test_a_steady_drift_falls_on_all_arms_alike(arms, blocks, warmup, seed):
    names = list("abcdefgh"[:arms])
    steps = schedule_trials(
        names, trials=2 * blocks, warmup=warmup, seed=seed, round_number=1, point=0
    )
    places = [
        [at for at, step in enumerate(steps) if step.arm == name and not step.warmup]
        for name in names
    ]
    assert {(len(each), sum(each)) for each in places} == {(2 * blocks, sum(places[0]))}

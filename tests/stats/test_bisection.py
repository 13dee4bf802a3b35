"""Seeded simulations. `pytest -s` prints the figures of docs/figures.md."""

import math
import random
import statistics
from collections import Counter
from itertools import count

import pytest

from tests.support.bisections import (
    bisect,
    bisect_with_fixed_rounds,
    levels_with,
    normal,
    sometimes_slow,
)
from twinbench.stats.lineage import Lineage

SEARCHES = 300


def simulate(sizes, noise=normal, searches=SEARCHES):
    """How searches of 16 candidates end, with steps of those sizes in random places."""
    chance, endings, boots = random.Random(1), Counter(), []
    for _ in range(searches):
        steps = dict(zip(chance.sample(range(1, 17), len(sizes)), sizes, strict=True))
        outcome, taken, _ = bisect(levels_with(steps), noise(chance))
        is_wrong = outcome.ending == "found" and steps.get(outcome.suspects[0], 0) <= sum(sizes) / 2
        endings["wrong" if is_wrong else outcome.ending] += 1 / searches
        boots.append(taken)
    shares = ", ".join(f"{name} {share:.1%}" for name, share in endings.most_common())
    print(f"\n{sizes[:3]} {noise.__name__}: {shares}; {statistics.fmean(boots):.0f} boots")
    return endings


@pytest.mark.parametrize(("size", "found"), [(0.3, 0.97), (0.1, 0.97), (0.05, 0.9), (0.03, 0.5)])
def test_one_step_is_found_and_seldom_wrongly(size, found):
    endings = simulate([size])
    assert endings["found"] >= found
    assert endings["wrong"] <= 0.01


def test_boots_that_are_sometimes_slow_lead_to_no_more_wrong_culprits():
    endings = simulate([0.1], sometimes_slow, 150)
    assert endings["wrong"] <= 0.05 < 0.6 <= endings["found"]


@pytest.mark.parametrize("sizes", [[], [0.005]])
def test_no_culprit_is_named_for_next_to_no_change(sizes):
    endings = simulate(sizes)
    assert endings["same"] + endings["too-small"] + endings["better"] >= 0.98


@pytest.mark.parametrize("sizes", [[0.15, 0.15], [0.05, 0.05], [0.1, 0.1, 0.1], [0.01] * 16])
def test_a_change_in_several_steps_is_reported_as_that(sizes):
    endings = simulate(sizes, searches=150)
    assert endings["wrong"] <= 0.05
    assert endings["several"] >= 0.8


def test_a_last_candidate_that_is_better_has_no_culprit():
    assert simulate([-0.2], searches=20).keys() == {"better"}


def test_a_wrong_turn_in_the_search_is_noticed_and_mended():
    chance, levels = random.Random(2), levels_with({3: 0.3})
    told = Counter()

    class Lying(list):
        def __getitem__(self, at):
            told[at] += 1
            return 0 if at == 8 and told[at] == 1 else super().__getitem__(at)

    outcome, *_ = bisect(Lying(levels), normal(chance, 0.003))
    assert (outcome.ending, outcome.suspects, outcome.parts[0].turn) == ("found", (3,), 1)


@pytest.mark.parametrize(
    ("broken", "ending", "suspects"),
    [
        ({8, 7, 4}, "found", (11,)),
        ({10}, "untestable", (10, 11)),
        ({11, 12}, "untestable", (11, 12, 13)),
    ],
)
def test_candidates_that_cannot_be_measured_are_skipped(broken, ending, suspects):
    outcome, *_ = bisect(levels_with({11: 0.3}), normal(random.Random(1)), broken=broken)
    assert (outcome.ending, outcome.suspects) == (ending, suspects)


def test_a_long_stretch_that_does_not_build_is_not_walked_through():
    levels = levels_with({900: 0.3}, 1000)
    outcome, _, skipped = bisect(levels, normal(random.Random(1)), broken=range(400, 700))
    assert outcome.suspects == (900,)
    assert len(skipped) <= 3


@pytest.mark.parametrize("culprit", range(2, 9))
def test_it_looks_inside_merged_branches(culprit):
    """0 is an ancestor of the good 1. The branch 3-4-5 starts at 0, and 7 merges it."""
    parents = [[], [], [1], [0], [3], [4], [2], [6, 5], [7]]
    lineage = Lineage(parents, good=1)
    levels = [math.log(1.3) * (lineage.ancestry[at] >> culprit & 1) for at in range(9)]
    outcome, *_ = bisect(levels, normal(random.Random(1)), lineage)
    assert (outcome.ending, outcome.suspects) == ("found", (culprit,))
    assert outcome.parts[0].control == parents[culprit][0]


def test_a_merge_is_not_blamed_for_a_branch_that_looked_good_beside_the_good_end():
    """The branch's 4 brings 10%. It lacks the 8% that the main line lost before the good 1."""
    parents = [[], [], [1], [0], [3], [4], [2], [6, 5], [7]]
    levels = [0, 0.08, 0.08, 0, 0.1, 0.1, 0.08, 0.18, 0.18]
    outcome, *_ = bisect(levels, normal(random.Random(1), 0.003), Lineage(parents, good=1))
    assert (outcome.ending, outcome.suspects) == ("found", (4,))


def test_its_boots_against_those_of_git_bisect_with_fixed_rounds():
    """Fixed rounds must be chosen before the change is known, so for the smallest that matters."""
    chance = random.Random(1)

    def fewest_fixed(size, wrong):
        for rounds in count(1):
            places = [chance.randrange(1, 17) for _ in range(1000)]
            found = [
                bisect_with_fixed_rounds(levels_with({at: size}), normal(chance), rounds)
                for at in places
            ]
            if sum(culprit != at for (culprit, _), at in zip(found, places, strict=True)) <= wrong:
                break
        return found[0][1]

    ours = {}
    for size in (0.03, 0.05, 0.1, 0.3):
        searches = (
            bisect(levels_with({chance.randrange(1, 17): size}), normal(chance)) for _ in range(100)
        )
        ours[size] = statistics.fmean(boots for _, boots, _ in searches)
        fixed = {f"{wrong / 10}% wrong": fewest_fixed(size, wrong) for wrong in (50, 3)}
        print(f"\n{size:.0%}: {ours[size]:.0f} boots; fixed for that size: {fixed}")
    assert ours[0.3] < ours[0.1] < fewest_fixed(0.03, 50)

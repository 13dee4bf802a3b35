import math
import random
import statistics

import pytest

from twinbench.stats.search import Search
from twinbench.workloads.open_loop import PROBES


def search(saturation, meets, chance):
    found = Search(saturation * chance.uniform(0.9, 1.1))
    for number in range(PROBES):
        rate = found.next_rate() if number else round(saturation * chance.uniform(0.15, 0.45))
        found.add(rate, meets(rate))
    return found.highest


@pytest.mark.parametrize(("truth", "within"), [(9500, 0.01), (6000, 0.015), (2000, 0.05)])
def test_clean_probes_find_the_rate(truth, within):
    chance = random.Random(truth)
    found = [search(10_000, lambda rate: rate <= truth, chance) for _ in range(30)]
    assert statistics.fmean(found) == pytest.approx(truth, rel=within)


@pytest.mark.parametrize("truth", [100, 20_000])
def test_a_rate_far_from_saturation_is_still_found_roughly(truth):
    chance = random.Random(truth)
    assert truth / 2 < search(10_000, lambda rate: rate <= truth, chance) <= truth


def test_stalls_and_noise_do_not_bend_the_ratio_of_two_arms():
    chance = random.Random(1)

    def arm(top):
        def meets(rate):
            return rate <= 0.8 * top * math.exp(chance.gauss(0, 0.03)) and chance.random() > 0.05

        return statistics.fmean(search(top, meets, chance) for _ in range(150))

    assert arm(12_000) / arm(10_000) == pytest.approx(1.2, abs=0.03)

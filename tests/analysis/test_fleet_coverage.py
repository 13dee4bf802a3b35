"""Does the total's interval hold, however the parts' noise is related?"""

import math
import random
from dataclasses import replace

import pytest

from tests.support.deltas import rounds_of
from tests.support.plans import pair_with
from twinbench.analysis.capacity.fleet_text import read_fleet
from twinbench.analysis.capacity.needs import find_need
from twinbench.analysis.capacity.totals import find_totals
from twinbench.service.reports import with_fleet
from twinbench.stats.judge import judge

RUNS, LOOKS = 300, range(4, 13)
CHANGES = (-0.2, -0.05, 0.1)  # of throughput
# So many hosts that rounding them up covers no miss.
FLEET = read_fleet("bind=40000@9, varnish=12000@15, postgres=25000@4")
NOISES = {
    "independent": lambda gauss: [gauss(0, 0.02) for _ in CHANGES],
    "shared": lambda gauss: [gauss(0, 0.02)] * 3,
    "opposed": lambda gauss: [shared := gauss(0, 0.02), -shared, shared],
}


@pytest.mark.parametrize("noise", NOISES)
def test_the_total_holds_at_every_look_in_95_of_100_runs(start, noise):
    plan = pair_with(*(f'name = "{part.name}"' for part in FLEET.parts))
    [result] = with_fleet([start(plan, 1).result()], FLEET)
    added = [
        math.ceil(x.hosts / (1 + c)) - x.hosts for x, c in zip(FLEET.parts, CHANGES, strict=True)
    ]
    hosts, cost = sum(added), sum(n * x.cost for n, x in zip(added, FLEET.parts, strict=True))
    gauss, missed = random.Random(1).gauss, 0
    for _ in range(RUNS):
        columns = zip(*(NOISES[noise](gauss) for _ in range(max(LOOKS))), strict=True)
        rounds = [
            rounds_of(math.log1p(change) + each for each in column)
            for change, column in zip(CHANGES, columns, strict=True)
        ]
        nets = [total_after(result, rounds, count) for count in LOOKS]
        missed += not all(
            net.hosts.low <= hosts <= net.hosts.high and net.cost.low <= cost <= net.cost.high
            for net in nets
        )
    print(f"{noise}: missed at some look in {missed} of {RUNS} runs")
    assert missed <= 0.05 * RUNS


def total_after(result, rounds, count):
    rows = (
        replace(row, judgement=judge(deltas[:count], row.rules), cpu=None)
        for row, deltas in zip(result.primary_rows, rounds, strict=True)
    )
    [total] = find_totals(result, [find_need(row) for row in rows])
    return total.net

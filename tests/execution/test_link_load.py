from types import SimpleNamespace

import pytest

from twinbench.execution.collectors.link_load import LinkLoad
from twinbench.execution.pace import find_limit
from twinbench.model.records import LINK_RATE, Trial
from twinbench.stats.delta import Limit
from twinbench.workloads.catalog import find_workload


@pytest.mark.parametrize(
    ("speed", "share", "limit"),
    [
        (1000, 0.94, Limit.LINK),
        (10_000, 0.094, Limit.NONE),
        (None, None, Limit.NONE),
        (100, None, Limit.NONE),  # a virtual card's speed is no limit
    ],
)
def test_a_full_link_limits_a_trial_whichever_way_it_is_full(speed, share, limit):
    counts = iter([(5e9, 1e9), (5.1e9, 2.88e9)])
    link = LinkLoad(lambda: next(counts), speed)
    link.stop(SimpleNamespace(elapsed=2.0))
    trial = link.add_to(Trial(0, "a", 0, False, 0, 2.0, {}), {})

    assert (trial.metrics[LINK_RATE], trial.load_of("link")) == (940, share)
    definition = find_workload("bind")[0]
    assert find_limit(definition, trial, {"limited": 0}, False) == limit

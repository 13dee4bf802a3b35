"""The postgres workload against a real server."""

import os
from pathlib import Path

import pytest

from tests.support.native import bake, open_folder, serving, skip_without

VERSIONS = [int(path.parts[-3]) for path in Path("/usr/lib/postgresql").glob("??/bin/postgres")]

pytestmark = pytest.mark.skipif(not VERSIONS or os.geteuid(), reason="needs PostgreSQL and root")


@pytest.fixture(scope="module")
def prefix():
    skip_without("setpriv")
    with open_folder() as folder:
        bake("postgres", folder)
        yield folder


@pytest.fixture
def postgres(prefix):
    with serving("postgres", prefix, branches=1, mode="read-only") as arm:
        yield arm


def test_a_pause_shows_at_a_rate_and_not_in_the_closed_loop(postgres):
    values, printed = postgres.run_trial(2.5, paused=(1, 0.8), rate=400)
    assert (len(printed.answered), printed.unanswered) == (1000, [])
    assert values["p99"] > 700
    assert printed["offered"] == pytest.approx(400, rel=0.25)
    assert values["throughput"] == pytest.approx(printed["offered"], rel=0.05)

    values, _ = postgres.run_trial(2, paused=(1, 0.8))
    assert values["closed_loop_p99"] < 200


def test_overload_is_loss_and_a_throughput_below_the_offer(postgres):
    pilot, printed = postgres.run_trial(1, rate="50%", clients=2)
    assert printed.due == 0
    rate = 40 * round(pilot["throughput"])
    values, printed = postgres.run_trial(0.25, rate=rate, clients=2)
    assert printed.due == rate / 4 and printed["offered"] == rate
    assert values["throughput"] < rate / 4 and values["loss"] > 0


def test_a_single_transaction_is_measured(postgres):
    _, printed = postgres.run_trial(0.2, rate=5, clients=1)
    assert len(printed.answered) == 1 and printed["transactions"] == 2


@pytest.mark.skipif(max(VERSIONS, default=0) < 17, reason="needs pg_stat_checkpointer")
@pytest.mark.parametrize(("rate", "seconds"), [(0, 1), (160, 1.5), (400, 0.02)])
def test_read_write_spans_a_checkpoint_even_if_it_outlasts_the_trial(postgres, rate, seconds):
    values, printed = postgres.run_trial(seconds, mode="read-write", rate=rate)
    assert values["throughput"] > 0
    assert len(printed.answered) >= rate * seconds and not printed.unanswered

"""The bind and bind-ramp workloads against a real named."""

import subprocess

import pytest

from tests.support.native import bake, serving, skip_without


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    skip_without("named", "dig", "dnsperf", "dnssec-signzone", "named-compilezone")
    folder = tmp_path_factory.mktemp("prefix")
    bake("root-zone", folder)
    return folder


@pytest.fixture
def histograms(prefix):
    options = subprocess.run(["dnsperf", "-H"], capture_output=True, text=True, check=False)
    if "latency-histogram" not in options.stdout + options.stderr:
        pytest.skip("this dnsperf has no histograms")


@pytest.fixture
def named(prefix):
    with serving("bind", prefix) as arm:
        yield arm


@pytest.mark.parametrize("rate", [0, "50%"])
def test_the_closed_loop_has_every_query_answered_in_the_planned_mix(named, rate):
    values, printed = named.run_trial(0.3, rate=rate)
    assert values["throughput"] > 0 and printed.due == 0
    assert "Queries lost:         0 " in printed.text
    assert printed.text.count("(50.") + printed.text.count("(49.") == 2


def test_a_pause_shows_at_a_rate_and_not_in_the_closed_loop(histograms, named):
    values, printed = named.run_trial(2, paused=(0.7, 0.6), rate=200)
    assert printed.due == pytest.approx(400, rel=0.03)
    assert printed.due == 2 * printed["offered"]
    assert values["p99"] > 500 and values["p50"] < 100 and values["loss"] == 0

    values, _ = named.run_trial(2, paused=(0.7, 0.6))
    assert values["closed_loop_latency"] < 60


def test_overload_is_loss_and_a_throughput_below_the_offer(histograms, named):
    values, printed = named.run_trial(0.5, rate=1_000_000)
    assert printed.due == pytest.approx(500_000, rel=0.03)
    assert values["throughput"] < 0.9 * printed["offered"] and values["loss"] > 10
    assert set(printed.unanswered) == {2}


def test_the_ramp_keeps_its_mean_and_gains_percentiles(histograms, prefix):
    with serving("bind-ramp", prefix) as arm:
        values, _ = arm.run_trial(0.5, rate=200)
        pilot, _ = arm.run_trial(0.2)
    assert list(values)[:6] == ["latency", "throughput", "loss", "p50", "p99", "p99.9"]
    assert list(pilot) == ["latency", "throughput", "loss"]

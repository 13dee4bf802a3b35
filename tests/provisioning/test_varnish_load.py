"""The varnish workload against a real varnishd. Every trial passes its check of the hit ratio."""

import os

import pytest

from tests.support.native import bake, serving, skip_without


@pytest.fixture
def varnish(tmp_path):
    skip_without("varnishd", "hitch", "nginx", "wrk", "gcc", "curl", "openssl")
    if os.geteuid():
        pytest.skip("hitch must be able to change its user")
    bake("http-load", tmp_path)
    with serving("varnish", tmp_path) as arm:
        yield arm


def test_a_pause_shows_in_the_percentiles_over_tls(varnish):
    values, printed = varnish.run_trial(2.5, paused=(1.2, 0.8), rate=200, tls=True)
    assert printed.due == 500
    assert values["p99"] > 700 and values["loss"] == 0


def test_the_hit_ratio_holds_with_few_requests_on_each_connection(varnish):
    _, printed = varnish.run_trial(1, rate=256, connections=128)
    assert printed.due == 256


def test_overload_is_loss_and_a_throughput_below_the_offer(varnish):
    pilot, printed = varnish.run_trial(1, rate="50%")
    assert printed.due == 0
    rate = 20 * round(pilot["throughput"])
    values, printed = varnish.run_trial(0.5, rate=rate)
    assert printed.due == rate / 2
    assert values["throughput"] < rate / 2 and values["loss"] > 0

import json
import subprocess
import sys

import pytest

from tests.support.local_run import ARMS
from twinbench.report import as_csv
from twinbench.report.formats import render
from twinbench.stats.delta import Limit

OPEN = {
    "params": {"rate": {"kind": "rate", "default": 0}},
    "open_loop": {},
    "metrics": [{"name": "throughput", "unit": "/s", "better": "higher"}],
    "rate": 1000,
    "trials": 10,
}
# In the second arm, one trial in ten holds a pause that delays 150 of its 1,000 requests.
PAUSED = """
mkdir -p $TB_SCRATCH; echo >>$TB_SCRATCH/$COST
[ $COST = 120 ] && [ $(($(wc -l <$TB_SCRATCH/$COST) % 10)) = 3 ] &&
    exec echo latencies=1000:850 200000:150
echo latencies=1000:1000
"""


def means(result):
    return {row.metric.name: row.means for row in result.rows}


def test_a_rounds_percentiles_are_those_of_all_its_requests_and_no_mean_of_trials(local_run):
    found = means(local_run(OPEN | {"run": PAUSED}).go())
    assert found["p99"] == pytest.approx((1, 200), rel=0.015)  # the trials' mean is 21
    assert found["p50"] == pytest.approx((1, 1), rel=0.015)
    assert found["p99.9"] == pytest.approx((1, 200), rel=0.015)


def test_copies_merge_their_histograms_too(local_run):
    second = "case $TB_SCRATCH in */scratch2/*) echo latencies=9000:10 ;; "
    arms = {name: keys | {"copies": 2} for name, keys in ARMS.items()}
    run = local_run(OPEN | {"run": second + "*) echo latencies=1000:9990 ;; esac"}, arms=arms)
    found = means(run.go())
    assert found["p99"] == pytest.approx((1, 1), rel=0.015)
    assert found["slowest_copy"] == pytest.approx((9, 9), rel=0.015)


def test_a_percentile_among_unanswered_requests_is_a_bound_and_never_the_same(local_run):
    lossy = "echo latencies=1000:950; echo unanswered=1000000:50"
    result = local_run(OPEN | {"run": lossy, "trials": 2}, rounds=5).go()
    rows = {row.metric.name: row.judgement for row in result.rows}
    assert (rows["p99"].verdict, rows["p99"].limited) == ("undecided", Limit.UNANSWERED)
    assert (rows["p50"].verdict, rows["p50"].bound) == ("same", False)
    assert rows["loss"].arm == pytest.approx(5)
    [furthest] = (x for x in render("text", [result]).splitlines() if x.startswith("  p99.9"))
    assert furthest.endswith("cut off by loss")


def test_a_percentile_without_requests_beyond_it_is_not_shown(local_run):
    found = means(local_run(OPEN | {"run": "echo latencies=1000:100", "trials": 2}).go())
    assert found["p99.9"] == (None, None)


def test_a_slow_rate_gets_trials_long_enough_for_its_p99(local_run):
    run = local_run(OPEN | {"run": "echo latencies=5:100", "rate": 25, "seconds": 1, "trials": 2})
    run.go()
    assert {each.env["TB_SECONDS"] for each in run.lab.asked("run")} == {"4"}


def test_the_pilot_of_an_open_loop_needs_no_latencies(local_run):
    command = '[ "$TB_RATE" = 0 ] && exec echo throughput=800; echo latencies=$TB_RATE:500'
    result = local_run(OPEN | {"run": command, "rate": "50%", "trials": 2}).go()
    assert means(result)["p99"] == pytest.approx((0.4, 0.4), rel=0.015)


def test_a_damaged_histogram_voids_its_trial(local_run):
    run = local_run(OPEN | {"run": "echo latencies=10:5 20:x"})
    assert run.go().primary_rows[0].judgement.rounds == 0
    assert run.warned("'20:x' among its latencies")


def test_an_export_that_is_imported_again_has_the_same_percentiles(local_run, tmp_path):
    result = local_run(OPEN | {"run": PAUSED}, rounds=2).go()
    (file := tmp_path / "trials.csv").write_text(as_csv.render([result]))
    command = [sys.executable, "-m", "twinbench", "import", file, "--json"]
    rows = {row["metric"]: row for row in json.loads(subprocess.check_output(command))["results"]}
    assert rows["p99"]["arm_value"] == pytest.approx(means(result)["p99"][1])

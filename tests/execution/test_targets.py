import json
import subprocess
import sys

import pytest

from twinbench.model.records import OFFERED
from twinbench.report import as_csv, as_html, as_json, as_text
from twinbench.stats.delta import Limit
from twinbench.workloads.open_loop import PROBES

# A queue that serves 100,000 / COST a second, with a latency of 1 / (that - the rate).
QUEUE = """
top=$((100000 / COST))
[ "$TB_RATE" = 0 ] && exec echo throughput=$top
[ "$TB_RATE" -ge $top ] && echo throughput=$top && exec echo unanswered=900000:500
echo throughput=$TB_RATE
echo latencies=$((10000 * top / (top - TB_RATE))):500
"""
SERVICE = {
    "run": QUEUE,
    "params": {"rate": {"kind": "rate", "default": 0}},
    "open_loop": {},
    "metrics": [{"name": "throughput", "unit": "requests/s", "better": "higher"}],
    "slo": "p99 < 50ms",
}


def test_a_fifth_more_work_shows_as_a_fifth_more_capacity(local_run):
    result = local_run(SERVICE, rounds=4).go()
    [row] = result.primary_rows
    assert (row.label, row.metric.name) == ("job slo=p99<50ms", "highest_rate")
    assert row.means == pytest.approx((800, 667), rel=0.02)
    assert (row.judgement.verdict, row.judgement.bound) == ("worse", False)
    report = json.loads(as_json.render([result]))
    [need] = report["capacity"]["needs"]
    assert need["low_pct"] < 20 < need["high_pct"] < 30
    [target] = report["targets"]
    assert (target["metric"], target["limit"], target["unit"]) == ("p99", 50, "ms")
    for steps in target["curves"].values():
        assert sum(step["probes"] for step in steps) == 4 * 2 * PROBES
        assert steps[0]["latency"] < 20 and steps[0]["met"] == steps[0]["probes"]
    assert "p99 in on" in as_text.render([result])


def test_each_round_searches_afresh_and_the_arms_take_turns_by_probe(local_run):
    run = local_run(SERVICE, rounds=2)
    run.go()
    first, second = ([x for x in run.trials(n) if OFFERED in x.metrics] for n in (1, 2))
    assert [x.metrics[OFFERED] for x in first] != [x.metrics[OFFERED] for x in second]
    assert second[0].metrics[OFFERED] < 500
    assert all(
        {a.arm, b.arm} == {"off", "on"} for a, b in zip(first[::2], first[1::2], strict=True)
    )


def test_a_rate_that_the_server_does_not_keep_up_with_misses_however_loose_the_target(local_run):
    lagging = QUEUE.replace("unanswered=900000", "latencies=900000")
    [row] = local_run(SERVICE | {"run": lagging, "slo": "p99 < 5s"}).go().primary_rows
    assert row.means == pytest.approx((1000, 833), rel=0.08)


def test_requests_without_an_answer_miss_a_target_that_is_longer_than_their_wait(local_run):
    losing = QUEUE.replace("echo throughput=$top && exec", "exec")
    [row] = local_run(SERVICE | {"run": losing, "slo": "p99 < 50s"}).go().primary_rows
    assert row.means == pytest.approx((1000, 833), rel=0.03)


def test_an_arm_that_meets_the_target_at_no_rate_fails_and_says_so(local_run):
    slow = QUEUE.replace("10000 * top", "(COST - 99) * 10000 * top")
    run = local_run(SERVICE | {"run": slow})
    [row] = run.go().primary_rows
    assert row.judgement.failing and not row.judgement.rounds
    assert run.warned("no rate met p99 < 50.0 ms; the lowest was")


def test_a_target_that_no_probe_missed_is_only_a_lower_bound(local_run):
    endless = '[ "$TB_RATE" = 0 ] && exec echo throughput=100; echo latencies=5:500'
    assert local_run(SERVICE | {"run": endless}).go().primary_rows[0].judgement.bound


def test_a_driver_that_is_full_at_the_highest_rate_makes_it_a_lower_bound(local_run):
    run = local_run(SERVICE | {"on": "driver", "run": f"COST=100{QUEUE}"})
    run.lab.answers["stop_watching"] = lambda _: {
        "share": min(int(run.lab.asked("run")[-1].env["TB_RATE"]) / 700, 1)
    }
    assert run.go().primary_rows[0].judgement.limited == Limit.DRIVER


def test_a_server_that_dies_in_a_search_gives_no_rate(local_run, tmp_path):
    server = {"start": f"while [ ! -e {tmp_path}/end ]; do sleep 0.01; done"}
    fatal = f'[ "$TB_RATE" -gt 500 ] && touch {tmp_path}/end && sleep 0.3 && exit 1\n{QUEUE}'
    run = local_run(SERVICE | {"run": fatal, "server": server})
    assert run.go().primary_rows[0].judgement.rounds == 0
    assert run.warned("the server is down")


def test_a_tools_own_percentile_serves_as_the_target(local_run):
    own = {
        "run": "echo Rate: 1000; echo Slowest: $((TB_RATE * COST))",
        "parser": "regex",
        "open_loop": None,
        "metrics": [
            {"name": "throughput", "better": "higher", "pattern": "Rate: (.+)"},
            {"name": "tail", "unit": "us", "pattern": "Slowest: (.+)"},
        ],
        "slo": "tail < 60 ms",
    }
    assert local_run(SERVICE | own).go().primary_rows[0].means == pytest.approx((600, 500), 0.03)


def test_a_redacted_report_keeps_the_curve_of_an_arm_that_it_renames(local_run):
    arms = {"off": {"env": {"COST": 100}}, "zebra7": {"env": {"COST": 120, "TENANT": "zebra7"}}}
    run = local_run(SERVICE, arms=arms)
    run.go()
    command = [sys.executable, "-m", "twinbench", "report", run.path, "--json", "--redact"]
    [target] = json.loads(subprocess.check_output(command))["targets"]
    assert list(target["curves"]) == ["off", "renamed-1"]


def test_a_sweep_has_a_search_for_each_point_and_survives_an_export(local_run, tmp_path):
    swept = {
        "run": f"COST=$((COST * TB_SIZE)){QUEUE}",
        "params": SERVICE["params"] | {"size": {"kind": "int", "default": 1}},
        "size": [1, 2],
        "across": "size",
    }
    result = local_run(SERVICE | swept, rounds=2).go()
    means = [mean for row in result.primary_rows for mean in row.means]
    assert means == pytest.approx([800, 667, 400, 333], rel=0.02)
    assert result.interactions[0].judgement.change == pytest.approx(0, abs=0.03)
    assert as_html.render([result]).count("target, 50 ms") == 2

    (file := tmp_path / "trials.csv").write_text(as_csv.render([result]))
    command = [sys.executable, "-m", "twinbench", "import", file, "--json"]
    rows = json.loads(subprocess.check_output(command))["results"]
    assert [row[key] for row in rows for key in ("control_value", "arm_value")] == pytest.approx(
        means
    )


def test_one_failed_closed_loop_does_not_cost_an_arm_its_searches(local_run, tmp_path):
    stumbling = f"mkdir {tmp_path}/once 2>/dev/null && exit 1{QUEUE}"
    [row] = local_run(SERVICE | {"run": stumbling}).go().primary_rows
    assert row.means == pytest.approx((800, 667), rel=0.02)

import json

import pytest

from tests.support.plans import BIND, CROSSED, costs_only_on_two_cpus
from twinbench.model.status import Failure
from twinbench.report.formats import render


def assert_has(found, **expected):
    assert {key: found[key] for key in expected} == expected


def test_the_keys_that_scripts_rely_on(start):
    run = start(rounds=6, effects={"syscall": 0.1}, noise=0)
    run.end()
    report = run.json()
    assert_has(report, format=1, run="run0", state="finished", emulated=False, rounds=6)
    arm, row = report["arms"][1], report["results"][0]
    assert_has(arm, name="on", virt="kvm", kernel="6.12.48+deb13-amd64", verified=True)
    assert_has(arm["mitigations"]["meltdown"], state="on", text="Mitigation: PTI")
    assert_has(row, workload="syscall", params={}, metric="time", primary=True, unit="ns")
    assert_has(row, better="lower", control="off", arm="on", rounds=6, verdict="worse")
    assert 9.5 < row["low_pct"] < row["change_pct"] == 10 < row["high_pct"] < 10.5
    assert [each["verdict"] for each in report["results"]] == ["worse", "same", "same"]


def test_bounds_are_null_until_there_is_an_interval(start):
    row = start(rounds=2, effects={"syscall": 0.1}, noise=0).json()["results"][0]
    assert_has(row, change_pct=10, low_pct=None, high_pct=None, verdict="undecided")


def test_a_run_that_failed_before_any_boot_claims_nothing(start):
    run = start()
    run.end("failed", Failure(message="No boot.", hint="Look."))
    report = run.json()
    assert_has(report, state="failed", rounds=0, error={"message": "No boot.", "hint": "Look."})
    assert_has(report["arms"][0], virt=None, kernel=None, verified=False, mitigations={})
    assert_has(report["results"][0], rounds=0, change_pct=None, verdict="undecided")


def test_an_arm_is_described_as_its_guest_reported(start):
    run = start()
    run.begin_round(observed={"on": {"virt": "qemu", "kernel": "5.10.1"}})
    assert_has(run.json()["arms"][1], virt="qemu", kernel="5.10.1", verified=False)


def test_less_throughput_is_negative_and_worse_and_a_secondary_metric_has_no_verdict(start):
    primary, secondary = start(BIND, 6, effects={"bind": -0.2}, noise=0).json()["results"][:2]
    assert_has(primary, better="higher", change_pct=-20, verdict="worse")
    assert_has(secondary, primary=False, verdict=None)
    assert secondary["low_pct"] < secondary["high_pct"]


def test_parameters_keep_their_values_as_written(start):
    plan = BIND.replace('"bind"', '"syscall-rate", rate = 100, working_set = ["4KiB", "1MiB"]')
    rows = [row for row in start(plan).json()["results"] if row["primary"]]
    assert [row["params"] for row in rows] == [
        {"rate": 100, "working_set": "4KiB"},
        {"rate": 100, "working_set": "1MiB"},
    ]


def test_an_interaction_is_the_ratio_of_two_changes(start):
    [row] = start(CROSSED, 7, effects=costs_only_on_two_cpus, noise=0).json()["interactions"]
    assert_has(row, workload="syscall", rounds=7, change_pct=pytest.approx(50), verdict="differs")


def test_several_runs_are_listed_under_runs(start):
    report = json.loads(render("json", [start().result(), start().result()]))
    assert report["format"] == 1
    assert [run["run"] for run in report["runs"]] == ["run0", "run1"]


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("replay web.json", "replay web.json --scale smoke"),
        ("bill -w fork", "bill -w fork --scale smoke"),
        ("run pti --scale=smoke", "run pti --scale=smoke"),
        ("compare -w fork -- a b", "compare -w fork --scale smoke -- a b"),
        ("import trials.csv", "import trials.csv"),
    ],
)
def test_the_command_names_its_scale_if_it_takes_one(start, given, shown):
    run = start()
    spec = run.spec.changed(command=("twinbench", *given.split()))
    assert run.json(spec=spec)["command"] == f"twinbench {shown}"

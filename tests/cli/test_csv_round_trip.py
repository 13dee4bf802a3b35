"""`report --format csv`, and what `import` makes of it."""

import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.listings import HOSTS, intel_v2
from tests.support.runs import MadeUpRun, make_host
from twinbench.model.records import Trial
from twinbench.model.trial_csv import escape, read_params, unescape, write_params

FACTORS = """
factors.pti = {off.cmdline = "pti=off", on.cmdline = "pti=on"}
factors.size = {small.memory = "512M", large.memory = "2G"}
stop.margin = "2%"
[[workloads]]
name = "syscall-rate"
rate = [100, 3000]
working_set = "4KiB"
trials = 4
[[workloads]]
name = "bind"
trials = 4
"""
FORMULA = "=HYPERLINK(1);@SUM(1)\n+2"


@pytest.fixture
def run(tmp_path):
    """With invalid and limited trials, missing values, a point that left early and a lost round."""
    with MadeUpRun(tmp_path / "a1.db", FACTORS, effects={"syscall-rate": 0.2}, noise=0.004) as run:
        add_trial = run.writer.add_trial

        def spoil(attempt, trial):
            metrics = {k: v for k, v in trial.metrics.items() if k != "system_calls"}
            if (trial.number, attempt) == (1, 2):
                metrics.pop("page_faults", None)
            failed = (trial.point, trial.arm, trial.number) == (0, run.spec.plan.arms[1].name, 2)
            changes = {"problem": FORMULA if failed else None, "limited": trial.point == 2}
            add_trial(attempt, trial._replace(metrics=metrics, **changes))
            if (trial.point, trial.number, trial.warmup) == (2, 3, False):
                counted = {"system_calls": trial.metrics["system_calls"]}
                add_trial(attempt, Trial(2, trial.arm, 0, True, 0, 0, counted))

        run.writer.add_trial = spoil
        run.add_rounds(8)
        for points in ((0, 2), (0, 1)):
            run.begin_round()
            for index in points:
                run.measure(index)
            if 2 in points:
                run.complete_round()
        run.end("stopped")
    return run.path


def judged(result):
    return result["results"], result["interactions"], [arm["name"] for arm in result["arms"]]


def test_an_exported_run_is_judged_the_same_again_and_again(twinbench, run):
    original = twinbench("report", run, "--json").json
    assert any(row["bound"] for row in original["results"])
    assert any(row["metric"] == "system_calls" and row["low_pct"] for row in original["results"])
    assert original["interactions"]
    for _ in range(2):
        twinbench("report", run, "--format", "csv", "-o", "trials.csv")
        again = twinbench("import", "trials.csv", "--json").json
        assert judged(again) == judged(original)
        assert (again["margin_pct"], again["rounds"]) == (2, 9)
        assert len(again["warnings"]) == len(original["warnings"])
        run = again["run"]


def test_arms_that_were_never_up_together_stay_unpaired(twinbench, tmp_path):
    with MadeUpRun(tmp_path / "b2.db", bench=make_host(by_boot=True)) as run:
        run.add_rounds(5)
    twinbench("report", run.path, "-o", "trials.csv")
    original = twinbench("report", run.path, "--json").json
    assert judged(twinbench("import", "trials.csv", "--json").json) == judged(original)


def test_an_emulated_run_gets_no_capacity_advice_by_way_of_its_export(twinbench, tmp_path):
    bench = make_host(why_emulated="No KVM.")
    with MadeUpRun(tmp_path / "b2.db", bench=bench, effects={"compute": 0.2}) as run:
        run.add_rounds(6)
    source = run.path
    for _ in range(2):
        twinbench("report", source, "-o", "trials.csv")
        source = twinbench("import", "trials.csv", "--json").json["run"]
        result = twinbench("report", source, "--fleet", 40, "--json").json
        assert {label["name"] for label in result["labels"]} == {"emulated", "imported"}
        assert (result["emulated"], result["capacity"]["needs"]) == (True, [])


def test_guests_that_were_unlike_their_host_stay_labelled(twinbench, tmp_path):
    with MadeUpRun(tmp_path / "b2.db", bench=make_host(versions={"qemu": "7.2.18"})) as run:
        run.begin_round({"on": {"vulnerabilities": intel_v2()}}, HOSTS["sapphire rapids"])
        run.measure(0)
        run.complete_round()
    [label] = twinbench("report", run.path, "--json").json["labels"]
    twinbench("report", run.path, "-o", "trials.csv")
    assert label["name"] == "unlike"
    assert label in twinbench("import", "trials.csv", "--json").json["labels"]


def test_trials_that_the_host_disturbed_are_set_aside_again(twinbench, tmp_path):
    with MadeUpRun(tmp_path / "b2.db", noise=0.005) as run:
        add_trial = run.writer.add_trial

        def disturb(attempt, trial):
            if (trial.number, trial.arm) == (3, ("off", "on")[attempt % 2]):
                slowed = {name: 4 * value for name, value in trial.metrics.items()}
                trial = trial._replace(metrics=slowed, steal=0.75)
            add_trial(attempt, trial)

        run.writer.add_trial = disturb
        run.add_rounds(6)
    original = twinbench("report", run.path, "--json").json
    assert (original["results"][0]["verdict"], original["results"][0]["set_aside"]) == ("same", 6)
    twinbench("report", run.path, "-o", "trials.csv")
    assert judged(twinbench("import", "trials.csv", "--json").json) == judged(original)


def test_rows_are_in_trial_order_and_hold_no_formula(twinbench, run):
    rows = list(csv.DictReader(io.StringIO(twinbench("report", run, "--format", "csv").out)))
    arms = [row["arm"] for row in rows if row["primary"] == "true"]
    assert arms[:4] == arms[7:3:-1] and len(set(arms[:4])) == 4
    assert {row["problem"] for row in rows} == {"", "'=HYPERLINK(1);'@SUM(1) +2"}
    assert rows[0]["params"] == "rate=100 working_set=4KiB"


def test_keeping_one_workload_does_not_narrow_its_intervals(twinbench, run, tmp_path):
    lines = twinbench("report", run, "--format", "csv").out.splitlines()
    (tmp_path / "t.csv").write_text("\n".join(line for line in lines if "syscall-rate" not in line))
    original = twinbench("report", run, "--json").json["results"]
    kept = twinbench("import", "t.csv", "--json").json["results"]
    assert kept == [row for row in original if row["workload"] == "bind"]


def test_several_runs_in_one_file_are_not_pooled(twinbench, run, tmp_path):
    with MadeUpRun(tmp_path / "b2.db") as other:
        other.add_rounds(1)
    twinbench("report", run, other.path, "--format", "csv", "-o", "both.csv")
    ended = twinbench("import", "both.csv")
    assert (ended.status, "never pooled" in ended.err) == (2, True)


def test_names_that_look_like_formulas_come_back_as_they_were(twinbench, tmp_path):
    rows = [f"1,{arm},@w,+t,1,-x=1" for arm in ("=a", "-O2")]
    (tmp_path / "t.csv").write_text("\n".join(["round,arm,workload,metric,value,params", *rows]))
    first = twinbench("import", "t.csv", "--better", "lower", "--json").json
    twinbench("report", "last", "--format", "csv", "-o", "out.csv")
    assert "1,'=a,'@w,'+t,1.0,,lower,'-x=1," in (tmp_path / "out.csv").read_text()
    assert judged(twinbench("import", "out.csv", "--json").json) == judged(first)


@given(st.text("='+-@ ;\t\"a", max_size=8))
def test_escaping_leaves_no_formula_and_can_be_undone(text):
    assert not re.search(r"(^|[;\t])[ \"]*[-=+@]", escape(text))
    assert unescape(escape(text)) == text


values = st.booleans() | st.integers() | st.floats(-9, 9) | st.text('1.e =,;"{\ttrue', max_size=6)


@given(st.dictionaries(st.sampled_from(["a", "size"]), values))
def test_params_keep_their_values_as_written(params):
    assert repr(read_params(write_params(params))) == repr(params)

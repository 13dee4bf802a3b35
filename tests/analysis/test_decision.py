"""What every report opens with, and that one result reads the same wherever it stands."""

import re

import pytest

from tests.support.footprints import write_footprint
from tests.support.plans import BIND, pair_with
from twinbench.analysis.fleet import Fleet
from twinbench.analysis.gate import Gate
from twinbench.analysis.stopping import open_points


@pytest.mark.parametrize("kind", ["text", "md", "html", "junit"])
@pytest.mark.parametrize(
    ("effect", "word", "worst"),
    [(-0.01, "GO", "1.2"), (-0.12, "NO-GO", "12.2"), (-0.03, "NOT DECIDED", "3.2")],
)
def test_a_report_opens_with_the_decision_and_the_worst_case(start, kind, effect, word, worst):
    report = " ".join(start(BIND, 8, effects={"bind": effect}, noise=0).report(kind).split())
    found = re.search(r"(NO-GO|NOT DECIDED|\bGO)\b.*?At worst ([\d.]+)% slower, on bind", report)
    assert found[1] == word and float(found[2]) == pytest.approx(float(worst), abs=0.11)
    assert found.end() < report.index("Compared with")


def test_a_given_limit_takes_the_margins_place(start):
    grounds = start(BIND, 8, effects={"bind": -0.07}, noise=0).json(gate=Gate(0.1))["grounds"]
    assert grounds["text"][0] == "Nothing is worse by more than the limit of 10%."


def test_the_rounds_that_are_foreseen_are_about_those_that_it_takes(start):
    ratios = []
    for seed in range(7):
        run = start(pair_with('name = "syscall", trials = 4'), 8, noise=0.04, seed=seed)
        if (grounds := run.json()["grounds"])["more_rounds"]:
            assert grounds["more_seconds"] == 30 * grounds["more_rounds"]
            assert re.fullmatch(
                r"About \d+ more rounds? \(.*\) would settle it.", grounds["text"][-1]
            )
            while run.json()["decision"] != "go":
                run.add_rounds(1)
            ratios.append(run.result().rounds / (8 + grounds["more_rounds"]))
    assert len(ratios) >= 4 and 0.5 < sorted(ratios)[len(ratios) // 2] < 1.5


@pytest.mark.parametrize("kind", ["text", "md", "html"])
def test_a_loss_of_throughput_has_one_sign_on_the_page(start, kind):
    run = start(pair_with('name = "bind"', 'name = "syscall"'), 8, effects={"bind": -0.2}, noise=0)
    report = run.report(kind, fleet=Fleet(40))
    assert "-20.0%" in report and not re.search(r"\+2[05]\.0%|-25\.0%", report)


def test_a_gates_limit_keeps_a_point_open_that_the_margin_would_settle(start):
    run = start(pair_with('name = "syscall"'), 6, effects={"syscall": 0.1})
    deltas = run.writer.deltas()
    assert [open_points(run.spec, deltas, limit) for limit in (None, 0.1)] == [set(), {0}]


def test_a_workloads_judge_key_gives_a_second_metric_a_verdict_and_a_share_of_the_error(start):
    run = start(pair_with('name = "bind", judge = ["latency"]'), 6, effects={"bind": 0.2})
    result = run.json()
    verdicts = {row["metric"]: row["verdict"] for row in result["results"] if row["verdict"]}
    assert verdicts == {"throughput": "better", "closed_loop_latency": "worse"}
    assert (result["decision"], run.spec.family) == ("no-go", 2)


@pytest.mark.parametrize(
    ("match", "by_kinds", "verdict"),
    [(60, 60, "undecided"), (100, 80, "worse"), (100, 60, "undecided"), (400, 400, "undecided")],
)
def test_a_replay_that_missed_its_services_kernel_work_has_no_verdict_or_hosts(
    start, tmp_path, match, by_kinds, verdict
):
    write_footprint(tmp_path / "web.json")
    run = start(pair_with('name = "replay", footprint = "web.json"'), effects={"replay": 0.28})
    add_trial = run.writer.add_trial

    def with_matches(attempt, trial):
        matches = {name: 100 for name in trial.metrics if name.endswith("_match")}
        matches |= {"system_cpu_match": match, "kinds_cpu_match": by_kinds}
        add_trial(attempt, trial._replace(metrics=trial.metrics | matches))

    run.writer.add_trial = with_matches
    run.add_rounds(6)
    result = run.json(fleet=Fleet(40), gate=Gate(0.05))
    assert result["results"][0]["verdict"] == verdict
    is_judged = verdict == "worse"
    assert (result["decision"] == "no-go") == bool(result["capacity"]["needs"]) == is_judged

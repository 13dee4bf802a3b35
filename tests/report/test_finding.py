import pytest

from tests.support.plans import CROSSED, costs_only_on_two_cpus, pair_with
from tests.support.runs import make_host
from twinbench.analysis.impact import explain_classes, find_impact
from twinbench.stats.interval import Interval
from twinbench.stats.judge import Judgement


def test_the_finding_counts_verdicts_and_names_the_largest_cost_and_what_it_buys(start):
    run = start(rounds=6, effects={"syscall": 0.4, "context-switch": 0.1}, noise=0)
    run.end()
    first, second, third = run.json()["finding"]
    assert first == (
        "Compared with 'off' (pti=off), arm 'on' (pti=on) is worse on 2 of 3 workloads and the "
        "same (within 3%) on 1."
    )
    assert second.startswith("The largest cost is on syscall: its time rose by 40.0% (95% interval")
    assert third == "Arm 'off' goes without protection from Meltdown."
    assert run.json()["verdicts"] == {"worse": 2, "better": 0, "same": 1, "undecided": 0}
    assert run.prose().index(first) < run.prose().index("SCORECARD")


def test_an_early_emulated_finding_claims_no_cost_and_says_why(start):
    run = start(rounds=2, effects={"syscall": 0.04}, bench=make_host(why_emulated="No KVM."))
    finding = " ".join(run.json()["finding"])
    for words in ("undecided on all 3", "takes 4 valid rounds", "under way", "were emulated"):
        assert words in finding
    assert "cost is" not in finding


def test_the_finding_says_what_a_cost_depends_on(start):
    run = start(CROSSED, 7, effects=costs_only_on_two_cpus, noise=0)
    assert "What pti costs depends on cpus, for syscall." in run.json()["finding"]


@pytest.mark.parametrize(
    ("change", "interval", "margin", "words"),
    [
        (0.01, (-0.02, 0.03), 0.03, "minimal"),
        (0.04, (0.031, 0.05), 0.03, "small"),
        (-0.08, (-0.1, -0.06), 0.03, "modest"),
        (0.2, (0.11, 0.3), 0.03, "large"),
        (0.08, (0.04, 0.09), 0.03, "modest, uncertain"),
        (0.001, (-0.08, 0.08), 0.03, "minimal, uncertain"),
        (0.2, None, 0.03, "large, uncertain"),
        (0.06, (0.04, 0.07), 0.08, "minimal"),
    ],
)
def test_impact_is_uncertain_unless_the_interval_lies_in_one_class(change, interval, margin, words):
    judgement = Judgement(6, change, interval and Interval(*interval))
    assert find_impact(judgement, margin).words == words


def test_a_class_that_the_margin_swallows_is_not_explained():
    assert "small" in explain_classes(0.03) and "small" not in explain_classes(0.05)


def test_an_areas_cost_is_a_geometric_mean_in_which_less_throughput_costs_more(start):
    plan = pair_with('name = "bind"', 'name = "bind-ramp"', 'name = "compute"')
    run = start(plan, 6, effects={"bind": -0.5, "bind-ramp": 3.5}, noise=0)
    compute, applications = run.json()["scorecard"]
    assert (compute["area"], compute["cost_pct"]) == ("compute", 0)
    assert applications["cost_pct"] == pytest.approx(200)  # of twice and 4.5 times
    assert 198 < applications["low_pct"] < 200 < applications["high_pct"] < 202
    assert applications["verdicts"]["worse"] == 2


def test_an_area_has_no_interval_before_its_points_have(start):
    score = start(rounds=2).json()["scorecard"][0]
    assert score["cost_pct"] is not None and score["low_pct"] is None

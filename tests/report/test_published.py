"""A study's figures, each beside this run's."""

from types import SimpleNamespace

import pytest

from tests.support import runs
from tests.support.plans import CROSSED, costs_only_on_two_cpus, pair_with
from twinbench import paths
from twinbench.analysis.published import set_beside
from twinbench.analysis.redaction import redact
from twinbench.plan.comparisons import without_arms
from twinbench.plan.reader import read_plan
from twinbench.report.formats import render
from twinbench.service.plans import open_plan

BIND = pair_with('name = "bind"')
RATES = pair_with('name = "syscall-rate", rate = [100, 200, 300, 400]')
ONE, TWO = '["off/one", "on/one"]', '["off/two", "on/two"]'
STUDIES = [x.stem for x in paths.SHIPPED_PLANS.glob("*.toml") if "[study]" in x.read_text()]


def study(*figures):
    listed = ", ".join(f'{{name = "Theirs", found = "7% slower", {each}}}' for each in figures)
    return f'study = {{by = "Someone", figures = [{listed}]}}\n'


def figures(run):
    return run.json()["study"]["figures"]


def test_a_loss_of_throughput_is_given_as_time_beside_a_cost_in_time(start):
    plan = study('terms = "time"', 'terms = "change"', 'terms = "values"') + BIND
    run = start(plan, 6, effects={"bind": -0.2}, noise=0)
    (time,), (change,), _ = (each["results"] for each in figures(run))
    assert (time["change_pct"], change["change_pct"], time["verdict"]) == (25, -20, "worse")
    assert time["low_pct"] < 25 < time["high_pct"]
    for kind in ("text", "md", "html"):
        for words in ("7% slower", "time +25.0%", "throughput -20.0%", "1,500 to 1,200 queries/s"):
            assert words in run.report(kind)


def test_a_count_is_made_by_estimates_and_verdicts_stand_beside_it(start):
    def effect(point, arm):
        return 0.2 * (arm.name == "on" and point.params["rate"] == 300)

    run = start(
        study('terms = "count"', 'terms = "change"') + RATES, 6, effects=effect, noise=0.005
    )
    assert figures(run)[0]["within_margin"] == 3
    for words in ("3 of 4 within 3%", "3 same", "1 worse", "both ends of 4 points", "- 300 time +"):
        assert words in run.prose()


def test_points_are_chosen_by_value_in_any_spelling_and_by_their_defaults(start):
    plan = study('params = {object_size = 102400, tls = "no"}')
    run = start(plan + pair_with('name = "varnish", object_size = ["100k", "1k"]'), 1)
    assert [each["params"] for each in figures(run)[0]["results"]] == [{"object_size": "100k"}]


def test_a_figure_may_point_at_a_comparison_or_an_interaction(start):
    plan = study(f"compare = {ONE}", f"compare = {TWO}, against = {ONE}") + CROSSED
    run = start(plan, 6, effects=costs_only_on_two_cpus, noise=0.005)
    assert [each["results"][0]["verdict"] for each in figures(run)] == ["same", "differs"]
    assert "time ratio +" in run.prose()


def test_a_parameter_gives_an_interaction_and_a_cost_in_each_arm(start):
    plan = study('across = "tls"', 'across = "tls", terms = "cpu"')
    plan += pair_with('name = "varnish", tls = [false, true], across = "tls"')
    run = start(plan, 6, effects=lambda point, _: 0.5 * point.params["tls"], noise=0)
    interaction, cost = (each["results"] for each in figures(run))
    assert [each["change_pct"] for each in interaction] == [0]
    assert [(x["arm"], x["change_pct"], x["verdict"]) for x in cost] == [
        ("off", 50, None),
        ("on", 50, None),
    ]


def test_a_figure_without_an_answer_says_why(start):
    plan = study("params.rate = 999", 'not_measured = "No tiers."', "params.rate = 100") + RATES
    run = start(plan)
    assert [each["missing"] for each in figures(run)] == [
        "not run at this scale",
        "not measured",
        "no round yet",
    ]
    run.add_rounds(1)
    section = run.prose().partition("PUBLISHED FIGURES")[2]
    assert "no interval yet" in section and "[1] Not measured: No tiers." in section


def test_an_interaction_names_the_arms_that_were_left_out(start):
    text = study(f"compare = {TWO}, against = {ONE}") + CROSSED
    plan = without_arms(read_plan(text, "p"), ["off/one"])
    run = start(SimpleNamespace(plan=plan, text=text), 1)
    assert figures(run)[0]["missing"] == "left out: arm off/one"


def test_a_stand_in_is_marked_on_its_line(start):
    run = start(study('not_comparable = "Other software."') + BIND, 1)
    assert "not comparable [1]" in run.prose()
    assert "[1] Not comparable: Other software." in run.prose()


def test_a_redacted_report_keeps_its_answers_and_loses_the_names_that_spell_a_value(start):
    arms = """
    workloads = ["syscall"]
    arms.acme7 = {env.CLIENT = "acme7", levels.client = "first"}
    arms.other = {env.CLIENT = "zeta9", levels.client = "zeta9"}
    """
    results = redact([start(study('compare = ["acme7", "other"]') + arms, 1).result()])
    assert set_beside(results[0])[0].readings
    for kind in ("json", "html"):
        assert "acme7" not in render(kind, results) and "zeta9" not in render(kind, results)


def test_a_value_that_all_arms_share_is_hidden_in_a_figure_too(start):
    arms = "".join(f'arms.{name}.env.TOKEN = "hunter2-x9"\n' for name in "ab")
    plan = study('not_comparable = "With hunter2-x9."') + arms + 'workloads = ["syscall"]'
    assert "hunter2-x9" not in start(plan, 1).report("json")


@pytest.mark.parametrize("name", sorted(STUDIES))
def test_every_figure_of_a_shipped_study_has_an_answer_at_the_full_scale(start, monkeypatch, name):
    real = runs.make_spec
    monkeypatch.setattr(runs, "make_spec", lambda *given: real(*given, scale="full"))
    run = start(open_plan(name))
    run.begin_round()
    run.complete_round()
    assert {each["missing"] for each in figures(run)} - {"not measured"} == {"no valid round"}

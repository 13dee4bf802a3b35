"""The whole command, with made-up trials in place of each runner."""

import json

import pytest

from tests.support.bisecting import Runners, plan_of
from tests.support.made_up_host import MadeUpHost
from tests.support.toy_kernel import commit_all, make_tree, use_toy_tools
from twinbench import paths
from twinbench.service.bisecting import continue_after_reboots
from twinbench.stats.delta import Limit
from twinbench.store.bisections import list_bisections, save_bisection

ONE_STEP = [1] * 6 + [1.3] * 4


@pytest.fixture
def runners(twinbench, monkeypatch):
    MadeUpHost(monkeypatch)
    return Runners(monkeypatch)


@pytest.fixture
def bisect(twinbench, runners, tmp_path):
    def bisect(costs=ONE_STEP, *options, **plan):
        (tmp_path / "plan.toml").write_text(plan_of(costs, **plan))
        ended = twinbench("bisect", "plan.toml", "--json", *options)
        return json.loads(ended.out)["bisect"] | {"status": ended.status, "err": ended.err}

    return bisect


def test_it_names_the_first_bad_arm_once_fresh_boots_confirm_it(twinbench, bisect):
    found = bisect(ONE_STEP, "--tag", "hunt")
    assert (found["status"], found["outcome"], found["culprit"]) == (0, "found", "c6")
    last = found["steps"][-1]
    assert (last["step"], last["control"], last["arm"]) == ("confirm", "c5", "c6")
    assert last["low_pct"] < 30 < last["high_pct"]
    assert found["boots"] <= 24
    run = twinbench("report", last["run"], "--json").json
    assert (run["bisect"]["id"], run["tags"], run["rounds"]) == (
        found["id"],
        ["hunt"],
        last["rounds"],
    )
    assert "The first bad arm is c6." in twinbench("bisect", "--show", "last").out


def test_after_the_ends_it_measures_only_the_workload_that_moved(twinbench, bisect):
    found = bisect(workloads='"syscall", "compute"')
    measured = [
        {x["workload"] for x in twinbench("report", step["run"], "--json").json["results"]}
        for step in found["steps"][:2]
    ]
    assert (found["culprit"], measured) == ("c6", [{"syscall", "compute"}, {"compute"}])


@pytest.mark.parametrize(
    ("costs", "outcome", "words"),
    [
        ([1, 1, 1.2, 1.2, 1.2, 1.44, 1.44], "several", "comes in several steps"),
        ([1, 1, 1.001], "same", "is not 3% worse than the first"),
        ([1, 1, 0.7], "better", "the last arm is better"),
    ],
)
def test_where_no_one_arm_is_to_blame_none_is_named(bisect, costs, outcome, words):
    found = bisect(costs)
    assert (found["status"], found["outcome"], found["culprit"]) == (0, outcome, None)
    assert words in found["finding"][0]


def test_a_change_that_the_rounds_cannot_show_is_too_small(twinbench, runners, tmp_path):
    (tmp_path / "p.toml").write_text(f"stop = {{max_rounds = 3}}\n{plan_of([1, 1, 1.01])}")
    assert "too small to find in 3 rounds" in " ".join(twinbench("bisect", "p.toml").out.split())


@pytest.mark.parametrize(("how", "reason"), [("unbootable", "panicked"), ("failing", "it crashed")])
def test_an_arm_that_cannot_be_measured_is_skipped(bisect, runners, how, reason):
    getattr(runners, how).add("c4")
    found = bisect()
    assert (found["culprit"], reason in found["skipped"]["c4"]) == ("c6", True)


def test_a_culprit_whose_parent_is_skipped_is_not_named_alone(bisect, runners):
    runners.unbootable.add("c5")
    found = bisect()
    assert (found["outcome"], found["culprit"], found["suspects"]) == (
        "untestable",
        None,
        ["c5", "c6"],
    )


def test_an_end_that_does_not_boot_ends_the_search(bisect, runners):
    runners.unbootable.add("c9")
    found = bisect()
    assert (found["status"], found["state"]) == (2, "failed")
    assert "c9 is an end of the search, and it does not run" in found["err"]


@pytest.mark.parametrize("state", ["stopped", "interrupted", "failed"])
def test_the_same_command_goes_on_with_the_step_under_way(bisect, runners, state):
    runners.ending = lambda _: state if len(runners.runs) == 3 else None
    first = bisect()
    assert (first["status"], first["culprit"], first["skipped"]) == (1, None, {})
    second = bisect()
    assert (second["id"], second["culprit"]) == (first["id"], "c6")
    assert runners.runs[2] == runners.runs[3]
    assert len(set(runners.runs)) == len(second["steps"])
    assert bisect()["id"] != first["id"]


def test_anew_starts_another(bisect, runners):
    runners.ending = lambda _: "stopped"
    assert bisect()["id"] != bisect(ONE_STEP, "--anew")["id"]


def test_on_the_appliance_it_goes_on_once_a_step_has_come_through_its_reboots(
    twinbench, bisect, runners
):
    runners.ending = lambda _: "interrupted" if len(runners.runs) == 2 else None
    bisect()
    assert not continue_after_reboots()
    twinbench("resume", runners.runs[-1])
    assert continue_after_reboots()
    assert list_bisections()[0].culprit.name == "c6"


def test_a_step_that_failed_is_not_tried_again_unattended(bisect, runners):
    runners.ending = lambda _: "failed"
    bisect()
    save_bisection(list_bisections()[0].changed(state="interrupted"))
    assert not continue_after_reboots()


def test_an_end_that_failed_once_is_booted_again(bisect, runners):
    runners.unbootable.add("c0")
    first = bisect()
    runners.unbootable.clear()
    assert [bisect()[key] for key in ("id", "culprit")] == [first["id"], "c6"]


def test_ends_that_a_bottleneck_makes_alike_are_not_called_the_same(bisect, runners):
    runners.limited = Limit.DRIVER
    found = bisect([1, 1, 1])
    assert (found["status"], found["outcome"]) == (2, None)
    assert "the driver was saturated" in found["err"]


def test_its_file_is_private(bisect):
    file = paths.home() / "bisections" / f"{bisect()['id']}.json"
    assert file.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "Give either one PLAN"),
        (("--git", ".", "a", "b"), "with -w WORKLOAD"),
        (("pti", "-w", "syscall"), "Give either one PLAN"),
        (("--show", "last"), "does not name one bisection"),
        (("--git", ".", "a", "b", "-w", "syscall"), "has no commit a"),
    ],
)
def test_mistakes_are_named(twinbench, runners, monkeypatch, words, message):
    use_toy_tools(monkeypatch)
    ended = twinbench("bisect", *words)
    assert (ended.status, message in ended.err) == (2, True)


def test_over_commits_it_builds_each_and_skips_those_that_do_not_build(
    twinbench, runners, tmp_path, monkeypatch
):
    use_toy_tools(monkeypatch)
    tree = make_tree(tmp_path / "linux")
    costs = ["1"] * 4 + ["broken"] + ["1"] * 2 + ["1.3"] * 3
    commits = [commit_all(tree, f"Change {at}", cost=cost) for at, cost in enumerate(costs)]
    (tree / "cost").write_text("uncommitted")
    runners.cost = lambda arm: float((tmp_path / arm.kernel / "arch/x86/boot/bzImage").read_text())
    found = twinbench("bisect", "--git", tree, commits[0], "HEAD", "-w", "compute", "--json").json[
        "bisect"
    ]
    assert (found["culprit"], found["commit"]) == (commits[7][:12], commits[7])
    assert found["skipped"] == {commits[4][:12]: "it does not build: cost: error: broken"}
    assert '("Change 7")' in found["finding"][0]
    assert (tree / "cost").read_text() == "uncommitted"
    assert not list((paths.cache() / "bisections").iterdir())

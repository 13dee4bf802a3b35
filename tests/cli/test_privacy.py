import csv
import io
import json
import tomllib

import pytest

from tests.support import planted
from tests.support.planted import DIFFERING, EVERYTHING, PLAN, SHARED, find_leaks
from tests.support.runs import MadeUpRun
from twinbench import paths
from twinbench.analysis.redaction import redact
from twinbench.cli import plain
from twinbench.report.formats import FORMATS
from twinbench.store.reader import Run
from twinbench.store.results import read_result

FACTORS = """
title = "Do 4 or 16 threads suit JDK 25?"
compare = [["4/OLD", "t16/OLD"], ["4/new", "t16/new"]]
factors.threads = {4.env.THREADS = 4, t16.env.THREADS = 16}
factors.jdk25 = {old = {}, new.env.JDK = 25}
workloads = ["compute"]
"""


@pytest.fixture
def make_run(twinbench):
    def make_run(plan=PLAN, name="3f2a91bc", **options):
        return MadeUpRun(paths.home() / "runs" / f"{name}.db", plan, **options)

    return make_run


@pytest.fixture
def troubled(make_run):
    """On two hosts."""
    for number, host in enumerate(("north", "south"), 1):
        with make_run(name=f"3f2a91bc0{number}", host=host, effects={"syscall": 0.1}) as run:
            planted.plant_echoes(run)
            run.end("failed", planted.failed_setup())


def figures(value):
    """Every number and verdict, in order."""
    if isinstance(value, dict):
        own = [value[key] for key in ("verdict", "decision", "layers") if key in value]
        return [*own, *figures(list(value.values()))]
    if isinstance(value, list):
        return [figure for each in value for figure in figures(each)]
    return [] if isinstance(value, str) else [value]


def test_the_search_finds_a_value_in_every_disguise():
    disguises = (
        json.dumps(json.dumps(planted.PASSWORD)),
        "Zq7&lt;xv&gt;&amp;&#34;kj",
        "kj'w\\\\ä\\|\\*9\\_mbrt",
        'Zq7<x\n  v>&""kj',
    )
    assert all(find_leaks(each) == [planted.PASSWORD] for each in disguises)
    assert find_leaks(PLAN, EVERYTHING[:-1]) == list(EVERYTHING[:-1])


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("name", ["3f2a91bc01", "3f2a91bc"])
def test_no_report_shows_what_it_should_hide(twinbench, troubled, name, kind):
    usual = twinbench("report", name, "--format", kind, "--fail-if-worse", "1%")
    assert usual.status == 3 and not find_leaks(usual.out + usual.err)
    assert find_leaks(usual.out, DIFFERING) == list(DIFFERING)
    assert "on 1 of 10 tries" in " ".join(usual.out.split())

    hidden = twinbench("report", name, "--format", kind, "--fail-if-worse", "1%", "--redact")
    assert hidden.status == 3 and not find_leaks(hidden.out + hidden.err, EVERYTHING)
    assert "before" in hidden.out and "renamed-1" in hidden.out


@pytest.mark.parametrize("as_json", [(), ("--json",)])
@pytest.mark.parametrize(
    "command",
    [("check", "mine"), ("plans",), ("runs",), ("attach", "3f2a91bc01"), ("attach", "3f2a91bc")],
)
def test_no_other_command_shows_a_shared_value(twinbench, troubled, command, as_json):
    (paths.home() / "plans").mkdir()
    (paths.home() / "plans" / "mine.toml").write_text(PLAN)
    ended = twinbench(*command, *as_json)
    assert "faster with" in ended.out + ended.err
    assert not find_leaks(ended.out + ended.err)


@pytest.mark.parametrize("hosts", [1, 2])
def test_progress_in_lines_shows_no_shared_value(twinbench, make_run, monkeypatch, hosts):
    runs = [make_run(name=f"3f2a91bc0{n}", host=f"host{n}") for n in range(1, hosts + 1)]
    for run in runs:
        planted.plant_echoes(run)
    for module in (plain, plain):
        monkeypatch.setattr(module.time, "sleep", lambda _: [run.close() for run in runs])
    ended = twinbench("attach", "3f2a91bc", "--plain")
    assert "Warning: " in ended.err and "refused <hidden 1>" in ended.err
    assert not find_leaks(ended.out + ended.err)


def test_json_keeps_each_variable_s_name(twinbench, tmp_path):
    (tmp_path / "p.toml").write_text(PLAN)
    first, second = (arm["env"] for arm in twinbench("check", "p.toml", "--json").json["arms"])
    assert (first.pop("MODE"), second.pop("MODE")) == DIFFERING
    names = ("DB_PASSWORD", "TENANT", "DSN", "PEM", "DEBUG", "CACHE")
    assert first == second == {name: f"<hidden {n}>" for n, name in enumerate(names, 1)}


def test_the_finding_names_only_the_variables_that_differ(twinbench, make_run):
    plan = """
    arms.a.env = {PASSWORD = "hunter2", THREADS = 1}
    arms.b.env = {PASSWORD = "hunter2", THREADS = 2}
    workloads = ["compute"]
    """
    with make_run(plan) as run:
        run.add_rounds(1)
    finding = twinbench("report", "last", "--json").json["finding"][0]
    assert finding.startswith("Compared with 'a' (THREADS=1), arm 'b' (THREADS=2) is")


@pytest.mark.parametrize("plan", [PLAN, FACTORS])
def test_redaction_changes_no_figure(twinbench, make_run, plan):
    with make_run(plan, effects={"syscall": 0.1, "compute": 0.2}) as run:
        run.add_rounds(7)
        run.begin_round()
        run.measure(0)
        usual, hidden = (twinbench("report", "last", "--json", *x).json for x in ([], ["--redact"]))
    assert "worse" in figures(usual) and figures(hidden) == figures(usual)
    assert len({arm["name"] for arm in hidden["arms"]}) == len(usual["arms"])


def test_redaction_renames_what_spells_a_value_however_ordinary(twinbench, make_run):
    with make_run(FACTORS) as run:
        run.add_rounds(1)
        run.writer.add_event("warning", "Arm 4/old took 4 s; arms 4/new and t16/new: alike.")
    with Run(run.path) as reader:
        [result] = redact([read_result(reader)])
    plan = tomllib.loads(result.spec.plan_text)
    assert plan["title"] == "Do <hidden 1> or <hidden 3> threads suit JDK <hidden 2>?"
    assert plan["compare"] == [
        ["renamed-1/old", "renamed-3/old"],
        ["renamed-1/new", "renamed-3/new"],
    ]
    assert plan["factors"]["renamed-2"] == {"old": {}, "new": {"env": {"JDK": "<hidden 2>"}}}
    assert result.arms[0].arm.levels == {"threads": "renamed-1", "renamed-2": "old"}
    assert result.warnings == (
        "Arm renamed-1/old took 4 s; arms renamed-1/new and renamed-3/new: alike.",
    )


def test_runs_side_by_side_share_an_alias_only_where_they_share_the_name(twinbench, make_run):
    for name, other in (("aaaaaaaa", 2), ("bbbbbbbb", 3)):
        plan = f'arms = {{n1.env.N = 1, n{other}.env.N = {other}}}\nworkloads = ["compute"]'
        make_run(plan, name).close()
    runs = twinbench("report", "aaaaaaaa", "bbbbbbbb", "--json", "--redact").json["runs"]
    names = [[arm["name"] for arm in run["arms"]] for run in runs]
    assert names == [["renamed-1", "renamed-2"], ["renamed-1", "renamed-3"]]


def test_an_arm_that_was_left_out_of_the_run_is_hidden_in_the_plan_too(twinbench, make_run):
    spare = "[arms.xkcdq-77]\nenv = {TENANT = 'jqzx-other', OWN = 'xkcdq-77'}\nsetup = 'vvqk'"
    make_run(plan_text=PLAN + spare).close()
    values = ("jqzx-other", "xkcdq-77", "vvqk")
    assert find_leaks(twinbench("report", "last", "--format", "md").out, values) == [*values[1:]]
    assert not find_leaks(twinbench("report", "last", "--format", "md", "--redact").out, values)


def test_a_redacted_csv_has_the_same_trials_and_imports_again(twinbench, troubled, imported):
    usual, hidden = (
        twinbench("report", "3f2a91bc01", "--format", "csv", *more).out
        for more in ([], ["--redact"])
    )
    values = [[row["value"] for row in csv.DictReader(io.StringIO(x))] for x in (usual, hidden)]
    assert values[0] == values[1]
    changes = [
        [(row["change_pct"], row["verdict"]) for row in ended.json["results"] if row["primary"]]
        for ended in (imported(hidden, "--json"), twinbench("report", "3f2a91bc01", "--json"))
    ]
    assert changes[0] == changes[1]


def test_a_ramp_keeps_its_rate_when_a_parameter_is_hidden(twinbench, make_run):
    plan = PLAN.replace("trials = 2", 'trials = 2\nparams.rate = {kind = "rate", default = 0}')
    plan = plan.replace(
        "warmup = 0", 'warmup = 0\nrate = "50%"\nmetrics = [{name = "ops", better = "higher"}]'
    )
    with make_run(plan) as run:
        run.writer.update(saturation={f"job tenant={planted.WORD}": 1000})
    for more in ([], ["--redact"]):
        ended = twinbench("report", "last", "--json", *more)
        assert ended.json["results"][0]["offered_rate"] == 500 and not find_leaks(ended.out, SHARED)


def test_paths_that_differ_only_in_their_folders_stay_apart(twinbench, make_run):
    plan = """
    arms = {a.kernel = "/old/linux.deb", b.kernel = "/new/linux.deb"}
    [[workloads]]
    name = "job"
    run = "true"
    params.dir = {kind = "text", default = "."}
    dir = ["/ssd/data", "/hdd/data"]
    """
    with make_run(plan) as run:
        run.add_rounds(6)
    usual, hidden = (twinbench("report", "last", "--json", *x).json for x in ([], ["--redact"]))
    assert [each["params"]["dir"] for each in hidden["sizing"]] == ["data (1)", "data (2)"]
    assert "(kernel linux.deb (2))" in hidden["finding"][0]
    assert figures(hidden) == figures(usual)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_redacted_report_names_no_registry_and_no_owner_of_an_image(twinbench, make_run, kind):
    plan = """
        arms = {a = {}, b.cmdline = "pti=off"}
        [[workloads]]
        name = "one"
        run = "true"
        container = "hub.corp.example/ops/api:1"
        metrics = [{name = "rate", unit = "ops/s", better = "higher"}]
        [[workloads]]
        name = "other"
        run = "true"
        container = 'hub.corp.example/pay/ledger:1'
        scales = "full"
    """
    with make_run(plan) as run:
        run.add_rounds(2)
    shown = twinbench("report", "last", "--format", kind, "--redact").out
    assert "corp.example" not in shown and "pay/" not in shown
    assert kind not in ("html", "json") or "ops/s" in shown

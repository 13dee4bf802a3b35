"""--fail-if-worse, --pass-within, and the decision that they share with every report."""

import json

import pytest

from tests.support.runs import MadeUpRun
from tests.support.trial_files import make_csv, served
from twinbench.model.spec import Imported
from twinbench.model.status import Fault

GATES = ("--fail-if-worse", "--pass-within")


@pytest.fixture
def statuses(imported):
    def statuses(trial, **sizes):
        content = make_csv(trial, **sizes)
        return [imported(content, "--control", "off", gate, "5%").status for gate in GATES]

    return statuses


@pytest.mark.parametrize(
    ("factor", "rounds", "expected"),
    [(1.1, 8, [3, 3]), (1.05, 8, [0, 4]), (1.04, 8, [0, 0]), (0.5, 8, [0, 0]), (1, 1, [0, 4])],
)
def test_only_the_strict_gate_refuses_what_is_not_decided(statuses, factor, rounds, expected):
    assert statuses(lambda on, *_: {"time": factor if on else 1}, rounds=rounds) == expected


@pytest.mark.parametrize("every", [3, 1])
def test_an_arm_whose_trials_fail_trips_both(statuses, every):
    assert statuses(lambda on, _, n: {"throughput": 0 if on and n % every == 0 else 9}) == [3, 3]


def test_a_control_whose_trials_fail_trips_neither_and_does_not_pass(statuses):
    assert statuses(lambda on, _, n: {"time": 1, "valid": on or n % 3 > 0}) == [0, 4]


def test_a_loss_that_is_only_a_lower_bound_does_not_pass(statuses):
    assert statuses(lambda on, *_: served(961 if on else 1000, 20, limited=True)) == [0, 4]


def test_a_judged_secondary_metric_is_under_the_gate(imported):
    content = make_csv(lambda on, *_: {"throughput": 100, "p99": 30 if on else 10})
    options = "--control", "off", "--fail-if-worse", "5%"
    assert [imported(content, *options, *more).status for more in ([], ["--judge", "p99"])] == [
        0,
        3,
    ]


@pytest.mark.parametrize("gate", GATES)
def test_a_gate_on_imported_trials_must_be_told_the_control(imported, twinbench, gate):
    content = make_csv(lambda on, *_: {"time": 2 if on else 1})
    refused = imported(content, gate, "5%")
    assert (refused.status, "--control" in refused.err) == (2, True)
    imported(content)
    assert twinbench("report", "last", gate, "5%").status == 2
    twinbench("report", "last", "-o", "guessed.csv")
    assert twinbench("import", "guessed.csv", gate, "5%").status == 2

    imported(content, "--control", "off")
    twinbench("report", "last", "-o", "own.csv")
    assert twinbench("import", "own.csv", gate, "5%").status == 3


@pytest.mark.parametrize(("options", "status"), [((), 2), (("--control=off",), 0)])
def test_an_import_of_format_1_knows_its_control_only_from_its_command(
    twinbench, tmp_path, options, status
):
    command = ("twinbench", "import", "t.csv", *options)
    with MadeUpRun(tmp_path / "a1.db", origin=Imported(source="t.csv"), command=command) as run:
        run.add_rounds(4)
        as_it_was = "json_remove(value, '$.control_assumed')"
        run.writer._query(f"UPDATE meta SET value = {as_it_was} WHERE key = 'spec'")
        run.end()
    assert twinbench("report", run.path, "--fail-if-worse", "5%").status == status
    assert ("only because it came first" in twinbench("report", run.path, "--json").out) == bool(
        status
    )


def test_a_judged_metric_that_one_arm_stops_giving_is_the_stated_reason(imported):
    content = make_csv(lambda on, _, n: {"time": 1} | ({} if on and n % 3 == 0 else {"p99": 9}))
    ended = imported(content, "--control", "off", "--judge", "p99", "--fail-if-worse", "5%")
    assert (ended.status, "Trials of p99 of web fail" in ended.err) == (3, True)


@pytest.mark.parametrize(("factor", "unnamed"), [(0.7, "not-decided"), (1, "go")])
def test_a_gain_is_a_go_only_over_a_control_that_was_named(imported, factor, unnamed):
    content = make_csv(lambda on, *_: {"time": factor if on else 1})
    found = [imported(content, "--json", *more).json for more in ([], ["--control", "off"])]
    assert [each["decision"] for each in found] == [unnamed, "go"]
    assert ("--control ARM" in found[0]["grounds"]["text"][0]) == (unnamed != "go")


def test_the_two_gates_exclude_each_other(twinbench):
    assert twinbench("report", "last", GATES[0], "5%", GATES[1], "5%").status == 2


@pytest.mark.parametrize(("arms", "status"), [(["on"], 3), (["off"], 0), (["on", "off"], 0)])
def test_a_guest_that_crashes_where_the_controls_does_not_trips_it(
    twinbench, tmp_path, arms, status
):
    with MadeUpRun(tmp_path / "a1.db", noise=0.002) as run:
        run.add_rounds(8)
        faults = [Fault(time=0, round=2, kind="panicked", cause="x", arm=x, point=0) for x in arms]
        run.writer.update(faults=tuple(faults))
        run.end()
    ended = twinbench("report", run.path, "--fail-if-worse", "5%", "--json")
    assert (ended.status, json.loads(ended.out)["decision"] == "no-go") == (status, status == 3)


def test_the_limit_stays_with_the_run_and_a_reader_may_give_another(imported, twinbench):
    content = make_csv(lambda on, *_: {"time": 1.07 if on else 1})
    assert imported(content, "--control", "off", "--pass-within", "10%").status == 0
    result = twinbench("report", "last", "--json").json
    assert (result["decision"], result["grounds"]["limit_pct"]) == ("go", 10)
    assert twinbench("report", "last", "--pass-within", "5%").status == 3

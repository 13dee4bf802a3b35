import json
import os

import pytest

from tests.support.runs import MadeUpRun


@pytest.fixture
def made_up(tmp_path):
    def made_up(rounds=6, state="finished", effect=0.2):
        path = tmp_path / "home/runs/a1b2c3d4.db"
        with MadeUpRun(path, effects={"syscall": effect}, noise=0.005) as run:
            run.add_rounds(rounds)
            run.end(state)
        return path

    return made_up


def test_runs_lists_none_and_then_each_with_its_state(twinbench, made_up):
    assert twinbench("runs", "--json").json == {"format": 1, "runs": []}
    made_up(rounds=2, state="stopped")
    [listed] = twinbench("runs", "--json").json["runs"]
    assert (listed["run"], listed["state"], listed["rounds"]) == ("a1b2c3d4", "stopped", 2)


def test_a_report_is_the_same_by_any_of_a_runs_names(twinbench, made_up):
    names = (made_up(), "a1b2c3d4", "a1", "last")
    first, *others = (twinbench("report", name, "--json").json for name in names)
    assert others == [first] * 3
    verdicts = {row["workload"]: row["verdict"] for row in first["results"] if row["primary"]}
    assert verdicts == {"syscall": "worse", "context-switch": "same", "compute": "same"}


@pytest.mark.parametrize("command", ["report", "attach"])
@pytest.mark.parametrize(
    ("rounds", "effect", "limit", "status"),
    [(6, 0.2, "5%", 3), (6, 0.2, "30%", 0), (6, -0.2, "5%", 0), (1, 0.2, "5%", 0)],
)
def test_fail_if_worse_exits_3_only_for_a_whole_interval_beyond_the_limit(
    twinbench, made_up, command, rounds, effect, limit, status
):
    ended = twinbench(command, made_up(rounds, effect=effect), "--fail-if-worse", limit, "--json")
    assert (ended.status, json.loads(ended.out)["rounds"]) == (status, rounds)
    assert ("surely beyond the limit of 5% for syscall" in ended.err) == (status == 3)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["report", "ffff"], 2, "twinbench runs"),
        (["report", "last", "-o", "home/runs/a1b2c3d4.db"], 2, "a run's own file"),
        (["pause", "last"], 2, "nothing to pause"),
        (["attach", "last"], 1, "twinbench resume a1b2c3d4"),
    ],
)
def test_what_cannot_be_done_with_a_run_is_explained(twinbench, made_up, arguments, status, words):
    made_up(rounds=1, state="interrupted")
    ended = twinbench(*arguments)
    assert ended.status == status and words in ended.err


def test_mitigations_reads_a_pasted_listing(twinbench, tmp_path):
    lines = {"meltdown": "Mitigation: PTI", "mds": "Vulnerable", "srbds": "Not affected"}
    (tmp_path / "pasted").write_text(
        "".join(f"/sys/devices/system/cpu/vulnerabilities/{n}:{t}\n" for n, t in lines.items())
    )
    found = twinbench("mitigations", "pasted", "--json").json["mitigations"]
    assert {name: each["text"] for name, each in found.items()} == lines
    assert [found[name]["state"] for name in lines] == ["on", "off", "not-affected"]


@pytest.mark.parametrize("command", [["mitigations"], ["parse", "wrk"]])
def test_input_that_opens_but_cannot_be_read_is_explained(
    twinbench, tmp_path, monkeypatch, command
):
    with os.fdopen(os.open(tmp_path / "pasted", os.O_WRONLY | os.O_CREAT)) as write_only:
        monkeypatch.setattr("sys.stdin", write_only)
        ended = twinbench(*command, "-")
    assert ended.status == 2 and "cannot be read: Bad file descriptor" in ended.err


def test_no_command_prints_the_help_where_no_tui_can_be_drawn(twinbench, monkeypatch):
    monkeypatch.setenv("TERM", "dumb")
    ended = twinbench()
    assert (ended.status, ended.out.split()[0]) == (0, "Usage:")

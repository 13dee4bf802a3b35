"""Several made-up hosts, with real runners on local labs."""

import contextlib
import json
import os
import re
import time
from types import SimpleNamespace

import pytest

from tests.support.hosts import emulating_host, kvm_host
from tests.support.made_up_host import MadeUpHost
from twinbench.cli import plain
from twinbench.errors import HostError
from twinbench.report.formats import FORMATS
from twinbench.store.catalog import find_run
from twinbench.store.reader import Run
from twinbench.store.results import read_result

NORTH, SOUTH = (f"{name}-{os.getpid()}.invalid" for name in ("north", "south"))
BOTH = [word for name in (NORTH, SOUTH) for word in ("--connect", f"qemu+ssh://{name}/system")]
PLAN = """
arms.off = {cmdline = "pti=off", env.COST = 100}
arms.on = {cmdline = "pti=on", env.COST = 120}
workloads = ["syscall"]
"""


@pytest.fixture
def fleet(twinbench, tmp_path, monkeypatch):
    """`kinds` says what each host is; one that is not in it is down."""
    (tmp_path / "plan.toml").write_text(PLAN)
    kinds = {NORTH: kvm_host, SOUTH: kvm_host}

    def survey(uri):
        if (name := uri.split("/")[2]) not in kinds:
            error = HostError(f"Cannot reach {uri}: ssh: no route to {name}", "Switch it on.")
            error.public = HostError("Cannot reach the host.")
            raise error
        return kinds[name](uri=uri, hostname=name)

    with contextlib.closing(MadeUpHost(monkeypatch)) as host:
        host.backend.host = survey
        monkeypatch.setattr(plain, "POLL_SECONDS", 0.02)
        yield SimpleNamespace(kinds=kinds, gate=host.gate)


def states(result):
    return [(run["state"], run["rounds"]) for run in result["runs"]]


def test_each_host_gets_a_run_and_one_name_stands_for_all(twinbench, fleet):
    ended = twinbench("run", "plan.toml", "--rounds", 2, "--json", *BOTH)
    result, name = ended.json, ended.json["run"]
    assert (result["format"], states(result)) == (1, [("finished", 2)] * 2)
    assert [run["host"]["name"] for run in result["runs"]] == [NORTH, SOUTH]
    assert [run["results"][0]["change_pct"] for run in result["runs"]] == [20, 20]
    assert f"[{SOUTH}] Arm on verified" in ended.err
    assert any(line.split() == ["host", NORTH, SOUTH] for line in ended.err.splitlines())
    for word in (name, name[:3], "last"):
        assert twinbench("report", word, "--json").json == result
    assert twinbench("report", f"{name}02", "--json").json == result["runs"][1]
    assert f"{SOUTH}: " in twinbench("runs").out
    for command in ("resume", "stop"):
        refused = twinbench(command, name)
        assert refused.status == 2 and "on every host" in refused.err


def test_all_hosts_run_at_once_and_are_paused_stopped_and_resumed_together(twinbench, fleet):
    name = twinbench("run", "plan.toml", "--rounds", 500, "--detach", "--json", *BOTH).json["run"]
    while min(rounds for _, rounds in states(twinbench("report", name, "--json").json)) == 0:
        time.sleep(0.05)
    for command, state in (("pause", "paused"), ("stop", "stopped")):
        steered = twinbench(command, name, "--json").json
        assert [run["state"] for run in steered["runs"]] == [state, state]
    before = states(twinbench("report", name, "--json").json)
    after = states(twinbench("resume", name, "--rounds", 1, "--json").json)
    assert after == [("finished", rounds + 1) for _, rounds in before]


def test_a_host_that_is_down_at_the_start_stops_no_other_and_is_fitted_when_resumed(
    twinbench, fleet
):
    del fleet.kinds[SOUTH]
    ended = twinbench("run", "plan.toml", "--rounds", 1, "--json", *BOTH)
    result = json.loads(ended.out)
    name, absent = result["run"], result["runs"][1]
    assert (ended.status, states(result)) == (1, [("finished", 1), ("failed", 0)])
    assert (absent["emulated"], absent["host"]["accelerator"]) == (None, "unknown")
    assert f"Switch it on. Then: twinbench resume {name}02" in ended.err
    assert "Cannot reach" in twinbench("report", name).out
    still_down = twinbench("resume", name)
    assert still_down.status == 1 and f"{SOUTH} was not resumed" in still_down.err

    fleet.kinds[SOUTH] = emulating_host
    with Run(find_run(f"{name}02")) as viewer:
        resumed = twinbench("resume", name, "--json").json
        assert read_result(viewer).spec.host.accelerator == "qemu"
    assert states(resumed) == [("finished", 1)] * 2
    fitted = [(run["emulated"], run["scale"], run["group"]) for run in resumed["runs"]]
    assert fitted == [(False, "standard", name), (True, "smoke", name)]
    assert resumed["runs"][0] == result["runs"][0]


def test_every_format_compares_the_hosts_and_a_redacted_one_names_none(twinbench, fleet):
    facts = {"hostname": NORTH, "uuid": "north-uuid", "kernel": None}
    fleet.kinds[NORTH] = lambda **names: kvm_host(facts=facts, **names)
    del fleet.kinds[SOUTH]
    name = json.loads(twinbench("run", "plan.toml", "--rounds", 1, "--json", *BOTH).out)["run"]
    assert re.search(r"kernel\W+unknown", twinbench("report", f"{name}01", "--format", "md").out)
    for kind in set(FORMATS) - {"csv"}:
        shown = twinbench("report", name, "--format", kind)
        assert shown.status == 0 and NORTH in shown.out and SOUTH in shown.out, kind
        for run in (name, f"{name}01", f"{name}02"):
            hidden = twinbench("report", run, "--format", kind, "--redact")
            assert hidden.status == 0 and not re.search("north|south", hidden.out), kind


def test_a_late_host_is_refused_if_the_workloads_files_have_changed(twinbench, fleet, tmp_path):
    own = '{name = "job", run = "sh job.sh", files = ["job.sh"], trials = 2, warmup = 0}'
    (tmp_path / "plan.toml").write_text(PLAN.replace('"syscall"', own))
    (tmp_path / "job.sh").write_text("true")
    del fleet.kinds[SOUTH]
    twinbench("run", "plan.toml", "--rounds", 1, *BOTH)
    fleet.kinds[SOUTH] = kvm_host
    (tmp_path / "job.sh").write_text("sleep 1")
    ended = twinbench("resume", "last")
    assert ended.status == 2 and "job.sh" in ended.err


def test_the_gate_trips_for_any_host_and_names_it(twinbench, fleet):
    ended = twinbench("run", "plan.toml", "--rounds", 4, "--fail-if-worse", "5%", *BOTH)
    assert ended.status == 3 and f"{SOUTH}: --fail-if-worse 5% tripped" in ended.err


def test_nothing_starts_if_no_host_answers_or_one_cannot_run_the_plan(twinbench, fleet, tmp_path):
    (tmp_path / "kvm.toml").write_text(PLAN.replace("env.COST = 120", 'virt = "kvm"'))
    fleet.kinds[SOUTH] = emulating_host
    unable = twinbench("run", "kvm.toml", *BOTH)
    assert unable.status == 2 and f"{SOUTH}: kvm.toml: arms.on.virt" in unable.err
    fleet.kinds.clear()
    down = twinbench("run", "plan.toml", *BOTH)
    assert down.status == 1 and down.err.count("Cannot reach") == 2
    assert twinbench("runs", "--json").json["runs"] == []


def test_a_plan_that_reboots_this_machine_is_not_run_beside_others(twinbench, fleet, tmp_path):
    (tmp_path / "host.toml").write_text(
        'arms = {a = {}, b = {host_cmdline = "pti=off", optional = true}, c = {}}\n'
        'workloads = ["syscall"]'
    )
    fleet.kinds[NORTH] = lambda **names: kvm_host(why_no_reboots=None, **names)
    ended = twinbench("check", "host.toml", *BOTH)
    assert ended.status == 2 and "would end the other hosts' runs" in ended.err


def test_check_fits_the_plan_to_each_host_and_fails_for_one_that_is_down(twinbench, fleet):
    assert twinbench("check", "plan.toml", *BOTH).out.count("Estimate:") == 2
    del fleet.kinds[SOUTH]
    ended = twinbench("check", "plan.toml", "--json", *BOTH)
    north, south = json.loads(ended.out)["runs"]
    assert (ended.status, north["error"], south["error"]["hint"]) == (1, None, "Switch it on.")


def test_hosts_that_may_be_one_machine_are_warned_about(twinbench, fleet):
    fleet.kinds[SOUTH] = lambda uri, hostname: kvm_host(uri=uri, hostname=NORTH)
    assert twinbench("check", "plan.toml", *BOTH).out.count("may share its cores") == 2


@pytest.mark.parametrize(
    ("hosts", "advice"),
    [
        (["a", "b", "a"], "given twice"),
        (["a", "me:hunter2@b"], "holds a password"),
        (range(65), "at most 64"),
    ],
)
def test_a_wrong_list_of_hosts_is_refused_before_anything_connects(
    twinbench, connections, hosts, advice
):
    ended = twinbench("run", "pti", *(f"--connect=qemu+ssh://{h}.invalid/system" for h in hosts))
    assert (ended.status, connections) == (2, []) and advice in ended.err
    assert "hunter2" not in ended.err


def test_extend_and_focus_reach_every_host_as_they_do_one(twinbench, fleet):
    name = twinbench("run", "plan.toml", "--rounds", 1, "--json", *BOTH).json["run"]
    assert twinbench("extend", name, 1, "--json").json == {"format": 1, "run": name, "rounds": 1}
    assert states(twinbench("attach", name, "--json").json) == [("finished", 2)] * 2
    assert "spends 1 round on syscall" in twinbench("focus", f"{name}02", "syscall", 1).out
    assert states(twinbench("attach", name, "--json").json) == [("finished", 2), ("finished", 3)]
    wrong = twinbench("focus", name, "sycsall", 1)
    assert wrong.status == 2 and wrong.err.count("has no workload") == 1

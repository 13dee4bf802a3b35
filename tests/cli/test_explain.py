"""The whole command, with the real runner on a local lab whose samples are made up."""

import os
import random
import zlib
from base64 import b64encode

import pytest

from tests.support.cache import booting_from, cache_image, cache_kernel
from tests.support.hosts import kvm_host
from tests.support.local_lab import open_local_lab
from tests.support.runs import MadeUpRun
from twinbench import paths
from twinbench.execution.job import run_job
from twinbench.execution.steering import Steering
from twinbench.host.facts import read_facts
from twinbench.machines.agent_client import AgentRefusedError
from twinbench.service import starting
from twinbench.store.writer import RunWriter

PLAN = """
arms.off = {cmdline = "pti=off", env.DONE = 1000}
arms.on = {cmdline = "pti=on", env.DONE = 500}
[[workloads]]
name = "job"
run = "echo time=$((1000000 / DONE)); echo operations=$DONE"
metrics = [{name = "time"}]
trials = 2
warmup = 0
[[workloads]]
name = "steady"
run = "echo time=7"
metrics = [{name = "time"}]
trials = 2
warmup = 0
"""


class Guests:
    def __init__(self):
        self.labs, self.refusal, self._chance = [], None, random.Random(1)

    def adjust(self, lab):
        def start(_request):
            if self.refusal:
                raise AgentRefusedError(self.refusal)
            return {}

        def sample(request):
            user = self._chance.randint(495, 505) * (2 if request.guest == "off" else 1)
            stacks = f"job;[user code] {user}\njob;[return from system call] {1010 - user}\n"
            return {
                "stacks": b64encode(zlib.compress(f"{stacks}not a stack\n".encode())).decode(),
                "period": 0.001,
            }

        self.labs.append(lab)
        lab.answers |= {"start_sampling": start, "stop_sampling": sample}
        lab.answers["start_hardware_counters"] = lambda _request: {}
        lab.answers["stop_hardware_counters"] = lambda _request: {"counts": {"cycles": 9000}}


@pytest.fixture
def guests(twinbench, backend, monkeypatch):
    def run_here(run_file, *_):
        cpus = os.sched_getaffinity(0)
        with RunWriter(run_file) as writer:
            run_job(writer, Steering(writer))
        os.sched_setaffinity(0, cpus)

    guests = Guests()
    backend.host = kvm_host(versions={})
    backend.open_lab = lambda request: open_local_lab(request, guests.adjust)
    monkeypatch.setattr(starting, "spawn_runner", run_here)
    return guests


@pytest.fixture
def measured(guests):
    def measured(effects=None, end=True):
        built = booting_from(cache_image("a"), cache_kernel("b"))
        path = paths.home() / "runs" / "aaaa1111.db"
        run = MadeUpRun(path, PLAN, effects={"job": 1} if effects is None else effects, build=built)
        for _ in range(4):
            run.begin_round(facts=read_facts())
            run.measure(0)
            run.measure(1)
            run.complete_round()
        if end:
            run.end()
        return run

    return measured


def test_it_profiles_what_moved_and_the_runs_report_then_says_why(twinbench, measured, guests):
    before = measured().path.read_bytes()
    [why] = twinbench("explain", "last", "--rounds", 4, "--json").json["why"]
    assert (why["workload"], why["boots"], why["per"]) == ("job", 4, "operation")
    [line] = why["functions"]
    assert (line["name"], line["change"]) == (
        "kernel entry and exit",
        pytest.approx(1010, rel=0.02),
    )
    assert [(x["name"], x["control_value"], x["arm_value"]) for x in why["counters"]] == [
        ("cycles", 9, 18)
    ]
    assert not any("time=7" in x.command for x in guests.labs[0].asked("run"))
    report = twinbench("report", "last", "--json").json
    assert (report["run"], report["rounds"], report["why"]) == ("aaaa1111", 4, [why])
    assert (paths.home() / "runs" / "aaaa1111.db").read_bytes() == before


def test_again_it_boots_nothing_unless_asked_for_more(twinbench, measured, guests, tmp_path):
    measured()
    twinbench("explain", "last", "--rounds", 2)
    shown = twinbench("explain", "last", "--folded", "stacks")
    assert (shown.status, len(guests.labs), len(list(tmp_path.glob("stacks/*.folded")))) == (
        0,
        1,
        2,
    )
    assert twinbench("explain", "aaaa", "--rounds", 1, "--json").json["why"][0]["boots"] == 3
    assert len(twinbench("runs", "--json").json["runs"]) == 2


def test_where_nothing_moved_nothing_boots_unless_it_is_named(twinbench, measured, guests):
    measured({})
    assert "Only comparisons that surely moved" in twinbench("explain", "last").err
    assert not guests.labs
    [why] = twinbench("explain", "last", "-w", "steady", "--rounds", 1, "--json").json["why"]
    assert (why["workload"], why["per"]) == ("steady", "trial")


def test_a_kernel_without_perf_fails_the_profile_and_not_the_run(twinbench, measured, guests):
    measured()
    guests.refusal = "perf_event_open failed: Function not implemented"
    ended = twinbench("explain", "last")
    assert (ended.status, "CONFIG_PERF_EVENTS" in ended.err) == (2, True)
    assert twinbench("report", "aaaa", "--json").json["state"] == "finished"


def test_what_cannot_be_explained_is_refused(twinbench, measured, backend, imported):
    run = measured(end=False)
    assert "still under way" in twinbench("explain", "last").err
    run.end()
    assert "no workload 'jb'" in twinbench("explain", "last", "-w", "jb").err
    backend.host = kvm_host(versions={"qemu": "11.0"})
    assert "The host has changed since run aaaa1111: versions" in twinbench("explain", "last").err
    imported("round,arm,workload,metric,value\n1,a,w,time,1\n1,b,w,time,2\n")
    assert "was imported" in twinbench("explain", "last").err

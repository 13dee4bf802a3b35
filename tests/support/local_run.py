"""Fixtures that propose and run plans on a made-up host."""

import contextlib
import os
import shutil

import pytest
import tomlkit

from tests.support.cache import booting_from, cache_image, cache_kernel
from tests.support.hosts import MadeUpBackend, kvm_host
from tests.support.local_lab import LocalLab
from tests.support.runs import make_spec
from twinbench import paths
from twinbench.execution.job import run_job
from twinbench.execution.secrets import SecretHidingWriter
from twinbench.execution.steering import Steering
from twinbench.model.requests import Order, PlanFile, RunOptions
from twinbench.model.status import Budget, Status
from twinbench.plan.reader import read_plan
from twinbench.planning.proposal import propose
from twinbench.service import starting
from twinbench.service.steering import steer
from twinbench.store.ownership import take_ownership
from twinbench.store.reader import Run
from twinbench.store.results import read_result
from twinbench.store.writer import create_run

# Commands read their arm's COST, so every figure is known beforehand.
ARMS = {
    "off": {"cmdline": "pti=off", "env": {"COST": 100}},
    "on": {"cmdline": "pti=on", "env": {"COST": 120}},
}
JOB = {
    "name": "job",
    "run": "echo time=$COST",
    "metrics": [{"name": "time"}],
    "trials": 2,
    "warmup": 0,
}


class LocalRun:
    """The real runner on a local lab. A workload is its changes to JOB, where None drops a key."""

    def __init__(self, folder, agent, workloads, budget, plan, backend):
        entries = [
            {key: value for key, value in (JOB | each).items() if value is not None}
            for each in workloads or [{}]
        ]
        text = tomlkit.dumps({"arms": ARMS, "workloads": entries} | plan)
        self.path = folder / "a1b2c3d4.db"
        spec, files = make_spec(self.path.stem, folder, text)
        built = booting_from(cache_image("a"), cache_kernel("b"))
        self.spec = spec.changed(origin=spec.origin.changed(build=built))
        self.backend = backend
        create_run(self.path, self.spec, Status(state="running", budget=budget), files)
        self.lab = LocalLab(folder, self.spec, files, agent)

    def go(self, open_lab=None):
        lock = take_ownership(self.path)
        try:
            with SecretHidingWriter(self.path) as writer:
                self.steering = Steering(writer)
                self.lab.checkpoint = self.steering.checkpoint
                self.backend.open_lab = open_lab or (
                    lambda _: contextlib.nullcontext(self.lab.as_lab())
                )
                run_job(writer, self.steering)
        finally:
            os.close(lock)
        assert not any(guest.process for guest in self.lab.guests.values()), "a guest is still up"
        with Run(self.path) as run:
            self.result = read_result(run)
        return self.result

    def resume(self, rounds=None):
        steer([self.path], Order("resume", rounds))
        return self.go()

    def at_command(self, number, action):
        """Calls `action` just before the run's `number`-th command is sent."""

        def on_request(request):
            if request.operation == "run" and len(self.lab.asked("run")) == number:
                action()

        self.lab.on_request = on_request

    def trials(self, attempt=1):
        with Run(self.path) as run:
            return run.trials(attempt, with_output=True)

    def warned(self, words):
        return [warning for warning in self.result.warnings if words in warning]


@pytest.fixture
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("TWINBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TWINBENCH_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def agent_copy(tmp_path_factory):
    """One for all tests, so that it is compiled once."""
    return shutil.copytree(paths.AGENT, tmp_path_factory.mktemp("shared") / "agent")


@pytest.fixture
def local_run(tmp_path, own_folders, monkeypatch, agent_copy):
    backend = MadeUpBackend(kvm_host(versions={})).register(monkeypatch)
    monkeypatch.setattr(starting, "spawn_runner", lambda *_: None)  # `go` is the runner

    def local_run(*workloads, rounds=1, exact=True, seconds=None, **plan):
        budget = Budget(rounds=rounds, exact=exact, seconds=seconds)
        return LocalRun(tmp_path, agent_copy, workloads, budget, plan, backend)

    return local_run


@pytest.fixture
def proposed(tmp_path, own_folders, monkeypatch):
    """Two arms, of which the second has the keys `arm`, and `workloads`, proposed to `host`."""

    def proposed(arm=None, *workloads, host=None, plan=None, **options):
        MadeUpBackend(host or kvm_host()).register(monkeypatch)
        entries = [{"name": "job", "run": "true"} | each for each in workloads or [{}]]
        document = {"arms": {"a": {}, "b": arm or {}}, "workloads": entries} | (plan or {})
        text = tomlkit.dumps(document)
        return propose(
            PlanFile(read_plan(text, "my.toml"), text, tmp_path), RunOptions(**options), None
        )

    return proposed

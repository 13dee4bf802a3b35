"""The real commands, and real detached runners whose guests are agents on pipes."""

import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.support.made_up_host import MadeUpHost
from tests.support.watching import wait_until
from twinbench import paths
from twinbench.cli.main import twinbench as command
from twinbench.execution.control import send_order
from twinbench.model.requests import Order
from twinbench.service import starting
from twinbench.store.catalog import run_files
from twinbench.store.ownership import is_owned
from twinbench.store.reader import Run

PLAN = """
arms.a.env.COST = 100
arms.b.env.COST = 120
workloads = [{name = "syscall", trials = 4}]
"""


class Operator:
    """A failure that the command would explain is raised as its TwinbenchError."""

    def __init__(self, folder):
        self.plan = folder / "plan.toml"
        self.plan.write_text(PLAN)

    def __call__(self, *arguments):
        words = [*map(str, arguments), "--json"]
        ended = CliRunner().invoke(command, words, catch_exceptions=False)
        assert ended.exit_code == 0, ended.output
        return json.loads(ended.stdout)

    def start(self, rounds):
        name = self("run", self.plan, "--rounds", rounds, "--detach")["run"]
        return paths.home() / "runs" / f"{name}.db"

    def runner_of(self, run_file, other_than=None):
        with Run(run_file) as run:
            return wait_until(lambda: (pid := run.status().pid) != other_than and pid)

    def wait_for_rounds(self, run_file, count):
        with Run(run_file) as run:
            wait_until(lambda: len(run.round_seconds()) >= count or not run.is_live())
            assert run.is_live(), run.status()


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def operator(tmp_path, home, monkeypatch):
    monkeypatch.setenv("TWINBENCH_HOME", str(home))
    monkeypatch.setenv("TWINBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
    spawn = starting.spawn_runner
    MadeUpHost(monkeypatch)
    monkeypatch.setattr(starting, "spawn_runner", spawn)
    monkeypatch.setattr("twinbench.service.spawn._RUNNER", "tests.support.local_runner")
    yield Operator(tmp_path)
    for run_file in filter(is_owned, run_files()):
        send_order(run_file, Order("stop"))
    wait_until(lambda: not any(map(is_owned, run_files())))

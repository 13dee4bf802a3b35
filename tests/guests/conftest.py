"""Real guests, through the command that operators use. Images come from the ordinary cache."""

import json
import os
import subprocess
import sys

import pytest

from twinbench.machines.libvirt.connection import connect, default_uri
from twinbench.machines.libvirt.volumes import Pool, pool_folder


class Twinbench:
    def __init__(self, folder):
        self.folder = folder
        self.command = [sys.executable, "-m", "twinbench"]

    def __call__(self, *arguments):
        return subprocess.run(
            [*self.command, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | {"TWINBENCH_HOME": str(self.folder / "home")},
            capture_output=True,
            text=True,
            check=False,
        )

    def json(self, *arguments):
        finished = self(*arguments, "--json")
        assert finished.returncode == 0, finished.stderr
        return json.loads(finished.stdout)

    def plan(self, text):
        (self.folder / "plan.toml").write_text(text)
        return "plan.toml"

    def run(self, text, rounds=1):
        return self.json("run", self.plan(text), "--scale", "smoke", "--rounds", rounds)

    def stop_all(self):
        """Returns every run's name."""
        runs = self.json("runs")["runs"]
        for run in runs:
            if run["state"] in ("running", "paused"):
                self("stop", run["run"])
        return [run["run"] for run in runs]

    def leftovers(self, run):
        """The names of a run's guests and volumes."""
        uri = default_uri()
        with connect(uri) as connection:
            names = [domain.name() for domain in connection.listAllDomains()]
            names += Pool(connection, pool_folder(uri)).names()
        return [name for name in names if name.startswith(f"tb-{run}-")]


@pytest.fixture
def twinbench(tmp_path):
    command = Twinbench(tmp_path)
    yield command
    for run in command.stop_all():
        assert command.leftovers(run) == []

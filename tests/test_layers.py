"""What the layers promise beyond the direction of their imports."""

import os
import subprocess
import sys
from pathlib import Path
from typing import get_args

from twinbench.cli.main import twinbench as command_line
from twinbench.model.requests import Command, RunOptions
from twinbench_tui.starting.start import OPTIONS


def test_planning_and_execution_need_no_libvirt(tmp_path):
    (tmp_path / "libvirt.py").write_text("raise ModuleNotFoundError(name='libvirt')")
    some = ["tests/planning", "tests/execution/test_schedules.py"]
    script = f"""
import importlib, pkgutil, sys, pytest
for layer in ("planning", "execution", "campaigns", "service", "appliance"):
    package = importlib.import_module(f"twinbench.{{layer}}")
    for module in pkgutil.walk_packages(package.__path__, f"{{package.__name__}}."):
        importlib.import_module(module.name)
sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", *{some}]))
"""
    env = os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{os.environ.get('PYTHONPATH', '')}"}
    ended = subprocess.run(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parents[1],
        env=env,
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr


def test_every_option_of_a_run_is_on_the_command_line_and_in_the_tui():
    flags = {flag for each in command_line.commands["run"].params for flag in each.opts}
    of_viewing = {"--detach", "--plain", "--json", "--pass-within", "--print-plan"}
    of_the_plan = {"plan", "more", "-w", "--workload", "-c", "--command", "--container"}
    assert OPTIONS.keys() == set(RunOptions._fields)
    assert {option.flag for option in OPTIONS.values()} == flags - of_viewing - of_the_plan


def test_every_order_has_a_command():
    by_other_means = {"interrupt": "Ctrl+C", "unskip": "skip --undo", "gate": "--fail-if-worse"}
    assert set(get_args(Command)) - command_line.commands.keys() == by_other_means.keys()

"""The flow of tests/guests/test_tui_flow.py, on a made-up host."""

import os
import sys
from pathlib import Path

from tests.support.terminal import go_from_home_to_a_report, open_terminal


def test_a_bare_command_leads_to_a_saved_report(tmp_path):
    command = [sys.executable, "-m", "tests.support.made_up_host"]
    path = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.getenv("PYTHONPATH")]))
    with open_terminal(command, tmp_path, patience=60, PYTHONPATH=path) as terminal:
        report = go_from_home_to_a_report(terminal, tmp_path)
    assert (report["state"], report["rounds"]) == ("finished", 2)

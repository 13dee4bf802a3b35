"""An operator's whole job in a real terminal, against real guests."""

import sys

import pytest

from tests.support.terminal import go_from_home_to_a_report, open_terminal

pytestmark = [pytest.mark.guests, pytest.mark.slow, pytest.mark.timeout(1800)]


def test_a_bare_command_leads_to_a_saved_report(twinbench):
    folder = twinbench.folder
    with open_terminal([sys.executable, "-m", "twinbench"], folder, patience=900) as terminal:
        report = go_from_home_to_a_report(terminal, folder)
    assert (report["state"], report["rounds"]) == ("finished", 2)
    assert [(arm["name"], arm["verified"]) for arm in report["arms"]] == [
        ("off", True),
        ("on", True),
    ]
    [row] = [row for row in report["results"] if row["primary"]]
    assert (row["workload"], row["rounds"]) == ("syscall", 2)

"""A real terminal, and an operator's way through it from a bare command to a saved report."""

import contextlib
import json
import os
import shlex
import subprocess
import tempfile
import time

from twinbench.report.formats import FORMATS

PLAN = """
title = "A small saved plan"
arms.off.cmdline = "pti=off"
arms.on.cmdline = "pti=on"
workloads = ["syscall"]
stop.max_rounds = 2
"""


class Terminal:
    """tmux at 80x24, on a socket of its own."""

    def __init__(self, socket, patience):
        self._socket, self._patience = socket, patience

    def tmux(self, *arguments, check=True, **options):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self._socket, *arguments]
        return subprocess.run(
            command, check=check, capture_output=True, text=True, **options
        ).stdout

    @property
    def text(self):
        return self.tmux("capture-pane", "-p")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def sees(self, *words):
        deadline = time.monotonic() + self._patience
        while True:
            text = self.text
            if all(word in text for word in words):
                return text
            hopeless = any(word in text for word in ("FAILED", "│ ✗", "exit status"))
            assert not hopeless and time.monotonic() < deadline, f"No {words} in:\n{text}"
            time.sleep(0.2)


@contextlib.contextmanager
def open_terminal(command, folder, patience, **variables):
    """The command runs in `folder`, with TWINBENCH_HOME inside it and PLAN saved there."""
    (folder / "home" / "plans").mkdir(parents=True, exist_ok=True)
    (folder / "home" / "plans" / "small.toml").write_text(PLAN)
    variables |= {"TWINBENCH_HOME": str(folder / "home"), "LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"}
    script = f'{shlex.join(command)}; echo "exit status $?"; read line'
    with tempfile.TemporaryDirectory() as short:  # a socket's path ends at 108 bytes
        terminal = Terminal(f"{short}/tmux", patience)
        size = ("-x", "80", "-y", "24")
        terminal.tmux("new-session", "-d", *size, script, cwd=folder, env=os.environ | variables)
        try:
            yield terminal
        finally:
            terminal.tmux("kill-server", check=False)


def go_from_home_to_a_report(terminal, folder):
    """Returns the report."""
    terminal.sees("Home", "> small", "can measure", "None yet")
    terminal.press("Enter")
    terminal.sees("Start small", "2 arms: off, on", "at most 2 rounds")
    terminal.press("Enter")
    terminal.sees("Comparisons", "✓ verified", "pti=on")
    terminal.sees("FINISHED", "2 rounds in")
    terminal.press("Enter")
    terminal.sees("○ off", "● on", "by round")
    terminal.press("6")
    terminal.sees("round 2, arm", "time=")
    terminal.press("Escape")
    terminal.sees("Comparisons")
    terminal.press("x")
    terminal.sees("Export a report", "< html >")
    for kind in FORMATS[FORMATS.index("html") + 1 : FORMATS.index("json") + 1]:
        terminal.press("Right")
        terminal.sees(f"< {kind} >")
    terminal.press("Enter")
    terminal.sees("Saved")
    terminal.press("h")
    terminal.sees("Plans", "finished")
    terminal.press("q")
    terminal.sees("exit status 0")
    [report] = folder.glob("twinbench-*.json")
    return json.loads(report.read_text())

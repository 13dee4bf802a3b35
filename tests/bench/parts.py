"""The parts of `make bench`. Each has a process and a home of its own, so none spoils the next."""

import importlib
import json
import os
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.bench.figure import Figure
from twinbench.cli.output import build_progress, note
from twinbench.model.requests import Order
from twinbench.process import ProgramError, run_program
from twinbench.progress import Update
from twinbench.service.steering import tell_if_live, wait_for_runner
from twinbench.text import columns, one_line

# Each is a module here whose `measure(work)` yields figures.
PARTS = (
    "commands",
    "large_run",
    "many_runs",
    "viewers",
    "demo",
    "first_verdict",
    "boot",
    "set_up",
    "layer",
    "rebuild",
    "damage",
)
PATIENCE_SECONDS = 2 * 3600  # for one part
_FIGURE = "figure: "
_OUTCOMES = {True: "met", False: "MISSED", None: ""}


def run_parts(modules):
    """Returns one table of all figures, and whether every part came to its end."""
    rows, complete = [], True

    def add(outcome, figure):
        rows.append([name, outcome, figure.what, one_line(figure.measured), figure.target])

    def on_line(line):
        if line.startswith(_FIGURE):
            figure = Figure(*json.loads(line.removeprefix(_FIGURE)))
            add(_OUTCOMES[figure.met], figure)
            line = f"{figure.what}: {figure.measured}"
        if line.strip():
            progress(Update(name, line))

    with build_progress() as progress:
        for number, module in enumerate(modules, 1):
            name, load = module.rpartition(".")[2], os.getloadavg()[0]
            progress(Update(f"Part {number} of {len(modules)}: {name} (load average {load:.1f})"))
            try:
                problem = _run_part(module, on_line)
            except KeyboardInterrupt:
                add("FAILED", Figure("The rest of this part, and all later parts", "interrupted"))
                return _tabulate(rows), False
            if problem:
                complete = False
                add("FAILED", Figure("The rest of this part", problem))
    return _tabulate(rows), complete


def _run_part(module, on_line):
    """Returns why it did not come to its end."""
    deadline = time.monotonic() + PATIENCE_SECONDS

    def is_late():
        return time.monotonic() > deadline

    with tempfile.TemporaryDirectory(prefix="twinbench-bench-", ignore_cleanup_errors=True) as work:
        try:
            run_program(
                [sys.executable, "-u", "-m", __name__, module, work],
                cwd=Path(__file__).parents[2],
                env={"TWINBENCH_HOME": f"{work}/home"},
                on_line=on_line,
                give_up=is_late,
            )
        except ProgramError as error:
            note(error.message)
            return "it took too long" if is_late() else "its error is above"
        finally:
            # A runner outlives the command that started it, and would keep the host.
            for run_file in Path(work, "home", "runs").glob("*.db"):
                tell_if_live(run_file, Order("stop"))
                wait_for_runner(run_file)
    return None


def _tabulate(rows):
    counts = Counter(row[1] for row in rows)
    table = columns([["part", "outcome", "what", "measured", "target"], *rows])
    return f"{table}\n\n{counts['met']} met, {counts['MISSED']} missed, {counts['FAILED']} failed."


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the part tidies up
    for measured in importlib.import_module(sys.argv[1]).measure(Path(sys.argv[2])):
        print(f"\n{_FIGURE}{json.dumps(measured)}")

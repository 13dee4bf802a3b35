"""`make demo` on a terminal: where its time goes, and what the runner and the TUI take."""

import json
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from tests.bench.figure import Figure, ratio
from tests.bench.viewing import TWINBENCH, on_terminal, peak_megabytes, spent_by
from twinbench.process import run_program
from twinbench.store.catalog import run_files
from twinbench.store.reader import Run

PROJECT = Path(__file__).parents[2]
LOOK_SECONDS = 1


def measure(_work):
    run_program([*TWINBENCH, "build", "guest"])
    yield from measure_demo("", "")
    # Emulation makes `smoke` the default, whose trials are the shortest.
    yield from measure_demo("--scale standard --rounds 3", ", at scale standard")


def measure_demo(arguments, where):
    started, earlier = time.time(), set(run_files())
    command = ["make", "-C", PROJECT, "demo", f"ARGS={arguments}"]
    with on_terminal(command, os.environ | {"TERM": "xterm-256color"}) as terminal:
        terminal.sees("Comparisons")
        [run_file] = set(run_files()) - earlier
        shares, megabytes = watch(terminal, run_file)
    wall = time.time() - started
    boots, rounds, trials, timed = read_times(run_file)
    share = trials / (rounds - boots)
    yield Figure(
        f"Inside trials, of a round after boot{where}",
        f"{share:.1%} ({trials:.0f} s of {rounds - boots:.0f} s; {timed:.0f} s in timed loops)",
        "at least 85%",
        share >= 0.85,
    )
    yield Figure(
        f"Runner and TUI during trials{where}",
        f"{sum(shares):.2%} of a core ({shares[0]:.2%} and {shares[1]:.2%}), {megabytes:.0f} MB",
        "under 2%, and at most 200 MB",
        sum(shares) < 0.02 and megabytes <= 200,
    )
    yield ratio(f"make demo, against its boots and trials{where}", wall, boots + trials, 1.3)


def watch(terminal, run_file):
    """To the end. CPU time counts between two looks that both find trials going on."""
    seconds, cpu_seconds, megabytes = 0, [0, 0], 0
    tui, before = find_tui(terminal.process.pid), None
    with Run(run_file) as run:
        while terminal.process.poll() is None:
            status, now = run.status(), None
            if status.state == "running" and status.activity.phase in ("warming up", "measuring"):
                now = spent_by(status.pid), spent_by(tui)
                megabytes = peak_megabytes(status.pid) + peak_megabytes(tui)
            if now and before:
                seconds += now[0].seconds - before[0].seconds
                for at in (0, 1):
                    cpu_seconds[at] += now[at].cpu_seconds - before[at].cpu_seconds
            before = now
            terminal.watch(LOOK_SECONDS)
        if run.status().state != "finished":
            raise SystemExit(f"The demo did not finish: {run.status()}")
    return [each / seconds for each in cpu_seconds], megabytes


def find_tui(pid):
    parents = dict(line.split() for line in run_program(["ps", "-eo", "ppid=,pid="]).splitlines())
    while b"run\0demo" not in Path(f"/proc/{pid}/cmdline").read_bytes():
        pid = parents[str(pid)]
    return pid


def read_times(run_file):
    """Seconds in boots, rounds and trials, and in the part of those that tb-micro times."""
    with closing(sqlite3.connect(run_file)) as db:
        boots = db.execute(
            "SELECT max(json_extract(record, '$.seconds')) FROM boots GROUP BY attempt"
        )
        [(rounds,)] = db.execute("SELECT sum(seconds) FROM attempts")
        trials = db.execute("SELECT elapsed, metrics, output FROM trials").fetchall()
        timed = sum(
            json.loads(metrics)["time"] * int(output.partition("operations=")[2]) / 1e9
            for _, metrics, output in trials
        )
        return sum(seconds for (seconds,) in boots), rounds, sum(row[0] for row in trials), timed

"""How soon the commands that only print something answer, against a bare start of Python."""

import statistics
import subprocess
import sys
import time

from tests.bench.figure import Figure, ratio
from tests.bench.viewing import TWINBENCH, as_installed
from tests.support.runs import MadeUpRun
from twinbench import paths
from twinbench.service.plans import open_plan

RUNS = 20
REPEATS = 21
PLANS = ("pti", "mitigations", "varnish", "demo", "pcid")


def measure(work):
    environment = as_installed(work)

    def timed(command):
        started = time.perf_counter()
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started

    commands = [sys.executable, "-c", "pass"], [*TWINBENCH, "--help"], [*TWINBENCH, "runs"]
    with _store_runs() as live:
        live.begin_round()
        times = []
        for repeat in range(1 + REPEATS):
            live.measure(0, trials=1 + repeat % 4)
            times.append(list(map(timed, commands)))
        bare, helping, listing = map(statistics.median, zip(*times[1:], strict=True))
        yield ratio("twinbench --help", helping, bare, 10)
        yield ratio(f"twinbench runs, of {RUNS} with one live", listing, bare, 10)
        live.end()
    yield Figure("twinbench runs, once after a run has ended", f"{timed(commands[-1]):.3g} s")


def _store_runs():
    """Returns the last, which is live."""
    for number in range(1, RUNS + 1):
        plan = open_plan(PLANS[number % len(PLANS)])
        run = MadeUpRun(paths.home() / "runs" / f"{number:08x}.db", plan)
        run.add_rounds(4)
        if number < RUNS:
            run.end("finished" if number % 4 else "stopped")
    return run

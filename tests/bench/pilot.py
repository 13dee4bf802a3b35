"""Time to a settled verdict with the pilot's trials, against the scale's usual ones."""

import json
import statistics

import tomlkit

from tests.bench.figure import Figure
from tests.bench.viewing import TWINBENCH
from twinbench.process import run_program
from twinbench.runner.plan_files import plan_for_cmdlines
from twinbench.runner.proposal import Options, propose
from twinbench.store.catalog import find_run
from twinbench.store.reader import Run

REPEATS = 2
CASES = {
    "A large change (pti, syscall)": ("syscall", {"cmdline": "pti=off"}, {"cmdline": "pti=on"}),
    "No change (compute)": ("compute", {}, {}),
}


def measure(work):
    usual = propose(plan_for_cmdlines("", "", ["compute"]), Options()).expansion.points[0].sizing
    sizings = {"pilot": {}, "fixed": {"trials": usual.trials, "seconds": usual.seconds}}
    for what, (workload, a, b) in CASES.items():
        runs = {name: [] for name in sizings}
        for repeat in range(REPEATS):
            for name in sorted(sizings, reverse=bool(repeat % 2)):
                plan = {"arms": {"a": a, "b": b}, "workloads": [{"name": workload} | sizings[name]]}
                runs[name].append(run_plan(plan, work))
        pilot, fixed = (statistics.fmean(run[0] for run in runs[name]) for name in sizings)
        details = "; ".join(f"{name}: {', '.join(run[1] for run in runs[name])}" for name in runs)
        yield Figure(what, f"{pilot / fixed:.2f}x ({details})", "under 1x", pilot < fixed)


def run_plan(plan, work):
    """The seconds in its rounds, the pilot included, and the run in a few words."""
    (work / "plan.toml").write_text(tomlkit.dumps(plan))
    run_program([*TWINBENCH, "run", work / "plan.toml", "--plain"])
    result = json.loads(run_program([*TWINBENCH, "report", "last", "--json"]))
    with Run(find_run("last")) as run:
        seconds = sum(run.round_seconds())
    verdict, trials = result["results"][0]["verdict"], result["sizing"][0]["trials"]
    return seconds, f"{verdict} in {seconds:.0f} s and {result['rounds']} rounds of {trials}"

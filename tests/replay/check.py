"""make check-replay: how far is a replay's cost from that of the workload that was recorded?

A first run records three shipped workloads inside a guest. A second measures each beside its
replay, with pti=off against pti=on. Arguments go to the second `twinbench run`.
"""

import json
import math
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import tomlkit

from twinbench import recorder
from twinbench.stats.figures import format_change, format_interval
from twinbench.stats.interval import Interval
from twinbench.store.reader import Run
from twinbench.text import columns
from twinbench.workloads.catalog import DEFINITION_FILE, find_workload

# A threaded server under network load, calls that copy, and new processes with their faults.
WORKLOADS = ("bind", "file-copy", "exec")
ARMS = {"off": {"cmdline": "pti=off"}, "on": {"cmdline": "pti=on"}}
RECORDED_SECONDS, ROUNDS = 4, 8

_RECORD = 'python3 recorder.py -o "$TB_SCRATCH/footprint"'
_SHOW = 'cat "$TB_SCRATCH/footprint"'
# A server is recorded from outside, in a session of its own so that it outlives `before`.
_START = f"""
rm -f "$TB_SCRATCH/log"
setsid {_RECORD} --all-network --pid "$(pidof named)" >"$TB_SCRATCH/log" 2>&1 &
echo $! >"$TB_SCRATCH/pid"
until grep -qs Recording "$TB_SCRATCH/log"; do sleep 0.2; done
"""
_STOP = f"""
kill "$(cat "$TB_SCRATCH/pid")"
until grep -q Saved "$TB_SCRATCH/log"; do sleep 0.2; done
{_SHOW}
"""


def run(folder, name, workloads, *options):
    plan = folder / f"{name}.toml"
    plan.write_text(tomlkit.dumps({"title": name, "arms": ARMS, "workloads": workloads}))
    command = [sys.executable, "-m", "twinbench", "run", plan, "--plain", "--json", *options]
    done = subprocess.run(command, stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit(done.returncode)
    return json.loads(done.stdout)


def under_recorder(folder, name):
    """A copy of the workload whose trials end by printing their footprint."""
    copy = shutil.copytree(find_workload(name)[1], folder / name)
    shutil.copy(recorder.__file__, copy)
    definition = tomlkit.parse((copy / DEFINITION_FILE).read_text())
    trial = definition["trial"]
    trial.pop("operations", None)  # its extra trial would count system calls twice over
    if "server" in definition:
        trial.update(before=_START, after=_STOP)
    else:
        trial.update(run=f"{_RECORD} -- {trial['run'].removeprefix('exec ')}", after=_SHOW)
    (copy / DEFINITION_FILE).write_text(tomlkit.dumps(definition))
    return {"path": name, "seconds": RECORDED_SECONDS, "trials": 2, "warmup": 0}


def record(folder):
    """Keeps the control's last footprint of each workload, as NAME.json, and gives its result."""
    workloads = [under_recorder(folder, name) for name in WORKLOADS]
    result = run(folder, "check-replay-recording", workloads, "--rounds", "1")
    recorded = {}
    with Run(Path(result["file"])) as stored:
        for point in stored.spec.points:
            trials = [each.trial for each in stored.point_trials(point.index, 4, with_output=True)]
            *_, last = (each for each in trials if each.arm == "off" and not each.problem)
            [line] = (line for line in last.output.splitlines() if line.startswith("{"))
            (folder / f"{point.workload}.json").write_text(line)
            recorded[point.workload] = last.metrics[point.definition.primary.name]
    return recorded


def cost(row):
    """The change in time for the same work, and its interval: a rate's change is inverted."""
    power = -1 if row["better"] == "higher" else 1
    change, *ends = (
        None if row[key] is None else math.pow(1 + row[key] / 100, power) - 1
        for key in ("change_pct", "low_pct", "high_pct")
    )
    return change, None if None in ends else Interval(*sorted(ends))


def describe(result, recorded):
    costs = [["workload", "real", "95% interval", "replay", "95% interval", "error"]]
    # Far from 100%, the host or the recorder slowed the recording, and the replay inherits that.
    matches = {"pace": ["speed while recorded"]}
    for name in WORKLOADS:
        [real] = (row for row in result["results"] if row["workload"] == name and row["primary"])
        replay, *others = (
            row for row in result["results"] if row["params"].get("footprint") == f"{name}.json"
        )
        (truth, around_truth), (played, around_played) = cost(real), cost(replay)
        error = "" if None in (truth, played) else f"{100 * (played - truth):+.1f} points"
        costs.append([name, format_change(truth), format_interval(around_truth)])
        costs[-1] += [format_change(played), format_interval(around_played), error]
        pace = recorded[name] / real["control_value"]
        matches["pace"].append(f"{pace if real['better'] == 'higher' else 1 / pace:.0%}")
        for row in (row for row in others if row["metric"].endswith("_match")):
            match = "" if row["control_value"] is None else f"{row['control_value']:.0f}%"
            matches.setdefault(row["metric"], [row["metric"]]).append(match)
    heading = f"Run {result['run']}, {result['rounds']} rounds: the cost of pti=on"
    labels = (f"{label['name'].upper()}: {label['text']}" for label in result["labels"])
    tables = (
        columns(costs, right=(1, 3, 5)),
        columns([["in the control", *WORKLOADS], *matches.values()], right=(1, 2, 3)),
    )
    return "\n\n".join((heading, *labels, *tables, *result["warnings"]))


def main(options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        recorded = record(folder)
        workloads = [
            entry
            for name in WORKLOADS
            for entry in ({"name": name}, {"name": "replay", "footprint": f"{name}.json"})
        ]
        result = run(folder, "check-replay", workloads, "--rounds", str(ROUNDS), *options)
        print(describe(result, recorded))


if __name__ == "__main__":
    main(sys.argv[1:])

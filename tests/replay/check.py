"""make check-replay: how far is a replay's cost from that of the workload that was recorded?

A first run records four shipped workloads inside a guest. A second measures each beside its
replay, with pti=off against pti=on. Arguments go to the second `twinbench run`. The exit
status is 1 if a replay misses a target.
"""

import json
import math
import shutil
import statistics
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

# Servers on UDP and on TCP, calls that copy, and new processes with their faults.
WORKLOADS = ("bind", "redis", "file-copy", "exec")
SERVERS = {"bind": "named", "redis": "valkey-server"}
# With one vCPU, each server is one process.
ARMS = {name: {"cmdline": f"pti={name}", "vcpus": 1} for name in ("off", "on")}
RECORDED_SECONDS, RECORDINGS, ROUNDS = 4, 6, 8
MATCH_WITHIN, ERROR_WITHIN = 25, 5  # percent, and points

_RECORD = 'python3 recorder.py -o "$TB_SCRATCH/footprint"'
_SHOW = 'cat "$TB_SCRATCH/footprint"'
# A server is recorded from outside, in a session of its own so that it outlives `before`.
_START = f"""
rm -f "$TB_SCRATCH/log"
setsid {_RECORD} --all-network --pid "$(pidof -s "$SERVER")" >"$TB_SCRATCH/log" 2>&1 &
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
        trial.update(before=f"SERVER={SERVERS[name]}{_START}", after=_STOP)
    else:
        trial.update(run=f"{_RECORD} -- {trial['run'].removeprefix('exec ')}", after=_SHOW)
    (copy / DEFINITION_FILE).write_text(tomlkit.dumps(definition))
    return {"path": name, "seconds": RECORDED_SECONDS, "trials": RECORDINGS, "warmup": 0}


def record(folder):
    """Keeps the footprint of each workload's most typical trial, as NAME.json, and its result."""
    workloads = [under_recorder(folder, name) for name in WORKLOADS]
    result = run(folder, "check-replay-recording", workloads, "--rounds", "1")
    recorded = {}
    with Run(Path(result["file"])) as stored:
        for point in stored.spec.points:
            found = stored.point_trials(point.index, len(ARMS) * RECORDINGS, with_output=True)
            primary, trials = point.definition.primary.name, (each.trial for each in found)
            valid = [
                (each.metrics[primary], each.output)
                for each in trials
                if each.arm == "off" and not each.problem
            ]
            if not valid:
                sys.exit(f"No recording of {point.workload} is valid; see run {result['run']}.")
            mean = statistics.fmean(value for value, _ in valid)
            _, recorded[point.workload], output = min((abs(x - mean), x, y) for x, y in valid)
            [line] = (line for line in output.splitlines() if line.startswith("{"))
            (folder / f"{point.workload}.json").write_text(line)
    return recorded


def cost(row):
    """The change in time for the same work, and its interval: a rate's change is inverted."""
    power = -1 if row["better"] == "higher" else 1
    change, *ends = (
        None if row[key] is None else math.pow(1 + row[key] / 100, power) - 1
        for key in ("change_pct", "low_pct", "high_pct")
    )
    return change, None if None in ends else Interval(*sorted(ends))


def find_rows(result, name):
    """The workload's primary row, its replay's, and its replay's matches by their names."""
    [real] = (row for row in result["results"] if row["workload"] == name and row["primary"])
    replay, *others = (
        row for row in result["results"] if row["params"].get("footprint") == f"{name}.json"
    )
    matches = {row["metric"]: row["control_value"] for row in others}
    return real, replay, {key: value for key, value in matches.items() if key.endswith("_match")}


def meets_targets(real, replay, matches):
    """Whether its kernel time matches, and whether its cost does. What is unknown is missed."""
    (truth, around), (played, _) = cost(real), cost(replay)
    match = matches["system_cpu_match"]
    is_close = None not in (truth, played) and (
        100 * abs(played - truth) <= ERROR_WITHIN
        or (around is not None and around.low <= played <= around.high)
    )
    return match is not None and abs(match - 100) <= MATCH_WITHIN, is_close


def describe(result, recorded):
    costs = [["workload", "real", "95% interval", "replay", "95% interval", "error"]]
    # Far from 100%, the host or the recorder slowed the recording, and the replay inherits that.
    matches = {"pace": ["speed while recorded"]}
    targets = [
        ["target"],
        [f"system_cpu_match within {MATCH_WITHIN}% of full"],
        [f"error within {ERROR_WITHIN} points, or in the real interval"],
    ]
    for name in WORKLOADS:
        real, replay, found = find_rows(result, name)
        words = ("met" if met else "MISSED" for met in meets_targets(real, replay, found))
        for line, word in zip(targets, (name, *words), strict=True):
            line.append(word)
        (truth, around_truth), (played, around_played) = cost(real), cost(replay)
        error = "" if None in (truth, played) else f"{100 * (played - truth):+.1f} points"
        costs.append([name, format_change(truth), format_interval(around_truth)])
        costs[-1] += [format_change(played), format_interval(around_played), error]
        pace = real["control_value"] and recorded[name] / real["control_value"]
        power = 1 if real["better"] == "higher" else -1
        matches["pace"].append(f"{pace**power:.0%}" if pace else "")
        for metric, match in found.items():
            matches.setdefault(metric, [metric]).append("" if match is None else f"{match:.0f}%")
    heading = f"Run {result['run']}, {result['rounds']} rounds: the cost of pti=on"
    labels = (f"{label['name'].upper()}: {label['text']}" for label in result["labels"])
    tables = (
        columns(costs, right=(1, 3, 5)),
        columns([["in the control", *WORKLOADS], *matches.values()], right=(1, 2, 3, 4)),
    )
    return "\n\n".join((heading, *labels, *tables, *result["warnings"], columns(targets)))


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
    return int(not all(all(meets_targets(*find_rows(result, name))) for name in WORKLOADS))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

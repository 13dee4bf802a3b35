"""What one trial measured, and whether it counts."""

import math

from twinbench.plan.model import Frozen
from twinbench.stats.delta import is_usable
from twinbench.workloads.counters import SERVER_CPU
from twinbench.workloads.definition import ELAPSED, Check, Definition
from twinbench.workloads.latencies import as_metrics, find_numbers, list_percentiles, read_histogram
from twinbench.workloads.parsers import pairs
from twinbench.workloads.parsers.parsed import Parsed, Unreadable, excerpt
from twinbench.workloads.parsers.registry import GENERAL, TOOLS


class Reading(Frozen):
    """The declared metrics that have a usable value. With a problem, the trial is invalid."""

    values: dict[str, float]
    problem: str | None = None
    found: dict[str, float] = {}  # all that was parsed, by the parser's names


def read_trial(
    definition: Definition,
    *,
    status: int,
    stdout: str,
    stderr: str,
    elapsed: float,
    afterwards: str = "",
) -> Reading:
    """`afterwards` is what the trial's `after` command printed."""
    parsed = _parse(definition, stdout, afterwards)
    found = {ELAPSED: elapsed} | {name: each.value for name, each in parsed.metrics.items()}
    histogram = None
    try:
        histogram = read_histogram(stdout) if list_percentiles(definition) else None
    except Unreadable as error:
        parsed.problem = parsed.problem or str(error)
    found |= find_numbers(definition, histogram) if histogram else {}
    declared = {
        metric.name: found[source]
        for metric in definition.metrics
        if (source := definition.source_of(metric)) in found
    }
    if status != 0:
        ending = f"exit status {status}" if status > 0 else f"killed by signal {-status}"
        causes = dict.fromkeys(filter(None, (parsed.problem, _last_line(stderr))))
        problem: str | None = ": ".join((ending, *(causes or filter(None, [_last_line(stdout)]))))
    else:
        failed = (_failure(check, found | declared) for check in definition.checks)
        problem = (
            parsed.problem
            or _primary_problem(definition, declared, parsed, stdout, afterwards)
            or next(filter(None, failed), None)
        )
    values = {name: value for name, value in declared.items() if is_usable(value)}
    values |= as_metrics(histogram) if histogram else {}
    return Reading(values=values, problem=problem, found=found)


def _parse(definition: Definition, stdout: str, afterwards: str) -> Parsed:
    """A workload's own name=number lines may stand beside a tool's output."""
    trial = definition.trial
    lines = afterwards if trial.parser == "elapsed" else f"{stdout}\n{afterwards}"
    used = {
        *map(definition.source_of, definition.metrics),
        *(check.metric for check in definition.checks),
        *trial.pilot,
        trial.operations or "",
        "limited",
    }
    if trial.parser not in GENERAL:
        return pairs.parse(
            lines, TOOLS[trial.parser](stdout) if trial.parser in TOOLS else None, used
        )
    # A pattern may well be for a line such as `rate=5 MB/s`, which is then its own to read.
    located = GENERAL[trial.parser](stdout, definition.locators)
    own = pairs.parse(lines, used=used - definition.locators.keys())
    others = {name: each for name, each in own.metrics.items() if name not in definition.locators}
    return Parsed(metrics=others | located.metrics, problem=own.problem or located.problem)


def _primary_problem(
    definition: Definition, values: dict[str, float], parsed: Parsed, stdout: str, afterwards: str
) -> str | None:
    primary = definition.primary
    if primary == SERVER_CPU:  # which is in no output: the runner counts and checks it
        return None
    if primary.name not in values:
        source = definition.source_of(primary)
        if line := pairs.find_line(f"{stdout}\n{afterwards}", source):
            return pairs.no_number(source, line)
        last = _last_line(stdout)
        seen = f"it ends with '{last}'" if last else "it is empty"
        if definition.trial.parser in TOOLS:
            seen = excerpt(f"it has {', '.join(parsed.metrics)}")
        return f"the output has no number for '{source}': {seen}"
    if not 0 < values[primary.name] < math.inf:
        return f"{primary.name} is {values[primary.name]:g}, not a positive number"
    if not is_usable(values[primary.name]):
        return f"{primary.name} is {values[primary.name]:g}, too extreme to be a measurement"
    return None


def _failure(check: Check, values: dict[str, float]) -> str | None:
    value = values.get(check.metric, math.nan)
    if not math.isfinite(value):
        return f"the output has no number for '{check.metric}', which is checked"
    if check.min is not None and value < check.min:
        fault = f"{check.metric} is {value:.10g}, below {check.min:.10g}"
    elif check.max is not None and value > check.max:
        fault = f"{check.metric} is {value:.10g}, above {check.max:.10g}"
    else:
        return None
    return f"{check.problem} ({fault})" if check.problem else fault


def _last_line(output: str) -> str:
    return excerpt(output.rstrip().rpartition("\n")[2])

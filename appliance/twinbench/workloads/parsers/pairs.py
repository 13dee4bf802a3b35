"""Lines of `name=number`. A line `problem=text` invalidates the trial; others are ignored."""

import math
import re
from collections.abc import Container

from twinbench.workloads.parsers.parsed import Metrics, Parsed, excerpt

MAX_METRICS = 1000

_NAME = re.compile(r"\w[\w.+-]{0,63}")


def parse(text: str, earlier: Parsed | None = None, used: Container[str] | None = None) -> Parsed:
    """The last line of a name counts, also over what a tool's parser found `earlier`.

    If that line has no number, it takes an earlier one away. This is a problem for the names that
    are `used` (default: all), since a log's own `state=0` and `state=ok` are none.
    """
    metrics: Metrics = dict(earlier.metrics) if earlier else {}
    problem = earlier.problem if earlier else None
    spoiled: dict[str, str] = {}
    for line in text.lstrip("\ufeff").splitlines():
        name, equals, value = (part.strip() for part in line.partition("="))
        if not equals or not _NAME.fullmatch(name):
            continue
        if name == "problem":
            problem = problem or excerpt(value) or "the workload reported a problem"
        elif (number := as_number(value)) is not None:
            metrics[name] = (number, "")
            spoiled.pop(name, None)
        elif metrics.pop(name, None) or name in spoiled:
            spoiled[name] = line
        if len(metrics) > MAX_METRICS:
            return Parsed(problem=f"the output has more than {MAX_METRICS} metrics")
    faults = (
        no_number(name, line) for name, line in spoiled.items() if used is None or name in used
    )
    return Parsed(metrics, problem or next(faults, None))


def as_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return None if math.isnan(number) else number


def find_line(text: str, name: str) -> str | None:
    """The last one that gives the name a value."""
    lines = reversed(text.splitlines())
    return next(
        (line for line in lines if "=" in line and line.split("=")[0].strip() == name), None
    )


def no_number(name: str, line: str) -> str:
    return (
        f"the last line for '{name}' is '{excerpt(line)}', and needs a plain number such as 1234.5"
    )

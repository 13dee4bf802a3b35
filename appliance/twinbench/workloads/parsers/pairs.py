"""Lines of `name=number`. A line `problem=text` invalidates the trial; others are ignored."""

import re

from twinbench.workloads.parsers.parsed import Parsed, Quantity, excerpt

MAX_METRICS = 1000

_NAME = re.compile(r"\w[\w.+-]{0,63}")


def parse(text: str) -> Parsed:
    values: dict[str, float] = {}
    problem = None
    for line in text.lstrip("\ufeff").splitlines():
        name, equals, value = (part.strip() for part in line.partition("="))
        if not equals or not _NAME.fullmatch(name):
            continue
        if name == "problem":
            problem = problem or excerpt(value) or "the workload reported a problem"
            continue
        try:
            values[name] = float(value)
        except ValueError:
            continue
        if len(values) > MAX_METRICS:
            return Parsed(problem=f"the output has more than {MAX_METRICS} metrics")
    metrics = {name: Quantity(value=value) for name, value in values.items()}
    return Parsed(metrics=metrics, problem=problem)

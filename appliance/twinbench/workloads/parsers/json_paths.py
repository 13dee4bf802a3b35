"""Numbers that a workload's own paths pick out of JSON, which other output may surround."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from twinbench.plan.schema import Mistake
from twinbench.plan.units import quoted
from twinbench.workloads.parsers.documents import Members, find_documents
from twinbench.workloads.parsers.pairs import as_number
from twinbench.workloads.parsers.parsed import Metrics, Parsed, Unreadable, excerpt

_STEP = re.compile(
    r"""\.([^.\[\]"'*|]+)|\."([^"]*)"|\.?\[(?:(-?[0-9]{1,9})|"([^"]*)"|'([^']*)')\]"""
)
_REPEATED = object()


def check_path(path: str) -> str:
    _steps(path)
    return path


def parse(text: str, paths: Mapping[str, str]) -> Parsed:
    """Of several documents, as in JSON Lines, the last one that has the path counts."""
    try:
        documents, _ = find_documents(
            text, "the command", "its option for JSON", _mark_repeats, arrays=True
        )
    except Unreadable as problem:
        return Parsed(problem=str(problem))
    metrics: Metrics = {}
    problems = []
    for name, path in paths.items():
        try:
            metrics[name] = (_number(documents, path), "")
        except Unreadable as problem:
            problems.append(f"the path for '{name}', {excerpt(path)}, {problem}")
    return Parsed(metrics, next(iter(problems), None))


def _steps(path: str) -> list[str]:
    """The leading `.` of jq and `$.` of JSONPath may be there or not."""
    rest = re.sub(r"^\$(?=[.\[])", "", path.strip())
    rest = rest if rest.startswith((".", "[")) else f".{rest}"
    steps = list(_STEP.finditer(rest))
    if "".join(step[0] for step in steps) != rest:
        hint = 'Write keys and positions, such as results[0].rate or percentiles["99.9"].'
        raise Mistake(f"{quoted(path)} is no path to one value", hint)
    return [step[step.lastindex or 0] for step in steps]


def _mark_repeats(members: Members) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in members:
        found[key] = _REPEATED if key in found else value
    return found


def _number(documents: list[Any], path: str) -> float:
    steps = _steps(path)
    furthest: tuple[int, Any] = (-1, None)
    for document in reversed(documents):
        depth, value = _follow(document, steps)
        if value is _REPEATED:
            raise Unreadable(
                f"is ambiguous: the JSON repeats the key '{excerpt(steps[depth - 1])}'"
            )
        if depth == len(steps):
            # Through text, so that true is no number and "12.5" is one.
            number = None if isinstance(value, dict | list) else as_number(str(value))
            if number is None or not math.isfinite(number):
                raise Unreadable(f"leads to {_described(value)}, not to a number")
            return number
        if depth > furthest[0]:
            furthest = (depth, value)
    depth, value = furthest
    raise Unreadable(f"finds no '{excerpt(steps[depth])}' in {_described(value)}")


def _follow(value: Any, steps: list[str]) -> tuple[int, Any]:
    """How many of the steps could be taken, and where they lead."""
    for depth, step in enumerate(steps):
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif (
            isinstance(value, list)
            and re.fullmatch("-?[0-9]{1,9}", step)
            and -len(value) <= int(step) < len(value)
        ):
            value = value[int(step)]
        else:
            return depth, value
    return len(steps), value


def _described(value: Any) -> str:
    if isinstance(value, dict):
        return excerpt(
            f"an object with the keys {', '.join(value)}" if value else "an empty object"
        )
    return f"a list of {len(value)}" if isinstance(value, list) else excerpt(json.dumps(value))

"""Which point of a run each part of a mix names."""

import re
from collections.abc import Sequence
from dataclasses import replace

from twinbench.analysis.fleet import Fleet, Part
from twinbench.errors import InputError
from twinbench.plan.schema import Mistake
from twinbench.text import list_words, point_to
from twinbench.workloads.definition import variable
from twinbench.workloads.params import as_written
from twinbench.workloads.points import Point

_MOST_LISTED = 12
_WORD = re.compile(r'(?:"[^"]*"|\S)+')


def place_parts(fleet: Fleet, runs: Sequence[Sequence[Point]]) -> list[Fleet]:
    """The fleet for each run's points. A part may be missing from some runs, but not from all."""
    placed = [[_place(part, points) for part in fleet.parts] for points in runs]
    for in_each_run in zip(*placed, strict=True):
        if all(part.point is None for part in in_each_run):
            raise _unknown(in_each_run[0], [point for points in runs for point in points])
    for parts, points in zip(placed, runs, strict=True):
        _refuse_repeats(parts, points)
    return [replace(fleet, parts=tuple(parts)) for parts in placed]


def _place(part: Part, points: Sequence[Point]) -> Part:
    found = [point for point in points if point.label == part.name]
    found = found or [point for point in points if _fits(part.name, point)]
    if found[1:]:
        raise InputError(
            f"The fleet's '{part.name}' could be any of {len(found)} points: {_list(found)}.",
            f"Name the one that those hosts run, as in '{found[0].label}={part.hosts}', or "
            "divide them among several.",
        )
    return replace(part, point=found[0].index if found else None)


def _fits(name: str, point: Point) -> bool:
    """Its workload, some of its parameters, or both."""
    words = _WORD.findall(re.sub(r" ?= ?", "=", name))
    own = point.workload.casefold().split()
    if [word.casefold() for word in words[: len(own)]] == own:
        return all(_has(point, word) for word in words[len(own) :])
    return all("=" in word and _has(point, word) for word in words)


def _has(point: Point, word: str) -> bool:
    """KEY=VALUE, also for a default or in other units; or a value alone."""
    key, equals, value = word.partition("=")
    given = {name: _plain(as_written(each)) for name, each in point.params.items()}
    if not equals:
        return _plain(word) in given.values()
    if given.get(key) == _plain(value):
        return True
    if (param := point.definition.params.get(key)) is None:
        return False
    try:
        return param.normalise(_plain(value)) == point.env.get(variable(key))
    except (Mistake, InputError):
        return False


def _plain(value: str) -> str:
    return value.strip("\"'")


def _unknown(part: Part, points: Sequence[Point]) -> InputError:
    problem = f"The fleet's '{part.name}' is no workload or point that was measured."
    workloads = list(dict.fromkeys(point.workload for point in points))
    *others, last = part.name.split()
    if others and last in workloads:
        return InputError(problem, "Put a comma between the parts, as in varnish=40,postgres=12.")
    if any(last in point.params or last in point.definition.params for point in points):
        whole = f"{part.name}=VALUE=HOSTS"
        return InputError(problem, f"'{last}' is a parameter, so write it as '{whole}'.")
    own = [point for point in points if part.name.startswith(f"{point.workload} ")]
    choices = [point.label for point in own or points]
    near = point_to(part.name, workloads) * (not own) or point_to(part.name, choices)
    listed = _list(own) if own else list_words(workloads, _MOST_LISTED)
    return InputError(problem, f"{near}What was measured: {listed or 'nothing yet'}.")


def _refuse_repeats(parts: Sequence[Part], points: Sequence[Point]) -> None:
    for point in points:
        if (names := [f"'{part.name}'" for part in parts if part.point == point.index])[1:]:
            raise InputError(
                f"The point '{point.label}' is named twice, as {list_words(names)}, so its hosts "
                "could add up or replace each other.",
                "Name it once, with all its hosts.",
            )


def _list(points: Sequence[Point]) -> str:
    return list_words((f"'{point.label}'" for point in points), _MOST_LISTED)

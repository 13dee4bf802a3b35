"""What a parser finds in a tool's output."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from twinbench.text import one_line, printable

Metrics = dict[str, tuple[float, str]]  # name -> value and unit

COUNT = r"([0-9]{1,20})"
DECIMAL = r"([0-9]{1,20}\.[0-9]{1,20})"
NUMBER = r"([0-9]{1,20}(?:\.[0-9]{1,20})?)"


class Unreadable(Exception):
    """Its text is the trial's problem."""


class ParsedValue(NamedTuple):
    value: float
    unit: str


@dataclass(init=False)
class Parsed:
    """With a problem the trial is invalid, and `metrics` holds what could still be read."""

    metrics: dict[str, ParsedValue]
    problem: str | None

    def __init__(
        self, metrics: Mapping[str, tuple[float, str]] = {}, problem: str | None = None
    ) -> None:
        self.metrics = {name: ParsedValue(float(n), unit) for name, (n, unit) in metrics.items()}
        self.problem = problem


def shown_lines(text: str) -> list[str]:
    """As a terminal shows them: without colours, or spaces at the end."""
    return [printable(line).rstrip() for line in text.lstrip("\ufeff").splitlines()]


def output_lines(text: str) -> list[str]:
    """Without blank lines, or the spaces that line up columns."""
    return [" ".join(line.split()) for line in shown_lines(text) if line]


def find_lines(lines: list[str], pattern: str) -> list[re.Match[str]]:
    """Those that the pattern matches whole."""
    return list(filter(None, map(re.compile(pattern).fullmatch, lines)))


def find_number(lines: list[str], start: str, rest: str) -> float | None:
    """From the first line that begins with `start`. Raises Unreadable unless `rest` follows."""
    for line in find_lines(lines, rf"(?:{start}) ?(.*)"):
        if match := re.fullmatch(rest, line[1]):
            return float(match[1])
        raise Unreadable(f"the line '{excerpt(line[0])}' cannot be read")
    return None


def find_figures(lines: list[str], figures: Mapping[str, tuple[str, str, str]]) -> Metrics:
    """`figures` has each name's line, as `find_number` takes it, and its unit."""
    return {
        name: (value, unit)
        for name, (start, rest, unit) in figures.items()
        if (value := find_number(lines, start, rest)) is not None
    }


def last_words(lines: list[str]) -> str:
    """Ready to follow a problem."""
    return f" (it ends with '{excerpt(lines[-1])}')" if lines else ""


def contradiction(tool: str, what: str) -> str:
    return f"{tool}'s output contradicts itself: {what}"


def excerpt(text: str) -> str:
    """A guest's words, cut to one short line that is safe to show."""
    return one_line(text[:1000])[:200]

"""Numbers that a workload's own patterns pick out of any output."""

import json
import re
import subprocess
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path

from twinbench.plan.schema import Mistake
from twinbench.workloads.parsers.pairs import as_number
from twinbench.workloads.parsers.parsed import Metrics, Parsed, Unreadable, excerpt, shown_lines

CPU_SECONDS = 3

_SEARCH = Path(__file__).with_name("regex_search.py")
_EXAMPLE = r"Write a Python regular expression such as 'rate: (\S+)'; in TOML, in single quotes."


def check_pattern(pattern: str) -> str:
    try:
        with warnings.catch_warnings(action="error"):  # grep's [[:digit:]] means something else
            groups = re.compile(pattern).groups
    except (re.error, OverflowError, RecursionError, Warning) as error:
        raise Mistake(f"this is no valid pattern: {excerpt(str(error))}", _EXAMPLE) from None
    if groups != 1:
        hint = r"Put ( ) around the number alone. Write (?: ) for other groups, and \( for a sign."
        raise Mistake(f"a pattern needs one group, and this has {groups}", hint)
    return pattern


def parse(text: str, patterns: Mapping[str, str]) -> Parsed:
    """The last match of each pattern counts, as a tool's summary follows its progress."""
    text = "\n".join([*shown_lines(text), ""])
    spans = _search(text, list(patterns.values()))
    metrics: Metrics = {}
    problems = []
    if len(spans) < len(patterns):
        problems.append(
            f"the pattern for '{list(patterns)[len(spans)]}' took too much time or memory; "
            "begin it with fixed words, and repeat nothing that itself repeats"
        )
    for name, span in zip(patterns, spans, strict=False):
        try:
            metrics[name] = (_number(text, name, span), "")
        except Unreadable as problem:
            problems.append(str(problem))
    return Parsed(metrics, next(iter(problems), None))


def _search(text: str, patterns: list[str]) -> list[list[int]]:
    """A match can take for ever and cannot be cancelled, so it runs in a process of its own."""
    answer = subprocess.run(
        [sys.executable, "-I", "-S", _SEARCH, str(CPU_SECONDS)],
        input=json.dumps([text, patterns]),
        capture_output=True,
        text=True,
        check=False,
    )
    return [json.loads(line) for line in answer.stdout.splitlines()]


def _number(text: str, name: str, span: list[int]) -> float:
    if not span:
        raise Unreadable(f"nothing in the output matches the pattern for '{name}'")
    match_start, start, end, match_end = span
    before, taken, after = text[max(0, start - 60) : start], text[start:end], text[end : end + 60]
    line = excerpt(before.rpartition("\n")[2] + taken[:60] + after.partition("\n")[0])
    found = f"the pattern for '{name}' takes '{excerpt(taken[:60])}' from '{line}'"
    number = as_number(taken)
    if number is None or abs(number) == float("inf"):
        raise Unreadable(f"{found}, and that is no plain number")
    # A comma or an exponent that the pattern spells out is meant, as in a row of CSV.
    lead = r"[0-9][.,]?\Z|(?<!\w)[-.]\Z" if start == match_start else r"[0-9]\.?\Z"
    tail = r"[.,]?[0-9]|[eE][-+]?[0-9]" if end == match_end else r"\.?[0-9]"
    if end == match_end and len(taken) <= 3:
        tail += r"|['_ \u00a0\u202f][0-9]{3}(?![0-9.,])"  # 1 234 567
    if (not taken[0].isspace() and re.search(lead, before)) or (
        not taken[-1].isspace() and re.match(tail, after)
    ):
        raise Unreadable(
            f"{found}, which is only a part of the number; match what surrounds it too"
        )
    return number

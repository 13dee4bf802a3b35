"""A report's sections. Each is a module with a TITLE and a function `write` that yields blocks.

Text, Markdown, HTML and the TUI all show what SECTIONS lists. A section that yields nothing is
left out.
"""

from collections.abc import Sequence
from types import ModuleType

from twinbench.analysis.result import Result
from twinbench.report.blocks import Section
from twinbench.report.sections import (
    arms,
    bill,
    capacity,
    comparisons,
    curves,
    differences,
    host,
    interactions,
    opening,
    reproduce,
    scorecard,
    side_by_side,
    study,
    targets,
    warnings,
    why,
)

SECTIONS = (
    opening,
    bill,
    scorecard,
    comparisons,
    why,
    interactions,
    curves,
    targets,
    capacity,
    warnings,
    study,
    differences,
    arms,
    host,
    reproduce,
)
# Printed at the end of a run.
SUMMARY = (
    opening,
    arms,
    differences,
    comparisons,
    why,
    interactions,
    targets,
    bill,
    study,
    warnings,
)


def write_parts(results: Sequence[Result]) -> list[list[Section]]:
    """One part for each run, after one that sets them side by side if there are several."""
    parts = [_write(result, SECTIONS) for result in results]
    return parts if len(parts) == 1 else [side_by_side.write(results), *parts]


def write_summary(result: Result) -> list[Section]:
    return _write(result, SUMMARY)


def write_why(result: Result) -> list[Section]:
    return _write(result, [why])


def _write(result: Result, modules: Sequence[ModuleType]) -> list[Section]:
    return [
        Section(module.__name__.rpartition(".")[2], module.TITLE, blocks)
        for module in modules
        if (blocks := list(module.write(result)))
    ]

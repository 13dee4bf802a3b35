"""What to know before trusting the numbers."""

from collections.abc import Iterator

from twinbench.analysis.result import Result
from twinbench.report.blocks import Block, Bullets, Figure, Notice

TITLE = "Warnings"


def write(result: Result) -> Iterator[Block]:
    if result.warnings:
        plain = [Notice("Warning", warning) for warning in result.warnings]
        yield Figure("bullets", Bullets(result.warnings), plain)

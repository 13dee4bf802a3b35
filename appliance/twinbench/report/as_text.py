"""The result as plain text, for a terminal, a serial line or a ticket."""

import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from twinbench.analysis.result import Result
from twinbench.report.blocks import (
    Block,
    Bullets,
    Cell,
    Code,
    Decided,
    Facts,
    Heading,
    Notice,
    Paragraph,
    Section,
    Table,
    Title,
    flatten,
)
from twinbench.report.sections import write_parts, write_summary, write_why
from twinbench.report.text_table import WIDTH, fit_table
from twinbench.text import one_line, printable


class TextLine(NamedTuple):
    text: str
    kind: str = ""  # for a screen to style it by: its kind of block, or a paragraph's tone
    cells: Sequence[Cell] = ()  # of a table's line


def render(results: Sequence[Result]) -> str:
    return "\n\n\n".join(map(join_sections, write_parts(results)))


def render_summary(result: Result) -> str:
    """For the end of a run."""
    more = f"The full report: twinbench report {result.spec.id} -o report.html"
    return f"{join_sections(write_summary(result))}\n\n{printable(more)}"


def render_why(result: Result) -> str:
    """For the end of `explain`."""
    more = f"The flame graph: twinbench report {result.spec.id} -o report.html"
    return f"{join_sections(write_why(result))}\n\n{printable(more)}"


def lay_out(section: Section, width: int, table_width: int = sys.maxsize) -> list[TextLine]:
    """A screen that scrolls sideways need not have its tables wrapped."""
    lines = [TextLine(section.title.upper(), "title")] if section.title else []
    before: Block | None = None
    for block in flatten(section.blocks):
        found = list(_lines(block, width, table_width))
        close = isinstance(block, Notice) and isinstance(before, Notice | Title)
        if found and lines and not close and not isinstance(before, Heading):
            lines.append(TextLine(""))
        lines += [line._replace(text=printable(line.text).rstrip()) for line in found]
        before = block
    return lines


def join_sections(sections: Iterable[Section]) -> str:
    """Warnings come last, since a terminal shows the end."""
    ordered = sorted(sections, key=lambda section: section.name == "warnings")
    laid_out = (lay_out(section, WIDTH, WIDTH) for section in ordered)
    return "\n\n".join("\n".join(line.text for line in lines) for lines in laid_out)


def _lines(block: Block, width: int, table_width: int) -> Iterator[TextLine]:
    def wrap(text: str, kind: str = "", first: str = "", rest: str = "") -> list[TextLine]:
        wrapper = textwrap.TextWrapper(width, first, rest, break_on_hyphens=False)
        return [TextLine(line, kind) for line in wrapper.wrap(one_line(text))]

    match block:
        case Title():
            yield from wrap(block.text, "title")
            yield from (line for text in block.lines for line in wrap(text, rest="  "))
        case Decided():
            yield from wrap(f"{block.word}. {block.text}", block.decision)
        case Heading():
            yield from wrap(block.text, "heading")
        case Paragraph():
            yield from wrap(block.text, block.tone)
        case Notice():
            yield from wrap(f"{block.label}: {block.text}", "notice", rest="  ")
        case Bullets():
            yield from (line for item in block.items for line in wrap(item, "", "- ", "  "))
        case Facts():
            yield from wrap(": ".join(filter(None, (block.title, block.summary))), rest="  ")
            indent = "  " if block.title else ""
            for term, text in block.terms.items():
                yield from wrap(f"{term}: {text}", "", indent, f"{indent}    ")
        case Code():
            yield from (TextLine(line, "code") for line in block.text.splitlines())
        case Table():
            yield from _tabulate(block, table_width)


def _tabulate(table: Table, width: int) -> Iterator[TextLine]:
    header, right, lines = table.without_bars()
    rows = [list(map(one_line, header))]
    headings, cells_at = {}, {}
    for cells, minor in lines:
        texts = [one_line(cell.text) for cell in cells]
        if cells[0].tone == "strong" and not any(texts[1:]):  # it must not widen its column
            headings[len(rows)], texts[0] = f"{texts[0]}:", ""
        cells_at[len(rows)] = cells
        rows.append(["  " * minor + texts[0], *texts[1:]])
        details = [one_line(cell.detail) for cell in cells]
        if any(details):
            rows.append([f"  {details[0]}", *details[1:]])
    for at, found in enumerate(fit_table(rows, right, width)):
        first, *more = textwrap.wrap(headings[at], width) if at in headings else found
        yield TextLine(first, "table", cells_at.get(at, ()))
        yield from (TextLine(line, "table") for line in more)

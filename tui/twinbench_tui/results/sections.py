"""A section of the report as lines that fit the screen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from textual.content import Content

from twinbench.report.as_text import TextLine, lay_out
from twinbench.report.blocks import Block, Cell, Heading, Line, Section, Table, flatten
from twinbench_tui import styles

_WIDEST_TEXT = 120
_UNWRAPPED = ("table", "code")
_STYLES = {
    "title": f"{styles.STRONG} {styles.ACTIVE}",
    "heading": styles.STRONG,
    "lead": styles.STRONG,
    "notice": styles.CAUTION,
    "note": styles.MUTED,
    **{name: f"{styles.STRONG} {style}" for name, style in styles.DECISIONS.items()},
}


def name_section(section: Section) -> str:
    """In a word."""
    return section.name.capitalize() if section.title else "Summary"


def draw_section(section: Section, width: int, secondary: bool, shift: int) -> Iterator[Content]:
    """`shift` moves what cannot be wrapped to the left."""
    if not secondary:
        section = replace(section, blocks=list(map(_without_minor, flatten(section.blocks))))
    for kind, lines in groupby(lay_out(section, min(width, _WIDEST_TEXT)), lambda x: x.kind):
        if kind in _UNWRAPPED:
            yield from (_colour_verdicts(each)[shift:] for each in _narrow(list(lines), width))
        else:
            yield from (Content.styled(each.text, _STYLES.get(kind, "")) for each in lines)


def _without_minor(block: Block) -> Block:
    if not isinstance(block, Table):
        return block
    return replace(block, lines=[each for each in block.lines if not _is_minor(each)])


def _is_minor(row: Line | Heading) -> bool:
    """A secondary metric that is judged counts in the decision, and so stays."""
    if isinstance(row, Heading) or not row.minor:
        return False
    return not any(isinstance(cell, Cell) and cell.tone in styles.VERDICTS for cell in row.cells)


def _narrow(lines: Sequence[TextLine], width: int) -> Iterator[TextLine]:
    """In a table that is too wide, a long name gets a line to itself, above its figures."""
    rows = [each.text for each in lines if not each.text.endswith(":")]  # not its headings
    excess = max(map(len, rows), default=0) - width
    gaps = (at for at in range(2, width) if not any(row[at : at + 2].strip() for row in rows))
    end = next(gaps, 0) if excess > 0 else 0  # of the first column
    room = max(end - excess, 0)
    for each in lines:
        name, figures = each.text[:end].rstrip(), each.text[end:]
        if not (end and figures) or each.text not in rows:
            yield each
            continue
        if len(name) > room:
            yield TextLine(name)
            name = ""
        yield each._replace(text=name.ljust(room) + figures)


def _colour_verdicts(text_line: TextLine) -> Content:
    text = text_line.text.expandtabs()
    content = Content(text)
    for cell in text_line.cells:
        if (style := styles.VERDICTS.get(cell.tone)) and (start := text.rfind(cell.text)) >= 0:
            content = content.stylize(style, start, start + len(cell.text))
    return content

"""What a report is made of. Sections yield these, with all text raw; each format escapes it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from twinbench.report.charts.forest import Axis, Bar
from twinbench.report.decision import WORDS
from twinbench.stats.judge import Decision


@dataclass(frozen=True)
class Title:
    text: str
    lines: Sequence[str] = ()


@dataclass(frozen=True)
class Heading:
    """Within a section."""

    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Literal["", "lead", "note"] = ""


@dataclass(frozen=True)
class Notice:
    label: str
    text: str


@dataclass(frozen=True)
class Decided:
    decision: Decision
    text: str

    @property
    def word(self) -> str:
        return WORDS[self.decision]


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Facts:
    terms: Mapping[str, str]
    title: str = ""
    summary: str = ""


@dataclass(frozen=True)
class Code:
    """Shown line for line."""

    text: str


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # in small print
    tone: str = ""  # a verdict, `strong`, or `inner` for a name under a heading


@dataclass(frozen=True)
class Line:
    """Of a table."""

    cells: Sequence[str | Cell | Bar | None]
    minor: bool = False  # belongs to the line above, and is hidden at first in HTML


@dataclass(frozen=True)
class Table:
    """A column headed by an axis holds bars, and is drawn in HTML alone."""

    header: Sequence[str | Axis]
    lines: Sequence[Line | Heading]
    right: Sequence[int] = ()  # the columns of figures

    def without_bars(self) -> tuple[list[str], list[int], list[tuple[list[Cell], bool]]]:
        """The header, the columns of figures, and each line's cells with whether it is minor."""
        kept = [at for at, name in enumerate(self.header) if isinstance(name, str)]
        lines = [
            ([_as_cell(line.cells[at]) for at in kept], line.minor)
            if isinstance(line, Line)
            else ([Cell(line.text, tone="strong"), *[Cell("")] * (len(kept) - 1)], False)
            for line in self.lines
        ]
        right = [kept.index(at) for at in self.right]
        return [str(self.header[at]) for at in kept], right, lines


@dataclass(frozen=True)
class Fold:
    """For the few who want it: closed in HTML, last in Markdown's section, and not in text."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Figure:
    """HTML gives `content` to templates/TEMPLATE.html as `it`. Other formats show `plain`."""

    template: str
    content: object
    plain: Sequence[Block]


Block = (
    Title | Decided | Heading | Paragraph | Notice | Bullets | Facts | Code | Table | Fold | Figure
)


@dataclass(frozen=True)
class Section:
    name: str
    title: str  # none for the opening
    blocks: Sequence[Block]


def flatten(blocks: Iterable[Block]) -> list[Block]:
    """With each figure's plain form in its place."""
    return [
        each
        for block in blocks
        for each in (flatten(block.plain) if isinstance(block, Figure) else [block])
    ]


def _as_cell(cell: object) -> Cell:
    return cell if isinstance(cell, Cell) else Cell(cell if isinstance(cell, str) else "")

"""The result as Markdown, for a ticket, a wiki or a pull request. It holds no HTML."""

import re
from collections.abc import Iterable, Iterator, Sequence

from twinbench.analysis.result import Result
from twinbench.report.blocks import (
    Block,
    Bullets,
    Cell,
    Code,
    Decided,
    Facts,
    Fold,
    Heading,
    Notice,
    Paragraph,
    Table,
    Title,
    flatten,
)
from twinbench.report.sections import write_parts
from twinbench.text import one_line, printable

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}  # not every renderer takes \< for text
_SPECIAL = re.compile(
    r"[&<>\\`*\[\]|~$#@]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # inside a word, an underscore is no emphasis
    r"|:(?=//)|(?<=www)\."  # or an address would become a link
    r"|^[-+=](?![0-9])",
    re.IGNORECASE,
)


def render(results: Sequence[Result]) -> str:
    pieces = []
    for part in write_parts(results):
        for section in part:
            pieces += [f"## {_escape(section.title)}"] * bool(section.title)
            pieces += _write(section.blocks)
    return "\n\n".join(filter(None, pieces))


def _escape(text: str) -> str:
    text = _SPECIAL.sub(lambda match: _ENTITIES.get(match[0], f"\\{match[0]}"), one_line(text))
    return re.sub(r"^([0-9]+)([.)])(?= |$)", r"\1\\\2", text)  # or it would start a list


def _write(blocks: Iterable[Block]) -> Iterator[str]:
    for block in flatten(blocks):
        match block:
            case Title():
                yield from (f"# {_escape(block.text)}", _escape(". ".join(block.lines)))
            case Decided():
                yield f"**{block.word}.** {_escape(block.text)}"
            case Heading():
                yield f"### {_escape(block.text)}"
            case Paragraph():
                yield _escape(block.text)
            case Notice():
                yield f"> **{_escape(block.label)}:** {_escape(block.text)}"
            case Bullets():
                yield "\n".join(f"- {_escape(item)}" for item in block.items)
            case Facts():
                if block.title:
                    yield f"**{_escape(block.title)}**: {_escape(block.summary)}".rstrip()
                yield from _write([Bullets([f"{k}: {text}" for k, text in block.terms.items()])])
            case Code():
                text = printable(block.text)
                fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
                yield f"{fence}text\n{text}\n{fence}"
            case Table():
                yield _tabulate(block)
            case Fold():
                yield from _write([Heading(block.title), *block.blocks])


def _tabulate(table: Table) -> str:
    header, right, lines = table.without_bars()
    rows = [
        list(map(_escape, header)),
        ["--:" if at in right else "---" for at in range(len(header))],
        *(["&emsp;" * minor + _cell(first), *map(_cell, rest)] for (first, *rest), minor in lines),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(cell: Cell) -> str:
    text = _escape(cell.text)
    if text and cell.tone in ("strong", "worse", "differs"):
        text = f"**{text}**"
    return f"{text} ({_escape(cell.detail)})" if cell.detail else text

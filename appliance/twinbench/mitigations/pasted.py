"""A paste made into plain lines: without colours, quoting, JSON, or the breaks of wrapping."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import pairwise

from twinbench.text import printable

_FLAT_OBJECT = re.compile(r"(\{[^{}]*+\}),?")
_BLANK = re.compile(r"[][{},:\s]*")
_LSCPU_LABEL = re.compile(r"\s*+[^:\uff1a]++[:\uff1a]\s++(?=\S)")
_PROMPT_OR_ERROR = re.compile(r"\S*[$#%>](?: |$)|\[[^]]*\][$#]|[a-z]+: ['/]")
_STATUS_BEGINS = ("Not", "Mit", "Vul", "Unk", "KVM", "Pro")
_EDGES = range(60, 250)  # columns at which a terminal or a mail program may wrap
# A row that is full may or may not have ended in a space. In these, the state depends on it.
_DECISIVE = (
    "KVM: ",
    "Not affected",
    "Processor vulnerable",
    "Clear CPU buffers attempted",
    "Clear buffers attempted",
    "Safe RET",
    "safe RET",
    "untrained return thunk",
)


def clean_lines(text: str) -> list[str]:
    """The lines that hold something, with lscpu's JSON and wrapped cells as its plain rows."""
    text = printable("\n".join(text.splitlines()))
    text = re.sub("[\ufeff\u200b-\u200f]", "", text).replace("\xa0", " ")
    text = _FLAT_OBJECT.sub(_as_lscpu_row, re.sub(r"(?m)^(?:> ?)+", "", text))
    lines = [row.rstrip().expandtabs() for row in text.split("\n") if not _BLANK.fullmatch(row)]
    # NFKC makes a full-width colon plain, and narrower, so it comes after the columns are read.
    return [unicodedata.normalize("NFKC", line) for line in _join_cells(lines)]


def join_wrapped(lines: list[str], is_entry: Callable[[str], object]) -> list[str]:
    """Undo a terminal's or a mail program's wrapping, which may part 'Safe' from 'RET'."""
    edge = max((len(line) for line in lines if is_entry(line)), default=0)
    groups: list[list[str]] = []
    for line in lines:
        is_free = groups and is_entry(groups[-1][0]) and not is_entry(line)
        if is_free and goes_on(groups[-1][-1], line, edge):
            groups[-1].append(line)
        else:
            groups.append([line])
    # Anything may follow the last entry. Only a break between two entries shows wrapping.
    if not any(len(rows) > 1 and is_entry(following[0]) for rows, following in pairwise(groups)):
        return lines
    return rejoin(groups, edge)


def goes_on(row: str, below: str, edge: int) -> bool:
    """Whether `below` may be the rest of `row`, in text that was wrapped at the column `edge`."""
    had_no_room = len(row) + 1 + len(below.partition(" ")[0]) > edge >= len(below)
    return had_no_room and edge in _EDGES and not _PROMPT_OR_ERROR.match(below)


def rejoin(groups: list[list[str]], edge: int) -> list[str]:
    """A line for each group of rows. A terminal cuts anywhere, and a mail program at spaces."""
    cut_anywhere = all(len(row) >= edge - 1 for rows in groups for row in rows[:-1])
    return [_join(rows, edge if cut_anywhere else edge + 1) for rows in groups]


def _as_lscpu_row(found: re.Match[str]) -> str:
    try:
        item = json.loads(found[1])
        return printable(f"\n{item['field']} {item['data']}\n")
    except (ValueError, KeyError, RecursionError):
        return found[0]


def _join_cells(lines: list[str]) -> Iterator[str]:
    """lscpu cuts a cell at the terminal's edge, even in mid-word, and goes on below its start."""
    rows: list[tuple[str, list[str]]] = []
    column = 0
    for line in lines:
        if line[:column].isspace() and not re.match(r" *\+ \w+: ", line):  # as Phoronix lists
            rows[-1][1].append(line[column:])
            continue
        label = found[0] if (found := _LSCPU_LABEL.match(line)) else ""
        rows.append((label, [line[len(label) :]]))
        column = _width(label) if line.startswith(_STATUS_BEGINS, len(label)) else 0
    edges = {_width(label): 0 for label, _ in rows}
    for label, pieces in rows:
        edges[_width(label)] = max(edges[_width(label)], *map(len, pieces))
    for label, pieces in rows:
        yield label + _join(pieces, edges[_width(label)])


def _join(pieces: list[str], edge: int) -> str:
    """A piece that stops short of the edge ended in a space, which the paste lost."""
    line = "".join(piece + " " * (len(piece) < edge) for piece in pieces)
    for phrase in _DECISIVE if len(pieces) > 1 else ():
        line = re.sub(phrase.replace(" ", " ?"), phrase, line)
    return line.rstrip()


def _width(text: str) -> int:
    """In a terminal's columns, of which a Japanese letter takes two."""
    return sum(
        2
        if unicodedata.east_asian_width(letter) in ("W", "F")
        else not unicodedata.combining(letter)
        for letter in text
    )

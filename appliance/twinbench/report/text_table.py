"""Tables in plain text that fit a width by wrapping their cells. Nothing is cut off."""

from collections.abc import Container, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from twinbench.text import columns

WIDTH = 80
_GAP = 2
_PHRASE = 18  # an interval, or a short name
_NARROWEST = 8


def fit_table(
    rows: Sequence[Sequence[str]], right: Container[int], width: int, whole: Container[int] = ()
) -> list[list[str]]:
    """The lines of each row. The first is the header, and the `whole` columns are drawings.

    A table with too many columns for any wrapping to help stays as wide as it is.
    """
    widths = _share_out(rows, right, width, whole)
    wrapped = [list(zip_longest(*map(_wrap, row, widths), fillvalue="")) for row in rows]
    lines = iter(columns([line for row in wrapped for line in row], right).split("\n"))
    return [[next(lines) for _ in row] for row in wrapped]


def fit_drawing(rows: Sequence[Sequence[str]]) -> str:
    """Names, then bars in letters, and perhaps words after those."""
    return "\n".join(line for row in fit_table(rows, (), WIDTH, whole=(1,)) for line in row)


def _share_out(
    rows: Sequence[Sequence[str]], right: Container[int], width: int, whole: Container[int]
) -> list[int]:
    by_column = list(zip(*rows, strict=True))
    natural = [max(map(cell_len, cells)) for cells in by_column]
    widths, room = list(natural), width - _GAP * (len(natural) - 1)
    stages = zip(*(_list_floors(x, at in right) for at, x in enumerate(by_column)), strict=True)
    for floors in stages:
        while sum(widths) > room:
            able = [at for at, x in enumerate(widths) if x > floors[at] and at not in whole]
            if not able:
                break
            widths[max(able, key=lambda at: widths[at] - floors[at])] -= 1
    return widths if sum(widths) <= room else natural


def _list_floors(cells: Sequence[str], figures: bool) -> tuple[int, int, int]:
    """How narrow a column may get: with its phrases whole, with its words whole, and at all."""
    body = cells[1:]
    phrase = max(map(cell_len, body), default=0)
    word = max((_indent(x) + cell_len(each) for x in body for each in x.split()), default=0)
    title = max(map(cell_len, cells[0].split()), default=0)
    word_or_title = max(word, min(title, _PHRASE))
    if figures:
        return max(phrase, word_or_title), word_or_title, max(word, _NARROWEST)
    words = min(word_or_title, _PHRASE + 4)
    return max(min(phrase, _PHRASE), words), words, _NARROWEST


def _wrap(cell: str, width: int) -> Iterator[str]:
    if cell_len(cell) <= width:
        yield cell
        return
    margin, line = " " * _indent(cell), ""
    room = max(width - len(margin), 2)
    for word in (piece for each in cell.split() for piece in chop_cells(each, room)):
        if line and cell_len(f"{line} {word}") > room:
            yield margin + line
            line = word
        else:
            line = f"{line} {word}".lstrip()
    yield margin + line


def _indent(cell: str) -> int:
    return len(cell) - len(cell.lstrip(" "))

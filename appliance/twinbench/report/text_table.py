"""Tables in plain text that fit a width by wrapping their cells. Nothing is cut off."""

from collections.abc import Container, Iterator, Sequence
from functools import cache
from itertools import starmap, zip_longest

from rich.cells import cell_len, chop_cells

from twinbench.text import columns

WIDTH = 80
_GAP = 2
_LONGEST_WORD = 28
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
    """Step by step, it narrows the column that adds the fewest lines for the room that it gives."""
    by_column = list(zip(*rows, strict=True))
    natural = [max(map(cell_len, cells)) for cells in by_column]
    widths, room = list(natural), width - _GAP * (len(natural) - 1)

    @cache
    def heights(at: int, narrowed: int) -> list[int]:
        found = {cell: len(list(_wrap(cell, narrowed))) for cell in set(by_column[at])}
        return [found[cell] for cell in by_column[at]]

    def price(step: tuple[int, int]) -> tuple[float, int]:
        gained = widths[step[0]] - step[1]
        added = sum(map(max, tallest, heights(*step))) - sum(tallest)
        return added / min(gained, sum(widths) - room), gained

    stages = zip(*(_list_floors(x, at in right) for at, x in enumerate(by_column)), strict=True)
    for floors in stages if sum(widths) > room else ():
        while sum(widths) > room and (
            steps := [
                (at, narrowed)
                for at, floor in enumerate(floors)
                for narrowed in range(floor, min(widths[at], room))
                if at not in whole
            ]
        ):
            tallest = [max(row) for row in zip(*starmap(heights, enumerate(widths)), strict=True)]
            at, narrowed = min(steps, key=price)
            widths[at] = narrowed
    return widths if sum(widths) <= room else natural


def _list_floors(cells: Sequence[str], figures: bool) -> tuple[int, int]:
    """How narrow a column may get with its words whole, and at all. No figure is ever broken."""
    title, *body = (_indent(x) + max(map(cell_len, x.split()), default=0) for x in cells)
    word = max(body, default=0)
    least = max(word if figures else 0, _NARROWEST)
    return max(min(word, _LONGEST_WORD), min(title, _LONGEST_WORD // 2), word * figures), least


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

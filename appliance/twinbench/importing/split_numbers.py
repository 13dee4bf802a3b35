"""Noticing a number whose comma was taken for a separator, as in an unquoted 1,201."""

import re
from collections.abc import Collection, Sequence

from twinbench.importing.sheet import Sheet
from twinbench.importing.unread import REMARKS
from twinbench.plan.units import quoted

_START = re.compile(r"[-+]?[0-9]+")
_REST = re.compile(r"([0-9]+)(\.[0-9]+)?")


class SplitNumbers:
    """A row that leaves its last cells out has room for the rest of one, so counting misses it."""

    def __init__(self, sheet: Sheet, ignored: Collection[str]) -> None:
        self._sheet, self._at = sheet, sheet.header.index("value")
        follows = "".join(sheet.header[self._at + 1 : self._at + 2])
        self._is_possible = sheet.separator == "," and follows not in ignored
        self._holds_words = follows in ("unit", "problem") or REMARKS.fullmatch(follows)
        self._suspect: tuple[int, int, str] = (0, 0, "")  # the longest: its cells, line and text
        self._shortest: int | None = None  # of the rows that have no number there

    def check(self, line: int, cells: Sequence[str]) -> None:
        if not self._is_possible:
            return
        value, after = cells[self._at], cells[self._at + 1] if len(cells) > self._at + 1 else ""
        if not (rest := after[:1].isdigit() and _REST.fullmatch(after)):
            self._shortest = min(self._shortest or len(cells), len(cells))
        elif _START.fullmatch(value):
            if len(cells) > self._suspect[0]:
                self._suspect = len(cells), line, f"{value},{after}"
            is_long = len(cells) > len(self._sheet.header) and len(value) <= len(rest[1]) == 3
            if is_long or (self._holds_words and after != "0"):  # a problem of 0 is none
                self._refuse(line, f"{value},{after}")
        if self._shortest and self._suspect[0] > self._shortest:
            self._refuse(*self._suspect[1:])

    def _refuse(self, line: int, text: str) -> None:
        raise self._sheet.error(
            line,
            f"{quoted(text)} may be one number, which would give the row more cells than its "
            "header explains",
            "Put a number with a comma in double quotes. If these are two cells, write the value "
            "with a decimal point.",
        )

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
        self._workload = sheet.header.index("workload")
        # For each workload, since only some may have the setting in that column.
        self._suspects: dict[str, tuple[int, int, str]] = {}  # the longest: cells, line and text
        self._shortest: dict[str, int] = {}  # of the rows that have no number there

    def check(self, line: int, cells: Sequence[str]) -> None:
        if not self._is_possible:
            return
        value, after = cells[self._at], cells[self._at + 1] if len(cells) > self._at + 1 else ""
        workload = cells[self._workload]
        if not (rest := after[:1].isdigit() and _REST.fullmatch(after)):
            self._shortest[workload] = min(self._shortest.get(workload, len(cells)), len(cells))
        elif _START.fullmatch(value):
            if len(cells) > self._suspects.get(workload, (0,))[0]:
                self._suspects[workload] = len(cells), line, f"{value},{after}"
            is_long = len(cells) > len(self._sheet.header) and len(value) <= len(rest[1]) == 3
            if is_long or (self._holds_words and after != "0"):  # a problem of 0 is none
                self._refuse(line, f"{value},{after}")
        suspect = self._suspects.get(workload)
        if suspect and suspect[0] > self._shortest.get(workload, suspect[0]):
            self._refuse(*suspect[1:])

    def _refuse(self, line: int, text: str) -> None:
        raise self._sheet.error(
            line,
            f"{quoted(text)} may be one number, which would give the row more cells than its "
            "header explains",
            "Put a number with a comma in double quotes. If these are two cells, write the value "
            "with a decimal point.",
        )

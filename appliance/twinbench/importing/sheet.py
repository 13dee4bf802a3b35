"""The table in a CSV file as spreadsheets save it: any separator, and a title above the header."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from twinbench.errors import InputError
from twinbench.importing.inputs import MAX_LINE, Input
from twinbench.importing.measurements import refuse_over, tidy
from twinbench.importing.numbers import could_be_value
from twinbench.model.trial_csv import COLUMNS
from twinbench.plan.units import quoted

MAX_COLUMNS = 1000
FORMATS = (
    "`import` reads a CSV with the columns round, arm, workload, metric and value; the JSON of "
    "hyperfine, Google Benchmark or pyperf; Phoronix's composite.xml; and Go's benchmark text."
)

_REQUIRED = ("round", "workload", "metric", "value")  # a file's name can stand for the arm
_SEPARATORS = ",;\t|"
_LINES_ABOVE = 100
_LONGEST_HEADER = 100_000
_UNCLOSED = "Close the quote, or remove it. Write a quote inside a quoted cell twice."

NumberedCells = tuple[int, list[str]]  # with its line's number


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]  # in lower case
    missing: list[str]


class Sheet:
    def __init__(self, file: Input) -> None:
        self._file, self.name = file, file.name
        self._above, self.separator, self.header, missing = _find_header(file)
        if len(missing) > 2:
            raise InputError(f"{file.name} is in no format that can be imported.", FORMATS)
        if missing:
            raise self.lacks(missing)
        refuse_over(file.name, len(self.header), MAX_COLUMNS, "columns")
        for name in COLUMNS:
            if self.header.count(name) > 1:
                raise self.error(self._above, f"there are two columns '{name}'", "Remove one.")
        self._naming = [at for at, name in enumerate(self.header) if name in COLUMNS[:4]]
        self._value = self.header.index("value")
        self._needed = max(*self._naming, self._value) + 1
        self.commented: list[int] = []  # the lines of rows that were passed over as remarks

    def error(self, line: int, problem: str, hint: str | None) -> InputError:
        return InputError(f"{self.name}: line {line}: {problem}.", hint)

    def lacks(self, columns: Sequence[str]) -> InputError:
        hint = f"A trial CSV has a header with the columns {', '.join(COLUMNS[:5])}."
        return self.error(self._above, f"the header lacks {', '.join(columns)}", hint)

    def rows(self) -> Iterator[NumberedCells]:
        """Blank rows, remarks and repeated headers are passed over."""
        # A # is part of a name, as in round #1, only if every row begins with one.
        has_remarks = any(not cells[0].startswith("#") for _, cells in self._records())
        is_named = self.header[0] in ("arm", "workload", "metric")
        count, plain, doubtful = 0, set(), dict[str, int]()
        for line, cells in self._records():
            if cells[0].startswith("#") and (has_remarks or re.match(r"#\s*#", cells[0])):
                if self._is_row(cells):
                    self.commented.append(line)
                    if is_named and len(doubtful) < MAX_COLUMNS:
                        doubtful.setdefault(cells[0].lstrip("# ").casefold(), line)
                continue
            if not self._needed <= len(cells) <= len(self.header):
                self._check_length(line, cells)
            if is_named:
                plain.add(cells[0].lstrip("# ").casefold())
            count += 1
            yield line, cells
        unlike = [line for name, line in doubtful.items() if name not in plain]
        if unlike or len(self.commented) > count:
            raise self.error(
                (unlike or self.commented)[0],
                f"the # could begin a remark, or the name of the {self.header[0] or 'row'}",
                "Delete the rows that do not count, and take the # off those that do.",
            )

    def _records(self) -> Iterator[NumberedCells]:
        held: list[str] = []  # the lines of the record being read
        start, is_over = 0, False

        def feed() -> Iterator[str]:
            nonlocal start, is_over
            size = 0
            for number, line in islice(enumerate(self._file.lines(), 1), self._above, None):
                if not held:
                    if "#" in line[:8] and self._is_prose(line):  # its quotes need not pair
                        continue
                    start, size = number, 0
                elif (size := size + len(line)) > MAX_LINE or self._is_swallowed(line):
                    raise self.error(start, "a quote is not closed", _UNCLOSED)
                held.append(line)
                yield line
            is_over = True

        try:
            for cells in csv.reader(feed(), delimiter=self.separator, skipinitialspace=True):
                if is_over:
                    raise self.error(start, "a quote is not closed", _UNCLOSED)
                held.clear()
                cells = list(map(str.strip, cells))
                if any(cells) and not self._is_header(cells):
                    yield start, cells
        except csv.Error:
            problem = f"a cell has over {csv.field_size_limit():,} characters"
            raise self.error(start, problem, "Shorten it, or close its quote.") from None

    def _split(self, line: str) -> list[str]:
        return [cell.strip() for cell in _split(line, self.separator)]

    def _is_row(self, cells: list[str]) -> bool:
        if len(cells) < self._needed or not all(cells[at] for at in self._naming):
            return False
        return could_be_value(cells[self._value].lstrip("# "))

    def _is_swallowed(self, line: str) -> bool:
        """Whether what a quoted cell takes from a further line is a row."""
        closed = re.match(rf'([^"]*+)"\s*?([{self.separator}]|$)', line)
        return self._is_row(self._split(closed[1] if closed else line))

    def _is_prose(self, line: str) -> bool:
        first, *others = cells = self._split(line)
        is_broken_row = re.fullmatch(r"#[0-9]+", first) and any(others)
        return first.startswith("#") and not is_broken_row and not self._is_row(cells)

    def _is_header(self, cells: list[str]) -> bool:
        at = self._value
        return at < len(cells) and "value" in cells[at].lower() and _columns(cells) == self.header

    def _check_length(self, line: int, cells: list[str]) -> None:
        surplus = next(filter(None, cells[len(self.header) :]), "#")
        if not surplus.startswith("#"):
            raise self.error(
                line,
                f"it has {len(cells)} cells, and the header has {len(self.header)}",
                f"Put a cell that holds '{self.separator}' in double quotes.",
            )
        if len(cells) < self._needed:
            raise self.error(
                line,
                f"{quoted(self.separator.join(cells))} has too few cells",
                "Complete the row or remove it, and look for a quote that is not closed.",
            )


def has_header(file: Input) -> bool:
    return not _find_header(file).missing


def _find_header(file: Input) -> Header:
    """Or else the line that comes nearest to one."""
    nearest = Header(0, ",", [], list(_REQUIRED))
    for number, line in enumerate(islice(file.lines(), _LINES_ABOVE), 1):
        for separator in _SEPARATORS:
            names = _columns(_split(line, separator))
            missing = [name for name in _REQUIRED if name not in names]
            if len(missing) < len(nearest.missing):
                nearest = Header(number, separator, names, missing)
            if not missing:
                return nearest
    return nearest


def _split(line: str, separator: str) -> list[str]:
    start = [line[:_LONGEST_HEADER]]
    return next(csv.reader(start, delimiter=separator, skipinitialspace=True), [])


def _columns(cells: Sequence[str]) -> list[str]:
    names = [column_name(cell) if cell else "" for cell in cells]
    names = ["unit" if name == "units" and "unit" not in names else name for name in names]
    while names and not names[-1]:
        names.pop()
    return names


def column_name(cell: str) -> str:
    return re.sub(r"^[\W_]+", "", tidy(cell)).rstrip(' "').casefold()

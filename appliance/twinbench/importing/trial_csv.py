"""The trial CSV, as `report --format csv` writes it and as people do, in one file or several."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from twinbench.errors import InputError
from twinbench.importing.csv_rows import read_latencies, read_link, read_row, read_terms
from twinbench.importing.file_arms import find_boots, refuse_own_arms
from twinbench.importing.inputs import Input
from twinbench.importing.measurements import (
    MAX_ROWS,
    Census,
    Measurement,
    Place,
    Source,
    list_some,
    refuse_over,
)
from twinbench.importing.numbers import Numbers
from twinbench.importing.sheet import Sheet, column_name
from twinbench.importing.spellings import unify_spellings
from twinbench.importing.split_numbers import SplitNumbers
from twinbench.importing.unread import Column, apply_columns, refuse_unread_failures
from twinbench.model.trial_csv import COLUMNS, LINK_COLUMNS, Terms
from twinbench.plan.units import quoted
from twinbench.text import suggest


@dataclass(frozen=True)
class Layout:
    """What the operator says of the files."""

    by_file: bool = False
    decimal_mark: str | None = None
    params: tuple[str, ...] = ()  # columns
    ignored: tuple[str, ...] = ()


class _Reader:
    def __init__(self, sheets: Sequence[Sheet], layout: Layout) -> None:
        # In a file that is no export, a column link_rate may well be what was varied.
        self._is_export = any("dom0_load" in sheet.header for sheet in sheets)
        known = set(COLUMNS) - set(() if self._is_export else (*LINK_COLUMNS, "latencies"))
        others = dict.fromkeys(x for sheet in sheets for x in sheet.header if x and x not in known)
        params, self._ignored = (set(map(column_name, x)) for x in (layout.params, layout.ignored))
        for name in sorted((params | self._ignored) - others.keys()):
            problem = f"{quoted(name)} is not among the CSV's further columns."
            raise InputError(problem, suggest(name, others))
        for name in sorted(params & self._ignored):
            raise InputError(f"--param and --ignore both name {quoted(name)}.", "Choose one.")
        self.columns = {x: Column(x, x in params) for x in others if x not in self._ignored}
        # Files with one separator are taken to come from one locale.
        self.numbers = {x.separator: Numbers(x.separator, layout.decimal_mark) for x in sheets}
        self.terms: dict[Place, Terms] = {}
        self.runs: dict[str, None] = {}
        self._census, self._count = Census(), 0

    def read(self, sheet: Sheet) -> list[Measurement]:
        numbers, split_numbers = self.numbers[sheet.separator], SplitNumbers(sheet, self._ignored)
        unread = [column for name, column in self.columns.items() if name in sheet.header]
        rows = []
        for line, cells in sheet.rows():
            split_numbers.check(line, cells)
            named = dict(zip(sheet.header, cells, strict=False))
            try:
                row = read_row(sheet.name, line, named)
                numbers.read(row, named["value"])
                if self._is_export and any(link := [named.get(x, "") for x in LINK_COLUMNS]):
                    row.link = read_link(*link)
                if self._is_export and (cell := named.get("latencies")):
                    row.latencies = read_latencies(cell)
                if cell := named.get("twinbench"):
                    self.terms[row.place] = terms = read_terms(cell)
                    self.runs[terms.run] = None
            except InputError as error:
                raise sheet.error(line, error.message, error.hint) from None
            self._census.count(row)
            for column in unread:
                if column.may_divide:
                    column.add(self._count, named.get(column.name, ""))
            self._count += 1
            rows.append(row)
        if not rows:
            hint = "Add a row for each, below the header."
            raise InputError(f"{sheet.name} holds no trials.", hint)
        return rows


def read_trial_csvs(files: Sequence[Input], layout: Layout) -> Source:
    name = list_some(file.name for file in files)
    sheets = [Sheet(file) for file in files]
    refuse_over(name, sum(file.line_count - 1 for file in files), MAX_ROWS, "rows")
    unnamed = [sheet for sheet in sheets if "arm" not in sheet.header]
    by_file = layout.by_file or 1 < len(unnamed) == len(sheets)
    if unnamed and not by_file:
        raise unnamed[0].lacks(["arm"])

    reader = _Reader(sheets, layout)
    parts = [reader.read(sheet) for sheet in sheets]
    if len(reader.runs) > 1:
        raise InputError(
            f"{name} holds the runs {list_some(map(quoted, reader.runs))}, "
            "and runs are never pooled.",
            "Export and import each by itself, then give them to `twinbench report` together.",
        )
    for numbers in reader.numbers.values():
        numbers.finish()
    warnings = [
        f"{x.name}: rows that begin with # were left out: line {list_some(map(str, x.commented))}."
        for x in sheets
        if x.commented
    ]
    if by_file:
        _name_for_files(files, parts, warnings)
    rows = list(chain.from_iterable(parts)) if parts[1:] else parts[0]
    if not reader.terms:  # twinbench spells each name in one way
        warnings += unify_spellings(rows)
    if not {"valid", "problem"} & {name for sheet in sheets for name in sheet.header}:
        refuse_unread_failures(name, reader.columns.values())
    before = [row.place for row in rows] if reader.terms and reader.columns else []
    warnings += apply_columns(rows, reader.columns.values())
    moved = zip(before, rows, strict=False)
    terms = {row.place: reader.terms[old] for old, row in moved if old in reader.terms}
    if parts[1:]:
        _refuse_shared_boots(rows)
    return Source(name, rows, warnings, terms or reader.terms)


def _name_for_files(
    files: Sequence[Input], parts: Sequence[list[Measurement]], warnings: list[str]
) -> None:
    for file, rows in zip(files, parts, strict=True):
        refuse_own_arms(file.name, (row.arm.casefold() for row in rows))
    held = [{row.place.workload.casefold() for row in rows} for rows in parts]
    several = any(len({row.round for row in rows}) > 1 for rows in parts)
    boots = find_boots([file.path for file in files], held, warnings, several)
    owners: dict[tuple[str, int | str], int] = {}
    starts_again = any(
        owners.setdefault((boot.arm, label), boot.number) != boot.number
        for boot, rows in zip(boots, parts, strict=True)
        for label in {row.round for row in rows}
    )
    if starts_again:
        warnings.append("Each file's rounds were taken for boots of their own.")
    census = Census()
    for boot, rows in zip(boots, parts, strict=True):
        labels = {label: f"{boot.number}: {label}" for label in {row.round for row in rows}}
        for row in rows:
            row.arm, row.round = boot.arm, labels[row.round] if starts_again else row.round
            census.count(row)


def _refuse_shared_boots(rows: Sequence[Measurement]) -> None:
    """Round 1 of two files may be one boot or two, of one arm or two."""
    files: dict[tuple[str, Place, str], dict[int | str, str]] = defaultdict(dict)
    for row in rows:
        first = files[row.arm, row.place, row.quantity.name].setdefault(row.round, row.page.file)
        if first != row.page.file:
            raise InputError(
                f"{row.origin}: round {quoted(row.round)} of arm {quoted(row.arm)} "
                f"is in {first} too.",
                "If each file is an arm, give --by-file. If these are further boots, give them "
                "rounds of their own; if they are the same boot, put them in one file.",
            )

"""The trial CSV, as `report --format csv` writes it and as people do."""

import contextlib
import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

from pydantic import ValidationError

from twinbench.errors import InputError
from twinbench.importing.measurements import (
    MAX_ROWS,
    Measurement,
    Place,
    Source,
    list_some,
    read_name,
    refuse_over,
    tidy,
)
from twinbench.importing.numbers import read_numbers
from twinbench.importing.sheet import Sheet
from twinbench.plan.units import quoted
from twinbench.report.as_csv import COLUMNS
from twinbench.report.csv_cells import Terms, read_params, unescape
from twinbench.workloads.definition import MAX_UNIT
from twinbench.workloads.directions import Better

T = TypeVar("T")

_REQUIRED = COLUMNS[:5]
_DIRECTIONS: dict[str, Better] = {"lower": "lower", "higher": "higher"}
# Spreadsheets save true and false in their own language.
_YES = ("true", "yes", "y", "t", "1", "1.0", "wahr", "vrai", "verdadero", "vero", "waar")
_NO = ("false", "no", "n", "f", "0", "0.0", "falsch", "faux", "falso", "onwaar")
_SWITCHES = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)


def read_trial_csv(text: str, source: str, decimal_mark: str | None) -> Source:
    lines_below_header = max(text.count("\n"), text.count("\r")) - 1
    refuse_over(source, lines_below_header, MAX_ROWS, "rows")
    sheet = Sheet(text, source, _REQUIRED, COLUMNS)
    found: list[tuple[Measurement, str]] = []
    first_lines: dict[str, int] = {}
    terms: dict[Place, Terms] = {}
    runs: dict[str, None] = {}
    for line, row in sheet.rows():
        try:
            measurement = _read_row(line, row)
            if cell := row.get("twinbench"):
                terms[measurement.place] = own = _read_terms(cell)
                runs[own.run] = None
        except InputError as error:
            raise sheet.error(line, error.message, error.hint) from None
        found.append((measurement, row["value"]))
        first_lines.setdefault(row["value"], line)
    if len(runs) > 1:
        raise InputError(
            f"{source} holds the runs {list_some(map(quoted, runs))}, and runs are never pooled.",
            "Export and import each by itself, then give them to `twinbench report` together.",
        )
    numbers = read_numbers(sheet, first_lines, decimal_mark)
    warnings = list(_doubt_spellings([each for each, _ in found]))
    if sheet.unknown:
        warnings.append(
            f"Columns that were not read: {list_some(map(quoted, sheet.unknown))}. "
            "Rows that differ only there count as trials of one point."
        )
    measurements = [each._replace(value=numbers.get(text)) for each, text in found]
    return Source(source, measurements, warnings, terms)


def _doubt_spellings(rows: Sequence[Measurement]) -> Iterator[str]:
    for what, names in {
        "arms": {row.arm for row in rows},
        "workloads": {row.place.workload for row in rows},
        "metrics": {row.metric for row in rows},
    }.items():
        ordered = sorted(names, key=lambda name: (name.casefold(), name))
        if alike := [f"{a} and {b}" for a, b in pairwise(ordered) if a.casefold() == b.casefold()]:
            yield f"These {what} differ only in letter case, and stay apart: {list_some(alike)}."


def _read_row(line: int, row: Mapping[str, str]) -> Measurement:
    """All but its value, which only the whole column can tell how to read."""
    unit, problem = row.get("unit"), None
    if _choose(row, "valid", _SWITCHES) is False:
        problem = tidy(unescape(row.get("problem", ""))) or "the file marks it as invalid"
    return Measurement(
        line=line,
        round=_read_round(row["round"]),
        arm=read_name(unescape(row["arm"]), "arm"),
        place=_read_place(row["workload"], row.get("params", "")),
        metric=read_name(unescape(row["metric"]), "metric"),
        value=None,
        unit=read_name(unescape(unit), "unit", MAX_UNIT) if unit else None,
        better=_choose(row, "better", _DIRECTIONS),
        primary=_choose(row, "primary", _SWITCHES),
        problem=problem,
        limited=bool(_choose(row, "limited", _SWITCHES)),
        host_wait=_read_share(row.get("host_wait") or "0"),
    )


def _read_share(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= (share := float(text.replace(",", "."))) <= 1:
            return share
    raise InputError(
        f"host_wait cannot be {quoted(text)}", "Write a share from 0 to 1, or nothing."
    )


@functools.lru_cache(maxsize=4096)
def _read_round(text: str) -> int | str:
    """01 and 1.0 are round 1."""
    whole = re.fullmatch(r"([0-9]{1,18})(?:[.,]00?)?", text)
    return int(whole[1]) if whole else read_name(text, "round")


@functools.lru_cache(maxsize=4096)
def _read_place(workload: str, params: str) -> Place:
    try:
        return Place.of(read_name(unescape(workload), "workload"), read_params(unescape(params)))
    except (ValueError, RecursionError):
        hint = "Write name=value for each, such as: size=1k threads=4."
        raise InputError(f"the params {quoted(params)} cannot be read", hint) from None


def _read_terms(cell: str) -> Terms:
    try:
        return Terms.model_validate_json(tidy(unescape(cell)))  # as the arms' names are
    except ValidationError:
        hint = "Export the run again; or remove that column, and give --control and --margin."
        raise InputError("the cell under 'twinbench' is damaged", hint) from None


def _choose(row: Mapping[str, str], column: str, choices: Mapping[str, T]) -> T | None:
    if not (cell := row.get(column)):
        return None
    if cell.casefold() not in choices:
        words = "true or false" if choices is _SWITCHES else " or ".join(choices)
        raise InputError(f"{column} cannot be {quoted(cell)}", f"Write {words}.")
    return choices[cell.casefold()]

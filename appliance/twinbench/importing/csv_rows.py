"""What the cells of one row of the trial CSV mean."""

import functools
import re
from collections.abc import Mapping
from typing import TypeVar

from pydantic import ValidationError

from twinbench.errors import InputError
from twinbench.importing.measurements import FilePage, Measurement, Place, Quantity, read_name, tidy
from twinbench.importing.numbers import ABSENT
from twinbench.model.trial_csv import Terms, read_params, unescape
from twinbench.plan.units import quoted
from twinbench.stats.delta import MAX_VALUE, NAMED_LIMITS, Limit
from twinbench.stats.histogram import Histogram
from twinbench.workloads.definition import MAX_UNIT
from twinbench.workloads.directions import Better
from twinbench.workloads.latencies import read_histogram
from twinbench.workloads.parsers.parsed import Unreadable

T = TypeVar("T")

_DIRECTIONS: dict[str, Better] = {"lower": "lower", "higher": "higher"}
# Spreadsheets save true and false in their own language.
_YES = ("true", "yes", "y", "t", "1", "1.0", "wahr", "vrai", "verdadero", "vero", "waar")
_NO = ("false", "no", "n", "f", "0", "0.0", "falsch", "faux", "falso", "onwaar")
_SWITCHES = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_SHARE = re.compile(r"\+?([0-9]++[.,]?[0-9]*+|[.,][0-9]++)([eE][-+]?[0-9]++)?")
_NO_PROBLEM = {*ABSENT, *_NO, "ok"}  # as people, and R, fill a cell that has nothing to say

# Rows share what they repeat, which saves both time and memory.
_shared = functools.lru_cache(maxsize=1 << 16)
_page = _shared(FilePage)
_PAGE = 256  # lines. Python shares the numbers up to this


def read_row(file: str, line: int, cells: Mapping[str, str]) -> Measurement:
    """All but its value, which only the whole column can tell how to read."""
    cell = cells.get
    return Measurement(
        _page(file, line - line % _PAGE),
        line % _PAGE,
        _read_round(cells["round"]),
        _read_arm(cell("arm", "unnamed")),
        _read_place(cells["workload"], cell("params", "")),
        _read_quantity(cells["metric"], cell("unit"), cell("better"), cell("primary")),
        None,
        _read_problem(cell("valid"), cell("problem", "")),
        _read_limit(cell("limited"), cell("limited_by")),
        _read_share("host_wait", share) if (share := cell("host_wait")) else 0.0,
    )


@_shared
def _read_arm(text: str) -> str:
    return read_name(unescape(text), "arm")


@_shared
def _read_quantity(
    name: str, unit: str | None, better: str | None, primary: str | None
) -> Quantity:
    return Quantity(
        read_name(unescape(name), "metric"),
        read_name(unescape(unit), "unit", MAX_UNIT) if unit else None,
        _choose("better", better, _DIRECTIONS),
        _choose("primary", primary, _SWITCHES),
    )


@_shared
def _read_problem(valid: str | None, problem: str) -> str | None:
    problem, is_valid = tidy(unescape(problem)), _choose("valid", valid, _SWITCHES)
    if is_valid is None:
        is_valid = problem.casefold() in _NO_PROBLEM
    return None if is_valid else problem or "the file marks it as invalid"


@_shared
def _read_limit(limited: str | None, cause: str | None) -> int:
    if not _choose("limited", limited, _SWITCHES):
        return Limit.NONE
    causes = {name: limit for limit, name in NAMED_LIMITS.items()}
    return _choose("limited_by", cause, causes) or Limit.OTHER


@_shared
def read_link(load: str, rate: str) -> tuple[float | None, float | None]:
    if rate and not (_SHARE.fullmatch(rate) and float(rate.replace(",", ".")) <= MAX_VALUE):
        raise InputError(f"link_rate cannot be {quoted(rate)}", "Write Mbit/s, or nothing.")
    share = _read_share("link_load", load) if load else None
    return share, float(rate.replace(",", ".")) if rate else None


def read_latencies(cell: str) -> Histogram | None:
    try:
        return read_histogram(cell.replace("|", "\n"))
    except Unreadable as error:
        raise InputError(str(error), "Export the run again, or empty that cell.") from None


def _read_share(column: str, text: str) -> float:
    if _SHARE.fullmatch(text) and (share := float(text.replace(",", "."))) <= 1:
        return share
    raise InputError(f"{column} cannot be {quoted(text)}", "Write a share from 0 to 1, or nothing.")


@_shared
def _read_round(text: str) -> int | str:
    """01 and 1.0 are round 1."""
    whole = re.fullmatch(r"([0-9]{1,18})(?:[.,]00?)?", text)
    return int(whole[1]) if whole else read_name(text, "round").casefold()


@_shared
def _read_place(workload: str, params: str) -> Place:
    try:
        return Place.of(read_name(unescape(workload), "workload"), read_params(unescape(params)))
    except (ValueError, RecursionError):
        hint = "Write name=value for each, such as: size=1k threads=4."
        raise InputError(f"the params {quoted(params)} cannot be read", hint) from None


def read_terms(cell: str) -> Terms:
    try:
        return Terms.model_validate_json(tidy(unescape(cell)))  # as the arms' names are
    except ValidationError:
        hint = "Export the run again; or remove that column, and give --control and --margin."
        raise InputError("the cell under 'twinbench' is damaged", hint) from None


def _choose(column: str, cell: str | None, choices: Mapping[str, T]) -> T | None:
    if not cell:
        return None
    if cell.casefold() not in choices:
        words = "true or false" if choices is _SWITCHES else " or ".join(choices)
        raise InputError(f"{column} cannot be {quoted(cell)}", f"Write {words}.")
    return choices[cell.casefold()]

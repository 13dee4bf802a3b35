"""A column of numbers, whichever mark it has for decimals."""

import re
from array import array

from twinbench.errors import InputError
from twinbench.importing.measurements import Measurement
from twinbench.plan.units import quoted
from twinbench.stats.delta import MAX_VALUE

MARKS = {"point": ".", "comma": ","}

ABSENT = {"", "-", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "inf", "-inf", "infinity"}
_LONGEST = 400  # the patterns take quadratic time on what is nearly a number
_SPACES = " '\u00a0\u2009\u202f\u2019"
_BETWEEN_THOUSANDS = {".": f",{_SPACES}", ",": f".{_SPACES}"}
_PATTERNS = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?[0-9])(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{between}][0-9]{{2}})*"
        rf"(?:[{between}][0-9]{{3}})+)(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]+)?"
    )
    for mark, between in _BETWEEN_THOUSANDS.items()
}
_PLAIN = {mark: str.maketrans(mark, ".", between) for mark, between in _BETWEEN_THOUSANDS.items()}
_SAY_WHICH = "Say which mark is the decimal one, with --decimal point or --decimal comma."


class Numbers:
    """The first number that reads only one way settles the mark for all."""

    def __init__(self, separator: str, mark: str | None) -> None:
        self._separator, self._mark = separator, mark
        self._usual = "," if separator == ";" else "."
        self._always_marked, self._has_commas = True, False
        # Until then, rows that read two ways hold the reading with a point, and this the other.
        self._doubtful: list[Measurement] = []
        self._with_comma = array("d")
        self._first_doubt = ""

    def read(self, row: Measurement, text: str) -> None:
        """Gives the row its value, which may still change until `finish`."""
        if text.casefold() in ABSENT:
            return
        row.value = _read(text, self._mark or ".")
        if self._mark is None:
            self._weigh(row, text)
        if row.value is None:
            raise _no_number(text, self._mark)
        if abs(row.value) > MAX_VALUE:
            raise InputError(f"{quoted(text)} is too large", "Use a larger unit.")

    def finish(self) -> None:
        if not self._doubtful:
            return
        # With the mark in every number, the other reading would change no ratio.
        if not self._always_marked and (self._separator != "," or self._has_commas):
            raise InputError(
                f"{self._doubtful[0].origin}: the mark in {quoted(self._first_doubt)} could stand "
                "before decimals or between thousands.",
                _SAY_WHICH,
            )
        self._settle(self._usual)

    def _weigh(self, row: Measurement, text: str) -> None:
        with_comma = _read(text, ",")
        self._always_marked &= self._usual in text
        self._has_commas |= "," in text
        if row.value is None and with_comma is not None:
            row.value = with_comma
            self._settle(",")
        elif row.value is not None and with_comma is None:
            self._settle(".")
        elif with_comma is not None and with_comma != row.value:
            self._first_doubt = self._first_doubt or text
            self._doubtful.append(row)
            self._with_comma.append(with_comma)

    def _settle(self, mark: str) -> None:
        if mark == ",":
            for row, value in zip(self._doubtful, self._with_comma, strict=True):
                row.value = value
        self._mark, self._doubtful, self._with_comma = mark, [], array("d")


def could_be_value(text: str) -> bool:
    return text.casefold() in ABSENT or any(_read(text, mark) is not None for mark in _PATTERNS)


def _read(text: str, mark: str) -> float | None:
    if len(text) < _LONGEST and text.isascii() and text.replace(mark, "", 1).isdigit():
        return float(text.replace(mark, "."))  # most are, and the patterns are slow
    text = text.replace("\N{MINUS SIGN}", "-")
    if len(text) > _LONGEST or not _PATTERNS[mark].fullmatch(text):
        return None
    return float(text.translate(_PLAIN[mark]))


def _no_number(text: str, mark: str | None) -> InputError:
    if could_be_value(text):
        problem = f"{quoted(text)} is no number where '{mark}' marks the decimals"
        return InputError(problem, "Use one decimal mark throughout.")
    hint = "Write a number alone, with its unit in the column 'unit'; or nothing, if it failed."
    return InputError(f"the value {quoted(text)} is not a number", hint)

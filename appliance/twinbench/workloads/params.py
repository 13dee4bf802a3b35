"""A workload's parameters, and the form in which their values reach its commands."""

import contextlib
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Literal, Self, get_args

from pydantic import PlainValidator, model_validator

from twinbench.plan.document import PaddedDecimal
from twinbench.plan.model import Scalar
from twinbench.plan.schema import Mistake, Text, TomlTable, choose, one_of, with_unit
from twinbench.plan.units import parse_duration, parse_percent, parse_size, quoted
from twinbench.text import printable

Kind = Literal["int", "number", "size", "duration", "rate", "choice", "bool", "text", "footprint"]

MAX_TEXT = 4096
_SWITCHES = {"true": 1, "false": 0, "yes": 1, "no": 0, "on": 1, "off": 0, "1": 1, "0": 0}


def as_scalar(value: object) -> Scalar:
    if not isinstance(value, Scalar):
        raise Mistake(
            f"expected a single value, found {quoted(value)}",
            "Write a number, true, false or text in quotes.",
        )
    if isinstance(value, float) and not math.isfinite(value):  # a run's file could not hold it
        raise Mistake(f"expected a number, found {quoted(value)}", "If it is text, quote it.")
    return value


def as_written(value: Scalar) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value).strip()


def spell_params(params: Mapping[str, Scalar]) -> list[str]:
    return [f"{name}={as_written(value)}" for name, value in params.items()]


def label_point(workload: str, params: Mapping[str, Scalar]) -> str:
    return " ".join((workload, *spell_params(params)))


def as_plain(number: float) -> str:
    """Shells read no exponents."""
    return format(Decimal(str(number)), "f").removesuffix(".0")


Value = Annotated[Scalar, PlainValidator(as_scalar)]


class Param(TomlTable):
    """`default`, `min` and `max` are kept as written, units included."""

    kind: Annotated[Kind, one_of(get_args(Kind), "kind")]
    default: Value
    help: Text = ""
    choices: tuple[Value, ...] = ()
    min: Value | None = None
    max: Value | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.kind == "choice") != bool(self.choices):
            hint = 'Give both kind = "choice" and choices, or neither.'
            raise Mistake("choices do not match the kind", hint, "choices")
        for key in ("min", "max", "default"):
            value = getattr(self, key)
            try:
                if key == "default":
                    self.normalise(value)
                elif value is not None:
                    self._magnitude(value)
            except Mistake as mistake:
                raise Mistake(str(mistake), mistake.hint, key) from None
        return self

    def normalise(self, written: object) -> str:
        """The value as a command sees it: bytes, seconds, 1 or 0. Raises Mistake."""
        value = as_scalar(written)
        if self.kind == "bool":
            return str(_SWITCHES[choose(value, _SWITCHES)])
        if self.kind == "choice":
            return _text(choose(value, self.choices))
        if self.kind == "text" and isinstance(value, PaddedDecimal):
            raise Mistake("a bare number loses digits: 1.10 reads as 1.1", "Put it in quotes.")
        if self.kind in ("text", "footprint"):
            return _text(value)
        if self.kind == "rate" and str(value).strip().endswith("%"):
            return _share_of_saturation(value)
        number = self._magnitude(value)
        if self.kind == "rate" and number < 0:
            raise Mistake(f"a rate cannot be negative, as {quoted(value)} is", "0 means no limit.")
        if self.min is not None and number < self._magnitude(self.min):
            raise Mistake(f"{quoted(value)} is too small", f"The least is {self.min}.")
        if self.max is not None and number > self._magnitude(self.max):
            raise Mistake(f"{quoted(value)} is too large", f"The most is {self.max}.")
        return as_plain(number)

    def _magnitude(self, value: Scalar) -> int | float:
        if self.kind == "size":
            return with_unit(parse_size, value)
        if self.kind == "duration":
            return with_unit(parse_duration, value)
        if self.kind not in ("int", "number", "rate"):
            raise Mistake(f"a {self.kind} parameter has no range", "Remove it.")
        with contextlib.suppress(ValueError):
            return int(str(value))
        with contextlib.suppress(ValueError):
            number = float(str(value))
            if number.is_integer() or (self.kind == "number" and math.isfinite(number)):
                return number
        expected = "a whole number" if self.kind == "int" else "a number"
        raise Mistake(
            f"expected {expected}, found {quoted(value)}", "Write it without a unit or separators."
        )


def _share_of_saturation(value: Scalar) -> str:
    """It keeps its sign, since only the runner's pilot can turn it into a number."""
    share = with_unit(parse_percent, value)
    if not 0 < share <= 10:
        raise Mistake(f"{quoted(value)} is out of range", "Give over 0% and at most 1000%.")
    return f"{share * 100:g}%"


def _text(value: Scalar) -> str:
    text = value if isinstance(value, str) else as_written(value)
    if len(text) > MAX_TEXT or "\n" in text or text != printable(text):
        raise Mistake(
            f"a value is one line of at most {MAX_TEXT} printable characters",
            "Put longer text in one of the workload's files.",
        )
    return text

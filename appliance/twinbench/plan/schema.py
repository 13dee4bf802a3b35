"""TOML tables checked by pydantic, with each mistake reported as its file, key and next step."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from twinbench.errors import InputError, PlanError
from twinbench.plan.model import Frozen
from twinbench.plan.units import parse_duration, parse_percent, parse_size, quoted
from twinbench.text import printable, suggest

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")

_EXPECTED = {
    "bool": ("true or false", "Write true or false, without quotes."),
    "dict": ("a table", "Write it as a [table] or as { key = value }."),
    "model": ("a table", "Write it as a [table] or as { key = value }."),
    "tuple": ("a list", "Write it as [a, b], or as [[tables]] in double brackets."),
    "string": ("text", "Put the value in quotes."),
    "int": ("a whole number", "Write a number such as 4."),
    "float": ("a number", "Write a number such as 0.5."),
    "finite": ("a finite number", "Write a number such as 0.5."),
}


class Mistake(ValueError):
    """Raised by a validator. `key` leads from the validated value to the part at fault."""

    def __init__(self, problem: str, hint: str | None = None, key: str = "") -> None:
        super().__init__(problem)
        self.hint = hint
        self.key = key

    def at(self, source: str, key: str) -> PlanError:
        """This mistake, in the value that stands at `key` in the file `source`."""
        return PlanError(source, join_key(key, self.key), str(self), self.hint)


class TomlTable(Frozen):
    """A table that answers an unknown key with the known ones."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            for key in data:
                if key not in cls.model_fields:
                    raise Mistake("unknown key", suggest(key, cls.model_fields), key)
        return data


def validate(model: type[M], data: Mapping[str, object], source: str, key: str = "") -> M:
    """Check `data`, which stands at `key` in the file `source`."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise _explain(first).at(source, join_key(key, *first["loc"])) from None


def join_key(*parts: str | int) -> str:
    """A key as messages show it. Lists count from 1: workloads[1].name is the first one's."""
    key = "".join(
        f"[{part + 1}]" if isinstance(part, int) else f".{part[:200]}"
        for part in parts
        if part not in ("", "[key]")
    )
    return printable(key.removeprefix(".")).replace("\n", " ")


def choose(value: object, choices: Iterable[T], noun: str = "value") -> T:
    """The choice that `value` spells, in any letter case if none matches exactly."""
    listed = list(choices)
    word = str(value).strip()
    matches = [choice for choice in listed if str(choice) == word] or [
        choice for choice in listed if _folded(str(choice)) == _folded(word)
    ]
    if len(matches) != 1:
        raise Mistake(f"unknown {noun} {quoted(value)}", suggest(word, map(str, listed)))
    return matches[0]


def one_of(choices: Iterable[str], noun: str = "value") -> BeforeValidator:
    return BeforeValidator(lambda value: choose(value, choices, noun))


def with_unit(parse: Callable[[object], T], value: object) -> T:
    """Call one of the unit parsers from a validator."""
    try:
        return parse(value)
    except InputError as error:
        raise Mistake(error.message, error.hint) from None


def _folded(word: str) -> str:
    """macOS may save an accent as a character of its own, and some keyboards type wide letters."""
    return unicodedata.normalize("NFKC", word).lower()


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):  # pydantic would read true as 1
        raise Mistake(f"expected a number, found {quoted(value)}", "Write a number such as 4.")
    return value


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _shell(command: str) -> str:
    if "\0" in command:
        raise Mistake("a command cannot hold a NUL character", "Remove it.")
    return command


def _explain(error: ErrorDetails) -> Mistake:
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, Mistake):
        return cause
    if error["type"] == "missing":
        return Mistake("this key is missing", f"Add '{error['loc'][-1]}' to the table.")
    if error["type"].endswith("too_short"):
        return Mistake("this is empty", "Fill it in, or remove the key.")
    kind = error["type"].partition("_")[0]
    if error["type"].endswith("too_long"):
        items = "characters" if kind == "string" else "items"
        return Mistake(f"this has more than {error['ctx']['max_length']} {items}", "Shorten it.")
    if kind in _EXPECTED:
        expected, hint = _EXPECTED[kind]
        # These may hold a password.
        if {"env", "secrets"} & set(error["loc"]) or "'env': " in repr(error["input"]):
            return Mistake(f"expected {expected}", hint)
        return Mistake(f"expected {expected}, found {quoted(error['input'])}", hint)
    rule = error["msg"].partition(" ")[2]
    return Mistake(f"{quoted(error['input'])} is out of range", f"It {rule}.")


OneOrMany = BeforeValidator(_as_list)
Count = Annotated[int, BeforeValidator(_not_a_switch)]
Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_not_a_switch)]
Size = Annotated[int, BeforeValidator(lambda value: with_unit(parse_size, value))]
Duration = Annotated[float, BeforeValidator(lambda value: with_unit(parse_duration, value))]
Percent = Annotated[float, BeforeValidator(lambda value: with_unit(parse_percent, value))]
Text = Annotated[str, Field(max_length=4000), AfterValidator(printable)]
Shell = Annotated[str, Field(min_length=1, max_length=65536), AfterValidator(_shell)]

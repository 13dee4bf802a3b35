"""An arm's keys and values as people type them, without TOML's quotes. The schema says how."""

import re
from collections.abc import Iterator
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from twinbench.errors import PlanError
from twinbench.plan.arms import ArmTable
from twinbench.plan.document import read_toml
from twinbench.plan.model import NOT_SETTINGS
from twinbench.plan.schema import Mistake, choose, validate

DEFAULT_KEY = "cmdline"

# A comma parts two only before a name in capitals, as values such as GODEBUG=a=1,b=2 hold commas.
_PAIR = re.compile(
    r"""([A-Za-z_]\w*)=(?:"([^"]*)"|'([^']*)'|(.*?))"""
    r"""(?:,?\s+(?=[A-Za-z_]\w*=)|,(?=[A-Z_][A-Z\d_]*=)|\Z)""",
    re.DOTALL,
)


def list_keys() -> list[str]:
    """Those that change what is measured."""
    return [key for key in ArmTable.model_fields if key not in NOT_SETTINGS]


def list_choices(key: str) -> list[str]:
    """The words among its values that the schema names."""
    kinds = _find_kinds(key)
    return [each for each in kinds if isinstance(each, str)] + ["true", "false"] * (bool in kinds)


def read_key(typed: str) -> str:
    """Raises Mistake."""
    key = typed.replace("-", "_")
    return key if key in ArmTable.model_fields else choose(key, list_keys(), "key of an arm")


def read_arm(key: str, typed: str) -> dict[str, object]:
    """An arm's table with that value, or without the key if it is empty. Raises Mistake."""
    if not (typed := typed.strip()):
        return {}
    table = {key: _read_value(_find_kinds(key), typed)}
    try:
        validate(ArmTable, table, "")
    except PlanError as error:
        hint = error.hint
        if dict in _find_kinds(key) and isinstance(table[key], str):
            hint = "Write NAME=VALUE, and several in one pair of quotes with spaces between them."
        raise Mistake(error.problem, hint, error.key.removeprefix(key).lstrip(".")) from None
    return table


def _read_value(kinds: list[object], typed: str) -> object:
    """Text stays text, so 6.10 keeps its zero, and a command its brackets."""
    is_table = any(x is dict or (isinstance(x, type) and issubclass(x, BaseModel)) for x in kinds)
    if (is_table or tuple in kinds) and typed[0] in "{[":
        try:
            return read_toml(f"value = {typed}", "")["value"]
        except PlanError:
            hint = 'Write it as in a plan, such as { name = "text", count = 3 } or ["a", "b"].'
            raise Mistake("this is not a table or a list in TOML", hint) from None
    if is_table and _PAIR.match(typed):
        pairs = [(name, "".join(value)) for name, *value in _PAIR.findall(typed)]
        if len(dict(pairs)) < len(pairs):
            raise Mistake("a name is given twice", "Keep one.")
        return dict(pairs)
    if tuple in kinds:
        return typed.replace(",", " ").split()
    if {int, bool} & set(kinds) and re.fullmatch("true|false|[0-9]{1,18}", typed):
        return int(typed) if typed.isdigit() else typed == "true"
    return typed


def _find_kinds(key: str) -> list[object]:
    """The types and the fixed words that its annotation is made of."""

    def walk(annotation: object) -> Iterator[object]:
        if get_origin(annotation) is Literal:
            yield from get_args(annotation)
        elif isinstance(kind := get_origin(annotation) or annotation, type):
            yield kind
        if get_origin(annotation) not in (Literal, dict):
            for part in get_args(annotation):
                yield from walk(part)

    return list(walk(ArmTable.model_fields[key].annotation))

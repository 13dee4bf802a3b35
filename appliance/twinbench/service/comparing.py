"""A plan that is made of one arm key's values: `twinbench compare`."""

import string
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from twinbench.errors import OptionError
from twinbench.model.requests import PlanFile
from twinbench.plan.arms import MAX_ARMS, is_name
from twinbench.plan.schema import Mistake, join_key
from twinbench.plan.typed import DEFAULT_KEY, read_arm, read_key
from twinbench.plan.units import quoted
from twinbench.service.chosen import Chosen, find_entries, list_origins
from twinbench.service.plan_paths import names_a_file
from twinbench.text import list_words, one_line

_PRIVATE = ("env", "setup", "machine")  # reports may hide these, and errors never repeat them
_LONGEST_TITLE = 200


def plan_for_values(key: str, values: Sequence[str], chosen: Chosen) -> PlanFile:
    """An arm for each value, of which the first is the control. An empty one is the default."""
    try:
        key = read_key(key)
    except Mistake as mistake:
        raise OptionError("--vary", str(mistake), mistake.hint) from None
    if not 2 <= len(values) <= MAX_ARMS:
        problem = f"a comparison takes from 2 to {MAX_ARMS} values, and this has {len(values)}"
        hint = 'Give the control\'s first, and all before -w. "" stands for the default.'
        raise OptionError(f"--vary {key}", problem, hint)
    values = [value.strip() for value in values]
    options = list_options(key, values)
    tables = [_read_arm(key, *each) for each in zip(values, options, strict=True)]
    names = _name_arms(key, values, tables)
    if not (entries := list(find_entries(chosen))):
        hint = "Name workloads with -w, such as -w syscall, or give a command with -c."
        raise OptionError("-w", "there is nothing to measure", hint)
    document = {
        "title": _make_title(key, values, names),
        "arms": dict(zip(names, tables, strict=True)),
        "workloads": [entry for _, entry in entries],
    }
    origins = list_origins(option for option, _ in entries)
    for name, option in zip(names, options, strict=True):
        origins |= dict.fromkeys((join_key("arms", name), join_key("arms", name, key)), option)
    return replace(PlanFile.made("compare", document), origins=origins)


def list_options(key: str, values: Sequence[str]) -> list[str]:
    """What an error calls each value."""
    if key in _PRIVATE:
        return [f"--vary {key}, value {number}" for number in range(1, len(values) + 1)]
    return [f"--vary {key} {quoted(value.strip())}" for value in values]


def _read_arm(key: str, value: str, option: str) -> dict[str, Any]:
    try:
        return read_arm(key, value)
    except Mistake as mistake:
        problem = ": ".join(filter(None, (mistake.key, str(mistake))))
        raise OptionError(option, problem, mistake.hint) from None


def _name_arms(key: str, values: Sequence[str], tables: Sequence[dict[str, Any]]) -> list[str]:
    """By their values if each makes a name of its own, and otherwise a, b, c."""
    names = [_name_arm(key, *each) for each in zip(values, tables, strict=True)]
    if key != DEFAULT_KEY and all(map(is_name, names)) and len(set(names)) == len(names):
        return names
    letters = [*string.ascii_lowercase]
    return [*letters, *(x + y for x in "ab" for y in letters)][: len(values)]


def _name_arm(key: str, value: str, table: dict[str, Any]) -> str:
    if not table:
        return "default"
    # A lone variable differs between the arms, so it is shown anyway. One of several may be secret.
    if key in _PRIVATE and not (key == "env" and len(table[key]) == 1):
        return ""
    if names_a_file(key, value):
        value = value.rstrip("/").rpartition("/")[2]
    # Reports can hide a variable's value only if it stays as it is.
    value = value if key in _PRIVATE else one_line(value.replace(",", " "))
    return f"{key}={value}" if isinstance(table[key], int) or value[:1] in "+-" else value


def _make_title(key: str, values: Sequence[str], names: Sequence[str]) -> str:
    def contrast(control: str, *others: str) -> str:
        return one_line(f"{list_words(others)} against {control}")

    title = contrast(*(value or "the default" for value in values))
    if key in _PRIVATE or len(title) > _LONGEST_TITLE:
        return f"{key}: {contrast(*names)}"
    return title if key == DEFAULT_KEY else f"{key}: {title}"

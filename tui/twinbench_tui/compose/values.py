"""Fields that read and write one key of a table, as a plan would spell it."""

import re
from collections.abc import Sequence

from twinbench.workloads.params import as_written
from twinbench_tui.compose.draft import Table
from twinbench_tui.widgets.form import Field


def put(table: Table, key: str, value: object) -> None:
    """An empty value leaves the key out."""
    if value in ("", []):
        table.pop(key, None)
    else:
        table[key] = value


def text_field(
    table: Table, key: str, help: str = "", blank: str = "", choices: Sequence[str] = ()
) -> Field:
    return Field(
        key,
        key.replace("_", " "),
        lambda: str(table.get(key, "")),
        lambda text: put(table, key, text.strip()),
        help,
        blank,
        choices,
    )


def value_field(
    table: Table, key: str, help: str = "", blank: str = "", sweep: bool = False
) -> Field:
    """Numbers are written as numbers. In a `sweep`, commas part the values."""

    def read() -> str:
        value = table.get(key, "")
        return ", ".join(map(as_written, value if isinstance(value, list) else [value]))

    def write(text: str) -> None:
        words = [word.strip() for word in (text.split(",") if sweep else [text])]
        values = [_scalar(word) for word in words if word]
        put(table, key, values[0] if len(values) == 1 else values)

    return Field(key, key.replace("_", " "), read, write, help, blank)


def _scalar(word: str) -> object:
    if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", word):
        return int(word)
    if re.fullmatch(r"-?[0-9]{1,9}\.[0-9]{1,9}", word) and str(float(word)) == word:
        return float(word)
    return {"true": True, "false": False}.get(word, word)

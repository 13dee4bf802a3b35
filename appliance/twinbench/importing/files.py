"""Reading the files to import, and telling their format by what they hold."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from twinbench.decoding import decode
from twinbench.errors import InputError
from twinbench.importing.hyperfine import read_hyperfine
from twinbench.importing.measurements import MAX_MEBIBYTES, Source, tidy
from twinbench.importing.trial_csv import read_trial_csv

STANDARD_INPUT = "-"

_SAVE_AS_CSV = "Save the sheet as CSV, or unpack the archive."
_NOT_TEXT = {
    b"SQLite format 3": ("a database", "A run's file needs no import: `twinbench report FILE`."),
    b"PK\x03\x04": ("a workbook or an archive", _SAVE_AS_CSV),
    b"\xd0\xcf\x11\xe0": ("a workbook", _SAVE_AS_CSV),
    b"\x1f\x8b": ("compressed", "Unpack it: zcat FILE | twinbench import -"),
}


def read_files(files: Sequence[str], by_file: bool, decimal_mark: str | None) -> Source:
    names: dict[str, str] = {}  # by text
    room = MAX_MEBIBYTES << 20
    for file in files:
        name = "standard input" if file == STANDARD_INPUT else tidy(file)
        content = _read(file, name, room)
        room -= len(content)
        text = _decode(content, name)
        if text in names:
            hint = "Give each boot's file once: a copy would count as one more round."
            raise InputError(f"{name} holds the same as {names[text]}.", hint)
        names[text] = name
    tables = [text for text in names if not re.match(r'\s*\{\s*["}]', text)]
    if not tables:
        return read_hyperfine({name: text for text, name in names.items()}, by_file)
    if len(names) > 1 or by_file:
        raise InputError(
            f"{names[tables[0]]} is not hyperfine's JSON, and a trial CSV is imported by itself.",
            "Put all its arms and rounds in one file, and give that alone, without --by-file.",
        )
    return read_trial_csv(tables[0], names[tables[0]], decimal_mark)


def _read(file: str, name: str, room: int) -> bytes:
    try:
        if file == STANDARD_INPUT:
            content = sys.stdin.buffer.read(room + 1)
        else:
            with Path(file).open("rb") as stream:
                content = stream.read(room + 1)
    except OSError as error:
        hint = "Give a trial CSV, or hyperfine's JSON."
        raise InputError(f"Cannot read {name}: {error.strerror}.", hint) from error
    if len(content) > room:
        hint = "Split it by workload, or leave out secondary metrics."
        raise InputError(f"{name}: an import takes at most {MAX_MEBIBYTES} MiB.", hint)
    return content


def _decode(content: bytes, name: str) -> str:
    for start, (kind, hint) in _NOT_TEXT.items():
        if content.startswith(start):
            raise InputError(f"{name} is {kind}.", hint)
    return decode(content)

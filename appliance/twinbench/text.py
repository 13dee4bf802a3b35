"""Text from plans, guests and tools, made safe and helpful for a terminal."""

import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from itertools import starmap

from twinbench.likeness import NEAR, find_meant

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[@-~])")
_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_CMDLINE_WORD = re.compile(r'(?:[^\s"]|"[^"]*"?)+')


def printable(text: str) -> str:
    """Drop escape sequences and control characters, keeping newlines and tabs."""
    return _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", text))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def split_cmdline(cmdline: str) -> list[str]:
    """As Linux splits it: at spaces outside double quotes."""
    return _CMDLINE_WORD.findall(cmdline)


def last_lines(text: str, count: int = 15) -> str:
    """The end of a log, indented so that it can follow an error message."""
    lines = [line.rstrip() for line in printable(text).splitlines() if line.strip()]
    return "\n".join(f"    {line[:200]}" for line in lines[-count:])


def nearest(word: str, choices: Iterable[str], cutoff: float = NEAR) -> str | None:
    """The one choice that `word` is probably a slip for. Wrong advice is worse than none."""
    by_lower = {choice.lower(): choice for choice in choices}
    plain = unicodedata.normalize("NFKC", word[:100]).lower()  # as typed with full-width letters
    meant = find_meant(plain, by_lower, cutoff)
    return None if meant is None else by_lower[meant]


def point_to(word: str, choices: Iterable[str], cutoff: float = NEAR) -> str:
    """The start of a hint: a sentence that names the nearest choice, or nothing."""
    closest = nearest(word, choices, cutoff)
    return "" if closest is None else f"The nearest valid choice is '{closest}'. "


def suggest(word: str, choices: Iterable[str]) -> str:
    """A hint that lists the valid choices, after the nearest if one is near."""
    listed = list(choices)
    if not listed:
        return "Remove it: there is nothing to choose from here."
    return f"{point_to(word, listed)}Choose from: {', '.join(listed)}."


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def columns(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> str:
    """A table in plain text, with nothing cut off. `right` numbers the columns of figures."""
    from rich.cells import cell_len  # as a terminal counts; too slow an import for --help

    def pad(number: int, cell: str) -> str:
        room = " " * (widths[number] - cell_len(cell))
        return room + cell if number in right else cell + room

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(starmap(pad, enumerate(row))) for row in rows)
    return "\n".join(line.rstrip() for line in lines)


def list_words(words: Iterable[str], most: int = 5) -> str:
    """a, b and c."""
    listed = list(dict.fromkeys(words))
    if len(listed) > most:
        listed[most - 1 :] = [f"{len(listed) - most + 1} more"]
    return " and ".join(filter(None, (", ".join(listed[:-1]), *listed[-1:])))

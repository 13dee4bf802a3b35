"""A fleet as it is typed: 40, 40@9000, or varnish=40@9000,postgres=12@15000."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from twinbench.analysis.capacity.amounts import Cost, read_cost, read_hosts
from twinbench.analysis.fleet import Fleet, Part
from twinbench.errors import InputError
from twinbench.text import list_words, one_line

_EXAMPLE = "varnish=40,postgres=12"
_LONGEST = 10_000  # characters
_PIECE = re.compile(r'(?:"[^"]*"|[^,;])+')
# A label has = in it too, so the hosts follow the last one.
_ENTRY = re.compile(r"(?:(?P<name>.*)[=:])?(?P<hosts>[^=:@]*)(?:@(?P<cost>[^=:]*))?")


class _Entry(NamedTuple):
    text: str
    name: str
    hosts: int
    cost: Cost | None


def read_fleet(*texts: str) -> Fleet:
    """Several texts are one list. Its names are looked up later, in a run."""
    text = "; ".join(one_line(line) for each in texts for line in each.splitlines() or [""])
    if len(text) > _LONGEST:
        raise InputError(f"A fleet takes at most {_LONGEST:,} characters.", "Shorten its names.")
    entries = [_read_entry(piece) for piece in _split(text)]
    if not entries:
        raise InputError("No fleet is given.", f"Write a whole number, such as 40, or {_EXAMPLE}.")
    currency = _find_currency(entries)
    parts = tuple(Part(x.name, x.hosts, x.cost.amount if x.cost else None) for x in entries)
    if len(parts) == 1 and not parts[0].name:
        return Fleet(parts[0].hosts, cost=parts[0].cost, currency=currency, text=text)
    _refuse_unclear_names(entries)
    return Fleet(sum(part.hosts for part in parts), currency=currency, parts=parts, text=text)


def _split(text: str) -> list[str]:
    found = [each for each in _PIECE.finditer(text) if each[0].strip()]
    for first, second in pairwise(found):
        number = re.search(r"\d[\d.]*$", first[0])
        digits = re.match(r"\d+", second[0])
        # A workload's name may begin with a digit, as 7zip does.
        is_named = re.match(r"\d+[^\d\s@].*[=:]|\d+ ?[=:]", second[0])
        if number and digits and not is_named and text[first.end() : second.start()] == ",":
            raise InputError(
                f"The comma in '{number[0]},{digits[0]}' could be part of a number, or separate "
                "two parts of the fleet.",
                "Write numbers without commas, as in 9000, 9k or 9.50.",
            )
    return [each[0].strip() for each in found]


def _read_entry(text: str) -> _Entry:
    found = _ENTRY.fullmatch(text)
    if not found:
        raise InputError(f"Cannot read '{text}'.", "Write NAME=HOSTS or NAME=HOSTS@COST.")
    name, hosts = (found["name"] or "").strip(), found["hosts"].strip()
    if name[1:] and name[0] == name[-1] and name[0] in "\"'":
        name = name[1:-1].strip()
    if found["name"] is not None and not name:
        raise InputError(f"'{text}' lacks a name.", f"Put its workload first, as in {_EXAMPLE}.")
    if name and not re.match(r"[-+.\d]", hosts):
        raise InputError(
            f"'{text}' does not end in a number of hosts.",
            "Put =HOSTS after the whole name, as in postgres mode=read-only=12. A name with a "
            "comma goes in double quotes.",
        )
    cost = None if found["cost"] is None else read_cost(found["cost"].strip())
    return _Entry(text, name, read_hosts(hosts), cost)


def _refuse_unclear_names(entries: Sequence[_Entry]) -> None:
    seen = set()
    for entry in entries:
        if not entry.name:
            raise InputError(
                f"'{entry.text}' names no workload, so it could be the whole fleet or one part.",
                f"Give one number alone, or name every part, as in {_EXAMPLE}.",
            )
        if entry.name in seen:
            raise InputError(
                f"'{entry.name}' is named twice, so its hosts could add up or replace each other.",
                "Name it once, with all its hosts.",
            )
        seen.add(entry.name)


def _find_currency(entries: Sequence[_Entry]) -> str:
    costs = [entry.cost for entry in entries if entry.cost]
    if not costs:
        return ""
    if lacking := [f"'{entry.text}'" for entry in entries if not entry.cost]:
        raise InputError(
            f"Only some parts have a cost: {list_words(lacking)} could cost the same, or nothing.",
            "Give every part its @COST, or none.",
        )
    if len({cost.code for cost in costs if cost.currency}) > 1:
        raise InputError(
            f"The costs are in {list_words(x.currency for x in costs if x.currency)}, which "
            "cannot be added.",
            "Give them all in one currency, written the same way.",
        )
    currency = next((cost.currency for cost in costs if cost.currency), "")
    if currency and (bare := [f"'{x.text}'" for x in entries if x.cost and not x.cost.currency]):
        raise InputError(
            f"Only some costs have a currency: {list_words(bare)} could be in {currency} or in "
            "another.",
            "Write the currency with every cost, or with none.",
        )
    return currency

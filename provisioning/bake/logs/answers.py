"""What each search must find, worked out from the events themselves and without SQLite."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from corpus import Event

Row = tuple[object, ...]
Key = TypeVar("Key", bound=Hashable)

_FNV_BASIS, _FNV_PRIME, _WORD = 0xCBF29CE484222325, 0x100000001B3, 1 << 64


def digest(rows: Iterable[Row]) -> int:
    """The sum of the rows' FNV-1a hashes, so their order is free. A bar ends each column."""
    total = 0
    for row in rows:
        value = _FNV_BASIS
        for byte in "".join(f"{column}|" for column in row).encode():
            value = (value ^ byte) * _FNV_PRIME % _WORD
        total += value
    return total % _WORD


def group(events: Iterable[Event], key: Callable[[Event], Key]) -> dict[Key, list[Event]]:
    groups = defaultdict(list)
    for event in events:
        groups[key(event)].append(event)
    return groups


def hits(events: Iterable[Event]) -> list[Row]:
    return [(event.id, event.size) for event in events]


def statistics(events: Iterable[Event]) -> list[Row]:
    return [
        (page, *_totals(each), max(event.ms for event in each), len({e.user for e in each}))
        for page, each in group(events, lambda event: event.page).items()
    ]


def lookup(events: Iterable[Event], departments: dict[str, str]) -> list[Row]:
    groups = group(events, lambda event: departments[event.user])
    return [(department, *_totals(each)) for department, each in groups.items()]


def summary(events: Iterable[Event]) -> list[Row]:
    groups = group(events, lambda event: (event.time[:13], event.page, event.status))
    return [(*key, *_totals(each)) for key, each in groups.items()]


def bucket(events: Sequence[Event]) -> list[Row]:
    return [("all", len(events)), *hits(event for event in events if event.level == "error")]


def _totals(events: Sequence[Event]) -> tuple[int, int]:
    return len(events), sum(event.size for event in events)

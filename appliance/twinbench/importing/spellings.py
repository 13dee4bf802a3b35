"""Names in a CSV that differ only in letter case."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from twinbench.importing.measurements import Measurement, Place, list_some

Name = TypeVar("Name", bound=str | Place)

# Bits are not bytes, and a milliwatt is no megawatt.
_CASE_MATTERS = re.compile(r"[kmgt]?i?b(ps)?\b|m(w|j|hz)\b", re.IGNORECASE)


def is_same_unit(one: str, other: str) -> bool:
    telling = _CASE_MATTERS.match(one)
    return one.casefold() == other.casefold() and (not telling or other.startswith(telling[0]))


def unify_spellings(rows: Sequence[Measurement]) -> list[str]:
    """Gives the rows each name's commonest spelling, and returns warnings."""
    warnings: list[str] = []
    if arms := _unify(rows, "arms", lambda row: row.arm, lambda row: row.round, warnings):
        for row in rows:
            row.arm = arms.get(row.arm, row.arm)
    if places := _unify(rows, "workloads", lambda x: x.place, lambda x: (x.round, x.arm), warnings):
        for row in rows:
            row.place = places.get(row.place, row.place)
    if metrics := _unify(
        rows, "metrics", lambda x: x.quantity.name, lambda x: (x.round, x.arm, x.place), warnings
    ):
        quantities = {
            x: x._replace(name=metrics.get(x.name, x.name)) for x in {y.quantity for y in rows}
        }
        for row in rows:
            row.quantity = quantities[row.quantity]
    return warnings


def _unify(
    rows: Sequence[Measurement],
    what: str,
    name_of: Callable[[Measurement], Name],
    context_of: Callable[[Measurement], Hashable],
    warnings: list[str],
) -> dict[Name, Name]:
    """Two that were measured side by side throughout, like `ls -l` and `ls -L`, are two things."""
    counts = Counter(map(name_of, rows))
    alike: dict[Hashable, list[Name]] = defaultdict(list)
    for name, _ in counts.most_common():
        alike[_folded(name)].append(name)
    contexts = {name: set[int]() for names in alike.values() if names[1:] for name in names}
    for row in rows if contexts else ():
        if (own := contexts.get(name_of(row))) is not None:
            own.add(hash(context_of(row)))
    renamed, apart = {}, []
    for usual, *others in alike.values():
        for other in others:
            together = len(contexts[usual] & contexts[other])
            if 2 * together > len(contexts[usual]) and 2 * counts[other] > counts[usual]:
                apart.append(f"{_shown(usual)} and {_shown(other)}")
            else:
                renamed[other] = usual
    if apart:
        warnings.append(
            f"These {what} differ only in letter case, and stay apart because they were measured "
            f"side by side: {list_some(apart)}."
        )
    return renamed


def _folded(name: str | Place) -> Hashable:
    if isinstance(name, str):
        return name.casefold()
    params = frozenset((key.casefold(), value.casefold()) for key, value in name.identity)
    return name.workload.casefold(), params


def _shown(name: str | Place) -> str:
    return name if isinstance(name, str) else name.label

"""Long names made short, so that each keeps what tells it from the others."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby

from rich.cells import cell_len
from textual.content import Content

from twinbench_tui.content import line

Piece = slice | str  # of the name, or what stands for the rest
_WORD = re.compile(r"(?:[^\W_]|\.)+")


def shorten_apart(contents: Sequence[Content], width: int) -> list[Content]:
    """Those that differ still do, even if they share a long start or end. Styles are kept."""
    cuts = _find_cuts(frozenset(each.plain for each in contents), width)
    return [
        Content.assemble(*(each[x] if isinstance(x, slice) else x for x in cuts[each.plain]))
        if each.plain in cuts
        else each
        for each in contents
    ]


def shorten_names(names: Iterable[str], width: int) -> dict[str, str]:
    unique = list(dict.fromkeys(names))
    short = shorten_apart(list(map(line, unique)), width)
    return {name: each.plain for name, each in zip(unique, short, strict=True)}


@lru_cache(256)  # a live screen asks the same again and again
def _find_cuts(names: frozenset[str], width: int) -> Mapping[str, Sequence[Piece]]:
    long = sorted(name for name in names if cell_len(name) > width)
    if not long:
        return {}
    starts = Counter(name[:end] for name in names for end in range(len(name) + 1))
    ranked = {name: _rank_letters(name, starts) for name in long}
    cuts = {name: _fit(name, ranked[name], width) for name in long}
    shown = Counter(_spell(name, cuts[name]) if name in cuts else name for name in names)
    alike = [name for name in long if shown[_spell(name, cuts[name])] > 1]
    for number, name in enumerate(alike, 1):  # they differ in more places than there is room for
        cuts[name] = [*_fit(name, ranked[name], width - len(f"#{number}")), f"#{number}"]
    return cuts


def _rank_letters(name: str, starts: Mapping[str, int]) -> list[int]:
    """First where it parts from another name, then the words there, then its start and the rest.

    `starts` counts the names that begin in each way.
    """
    forks = {at for at in range(len(name)) if starts[name[: at + 1]] < starts[name[:at]]}
    if starts[name] > 1:  # another goes on where this one ends
        forks.add(len(name) - 1)
    words = [range(*word.span()) for word in _WORD.finditer(name)]
    # A fork may be at the space before a new word. One at the very start needs only its letter.
    telling = {at for word in words if (forks - {0}) & {word[0] - 1, *word} for at in word}

    def rank(at: int) -> tuple[bool, int, int]:
        if at in forks or at in telling:
            return False, min(abs(at - fork) for fork in forks), at
        # What comes just before a fork, such as a setting's key, says what it is about.
        return True, min([at, *(2 * (fork - at) for fork in forks if fork > at)]), at

    return sorted(range(len(name)), key=rank)


def _fit(name: str, ranked: Sequence[int], width: int) -> list[Piece]:
    def keep(count: int) -> list[Piece]:
        kept, pieces = set(ranked[:count]), list[Piece]()
        for is_kept, run in groupby(range(len(name)), kept.__contains__):
            places = list(run)
            pieces.append(slice(places[0], places[-1] + 1) if is_kept or not places[1:] else "…")
        return pieces

    counts = range(min(len(name), width) + 1)
    fitting = bisect_right(counts, width, key=lambda count: cell_len(_spell(name, keep(count))))
    return keep(max(fitting - 1, 0))


def _spell(name: str, pieces: Iterable[Piece]) -> str:
    return "".join(name[piece] if isinstance(piece, slice) else piece for piece in pieces)

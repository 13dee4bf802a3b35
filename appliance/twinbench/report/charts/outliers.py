"""Which changes an axis must reach, so that a huge one does not flatten the others."""

from collections.abc import Iterable

_APART = 5  # times the next largest


def find_reach(sizes: Iterable[float], least: float) -> float:
    """The largest size, but for a few that lie far beyond all the others and beyond `least`."""
    ordered = [max(size, least) for size in sorted(sizes, reverse=True)] or [least]
    most_left_out = min(max(len(ordered) // 4, 1), len(ordered) - 1)
    for count in range(most_left_out, 0, -1):
        if ordered[count - 1] > _APART * ordered[count]:
            return ordered[count]
    return ordered[0]

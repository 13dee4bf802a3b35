"""How the screen's lines are shared between the arms, the table and the panels below it."""

from typing import NamedTuple

_LEAST_ARMS = 6  # the heading, the basics and the first difference
_LEAST_ROWS = 6
_LEAST_PANELS, _MOST_PANELS = 9, 20  # with their borders


class Shares(NamedTuple):
    arms: int
    panels: int  # none if there is no room for them


def share_lines(free: int, arms: int, rows: int) -> Shares:
    """`arms` and `rows` are the lines that each would like. The table gets all that is left."""
    least_arms = min(arms, max(_LEAST_ARMS, free // 4))
    spare = free - arms - rows
    if spare >= _LEAST_PANELS:
        return Shares(arms, min(spare, _MOST_PANELS))
    if free - least_arms - _LEAST_PANELS >= min(rows, _LEAST_ROWS):
        return Shares(max(free - rows - _LEAST_PANELS, least_arms), _LEAST_PANELS)
    return Shares(max(free - rows, least_arms), 0)

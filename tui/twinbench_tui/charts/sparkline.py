"""How a number moved from round to round."""

from collections.abc import Sequence

_LEVELS = "▁▂▃▄▅▆▇"


def sparkline(values: Sequence[float], width: int, least_span: float) -> str:
    """The latest values. Full height is at least `least_span`, so that steady ones look steady."""
    values = values[-width:] if width > 0 else ()
    if not values:
        return ""
    middle = (max(values) + min(values)) / 2
    span = max(max(values) - min(values), least_span)
    top = len(_LEVELS) - 1
    return "".join(_LEVELS[round(((value - middle) / span + 0.5) * top)] for value in values)

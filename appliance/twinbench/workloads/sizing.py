"""How many trials a point gets and how long they are, unless its plan says."""

from twinbench.plan.model import Scale
from twinbench.workloads.definition import Definition, Sizing

_SHORTEST_TOGETHER = 1  # seconds. Guests start milliseconds apart, and are alone for that long
_SHORTEST_PROBE: dict[Scale, float] = {"smoke": 1, "standard": 2, "full": 5}


def size_trials(definition: Definition, scale: Scale, searches: bool, together: bool) -> Sizing:
    own = definition.sizing(scale)
    if searches:
        seconds = max(own.seconds, _SHORTEST_PROBE[scale])
        return own.changed(seconds=seconds, trials=4 if scale == "full" else 2, warmup=1)
    if together and own.seconds < _SHORTEST_TOGETHER and not definition.is_timed:
        pairs = max(round(own.trials * own.seconds / _SHORTEST_TOGETHER / 2), 2)
        trials, warmup = min(2 * pairs, own.trials), min(own.warmup, 1)
        return own.changed(seconds=_SHORTEST_TOGETHER, trials=trials, warmup=warmup)
    return own

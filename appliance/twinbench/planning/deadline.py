"""Trial counts and lengths, cut down until enough rounds fit in a time budget."""

from collections.abc import Callable, Sequence

from twinbench.workloads.points import Point

_FEWEST_TRIALS = 4  # two mirrored pairs
_STEPS = 200  # enough to take the longest and the most trials down to their floors
_STEP = 0.93


def fit_points(
    points: Sequence[Point], seconds: float, estimate: Callable[[Sequence[Point]], float]
) -> tuple[Point, ...]:
    """The least cut that brings the `estimate` within `seconds`, or else the deepest there is."""
    fitted = tuple(points)
    for step in range(1, _STEPS + 1):
        if estimate(fitted) <= seconds:
            break
        fitted = tuple(_cut(point, _STEP**step) for point in points)
    return fitted


def _cut(point: Point, share: float) -> Point:
    """No trial gets shorter than at smoke scale, where its checks are known to hold."""
    sizing = point.sizing
    shortest = min(sizing.seconds, point.definition.sizing("smoke").seconds)
    seconds = max(sizing.seconds * share, shortest)
    changes = {
        # Some tools take only whole seconds.
        "seconds": float(round(seconds)) if seconds >= 1 else round(seconds, 3),
        "trials": max(2 * round(sizing.trials * share / 2), min(sizing.trials, _FEWEST_TRIALS)),
        "warmup": max(round(sizing.warmup * share), min(sizing.warmup, 1)),
    }
    changes["seconds"] = min(max(changes["seconds"], shortest), sizing.seconds)
    return point.changed(sizing=sizing.changed(**changes))

"""How many rounds a run gets, and what size of change those should resolve."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from twinbench.machines.protocols import Fit
from twinbench.model.status import Budget
from twinbench.plan.units import format_duration
from twinbench.planning.estimate import estimate_round
from twinbench.stats import power
from twinbench.stats.interval import FIRST_INTERVAL
from twinbench.text import plural
from twinbench.workloads.points import Point, count_family

_FEWEST_TRIALS = 4  # two mirrored pairs
_STEPS = 200  # enough to take the longest and the most trials down to their floors
_STEP = 0.93


class Outlook(NamedTuple):
    """Estimates, made before any round has shown this host's pace or noise."""

    round_seconds: float
    most_seconds: float  # if no point settles early
    most_rounds: int  # that fit in the budget
    usual_rounds: int  # after which unchanged arms are `same`, budget or not
    resolvable: float | None  # the least change that the budget tells from none


def fit_budget(
    fit: Fit, points: tuple[Point, ...], rounds: int | None, seconds: float | None
) -> tuple[tuple[Point, ...], Budget, Outlook, list[str]]:
    """`rounds` and `seconds` are the operator's. A deadline takes from trials, to keep boots."""
    plan = fit.plan
    family, margin, warnings = count_family(plan, points), plan.stop.margin, []
    estimate, cap = partial(estimate_round, fit), rounds or plan.stop.max_rounds

    def wanted(points: Sequence[Point]) -> int:
        return rounds or min(power.plan_rounds(margin, _spread(points), family)[0], cap or 10**9)

    if seconds:
        fitted = _cut_to_fit(points, seconds, lambda some: wanted(some) * estimate(some))
        if fitted != points:
            warnings.append(
                f"Trials were cut down towards {wanted(fitted)} rounds within the budget."
            )
        points = fitted
    usual, most = power.plan_rounds(margin, _spread(points), family)
    budget = Budget(
        rounds=cap or most,
        exact=rounds is not None,
        seconds=seconds or (None if rounds else plan.stop.max_time),
        planned=None if cap else usual,
    )
    pace = estimate(points)
    fitting = max(math.floor(min((budget.seconds or math.inf) / pace, budget.rounds)), 1)
    resolvable = power.find_resolvable(fitting, _spread(points), family)
    outlook = Outlook(pace, fitting * pace, fitting, usual, resolvable)
    return points, budget, outlook, warnings + _warn_if_short(budget, outlook)


def describe_outlook(outlook: Outlook, margin: float) -> list[str]:
    def about(seconds: float) -> str:
        return format_duration(round(seconds))

    lines = [
        f"Estimate: {about(outlook.round_seconds)} a round; at most "
        f"{plural(outlook.most_rounds, 'round')}, {about(outlook.most_seconds)}."
    ]
    if outlook.resolvable:
        usual = about(outlook.usual_rounds * outlook.round_seconds)
        lines.append(
            f"That can resolve a change of about {outlook.resolvable:.1%}, if boots differ by "
            f"{power.BOOT_SPREAD:.0%} and trials by {power.TRIAL_SPREAD:.0%}. To call unchanged "
            f"arms the same (within {margin * 100:g}%) then takes about {outlook.usual_rounds} "
            f"rounds, {usual}."
        )
    return lines


def _cut_to_fit(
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


def _spread(points: Sequence[Point]) -> float:
    return power.assume_spread(min(point.sizing.trials for point in points))


def _warn_if_short(budget: Budget, outlook: Outlook) -> list[str]:
    if outlook.most_rounds >= FIRST_INTERVAL:
        return []
    need = f"An interval takes {FIRST_INTERVAL} rounds unless the change is large"
    if budget.rounds < FIRST_INTERVAL or not budget.seconds:
        return [f"{need}, and this run has {plural(budget.rounds, 'round')}."]
    return [
        f"No interval is likely in {format_duration(budget.seconds)}. {need}, or about "
        f"{format_duration(round(FIRST_INTERVAL * outlook.round_seconds))}: allow that, or choose "
        "a smaller scale."
    ]

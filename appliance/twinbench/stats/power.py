"""How many rounds an answer takes: as assumed before a run, and by the noise seen in it."""

import bisect
import math
from collections.abc import Callable

from twinbench.stats.interval import FIRST_INTERVAL, multiplier
from twinbench.stats.judge import ROUNDS_TO_REASSURE, Judgement, Rules

# Assumed until rounds have been measured: how much one arm's boots differ, and its trials.
BOOT_SPREAD, TRIAL_SPREAD = 0.01, 0.03
MOST_FORESEEN = 1000  # rounds

_OFF_CENTRE = 1.645  # standard errors; nine estimates in ten lie closer to the truth
_MOST_PLANNED = 60  # rounds, however narrow the margin
_NOISIER = 3  # times the planned rounds, for a point that needs them


def assume_spread(trials: int) -> float:
    """Of a comparison between rounds."""
    return math.sqrt(2 * (BOOT_SPREAD**2 + TRIAL_SPREAD**2 / trials))


def find_resolvable(rounds: int, spread: float, family: int) -> float | None:
    """The least change that so many rounds should tell from none, and none from."""
    if rounds < FIRST_INTERVAL:
        return None
    return math.expm1(min(_reach(rounds, spread, family, _OFF_CENTRE), 10))


def plan_rounds(margin: float, spread: float, family: int) -> tuple[int, int]:
    """Those after which unchanged arms should be `same`, and the most that are worth running."""
    needed = _first(lambda n: _reach(n, spread, family, _OFF_CENTRE) <= margin, ROUNDS_TO_REASSURE)
    planned = min(needed or _MOST_PLANNED, _MOST_PLANNED)
    return planned, _NOISIER * planned


def is_too_noisy(judgement: Judgement, rules: Rules, most_rounds: int) -> bool:
    """Whether even so many rounds would neither narrow it to the margin nor clear the limit."""
    if judgement.spread is None or judgement.change is None:
        return False
    reach = _reach(most_rounds, judgement.spread, rules.family) + judgement.step
    return reach > max(rules.margin, _distance(judgement.change, rules))


def foresee_rounds(judgement: Judgement, rules: Rules, assumed: float) -> int | None:
    """In all, until the interval is clear of the limit, if change and noise stay as they are."""
    spread = assumed if judgement.spread is None else judgement.spread
    distance = _distance(judgement.change or 0, rules) - judgement.step
    start = max(judgement.rounds + 1, FIRST_INTERVAL)
    return _first(lambda rounds: _reach(rounds, spread, rules.family) < distance, start)


def _reach(rounds: int, spread: float, family: int, more: float = 0) -> float:
    return (multiplier(rounds, family) + more) * spread / math.sqrt(rounds)


def _distance(change: float, rules: Rules) -> float:
    """To the limit, between logarithms."""
    limit = rules.threshold if rules.better == "lower" else -rules.threshold
    ours, theirs = (math.log(max(1 + each, 1e-9)) for each in (change, limit))
    return abs(ours - theirs)


def _first(is_enough: Callable[[int], bool], start: int) -> int | None:
    found = start + bisect.bisect_left(range(start, MOST_FORESEEN + 1), True, key=is_enough)
    return found if found <= MOST_FORESEEN else None

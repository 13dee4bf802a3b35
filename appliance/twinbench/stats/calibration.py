"""Judging the method itself, on runs whose true change is known."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from twinbench.stats.interval import ALPHA
from twinbench.stats.judge import Judgement

Outcome = Literal["passed", "failed", "incomplete"]

AA_ROUNDS = 10
PLANTED_EFFECTS = (0.1, 0.3)
USUAL_THRESHOLD = 0.03
_BAD_LUCK = 0.08  # how often a sound method may fail; 2 of 20 comes to 7.5%


class Look(NamedTuple):
    """A run as it stood after one of its rounds."""

    round: int
    seconds: float  # in all rounds so far
    judgement: Judgement
    usual_change: float | None  # from this round alone


@dataclass(frozen=True)
class Course:
    """One run, round by round."""

    truth: float
    looks: tuple[Look, ...] = ()

    @property
    def last(self) -> Look:
        return self.looks[-1] if self.looks else Look(0, 0, Judgement(rounds=0), None)

    @property
    def misses(self) -> list[int]:
        """The rounds whose interval excluded the truth. In an A/A run, each is a false alarm."""
        intervals = ((look.round, look.judgement.interval) for look in self.looks)
        return [at for at, each in intervals if each and not each.low <= self.truth <= each.high]

    @property
    def covers_at_end(self) -> bool | None:
        return self.last.round not in self.misses if self.last.judgement.interval else None

    @property
    def covers_throughout(self) -> bool | None:
        return not self.misses if self.last.judgement.interval else None

    @property
    def first_verdict(self) -> Look | None:
        return next((look for look in self.looks if look.judgement.verdict != "undecided"), None)


def allowed_alarms(runs: int) -> int:
    """Among A/A runs: what a method that errs in just its stated share seldom exceeds."""
    chance = 0.0
    for alarms in range(runs):
        chance += math.comb(runs, alarms) * ALPHA**alarms * (1 - ALPHA) ** (runs - alarms)
        if 1 - chance <= _BAD_LUCK:
            return alarms
    return runs


def judge_calibration(runs: int, alarms: int, clean: int, over: bool) -> Outcome:
    """`clean` A/A runs had all their rounds and no alarm. Any other might have hidden one."""
    if alarms > allowed_alarms(runs):
        return "failed"
    return "passed" if over and runs - clean <= allowed_alarms(runs) else "incomplete"


def find_usual_change(a: Sequence[float | None], b: Sequence[float | None]) -> float | None:
    """A then B, from interleaved trials: A's first half against B's second. None is invalid."""
    first, second = (
        [value for value in half if value is not None]
        for half in (a[: len(a) // 2], b[len(b) // 2 :])
    )
    return statistics.fmean(second) / statistics.fmean(first) - 1 if first and second else None


def count_usual_alarms(looks: Sequence[Look]) -> tuple[int, int]:
    """How many rounds the usual method calls significant, and how many it could judge."""
    changes = [look.usual_change for look in looks if look.usual_change is not None]
    return sum(abs(change) > USUAL_THRESHOLD for change in changes), len(changes)


def order_runs(runs: int, planted_runs: int) -> list[float]:
    """Each run's true change, with the kinds spread evenly so that any start of it is telling."""
    planted = PLANTED_EFFECTS * planted_runs
    places = [(at / runs, 0.0) for at in range(runs)]
    places += [((at + 0.75) / len(planted), effect) for at, effect in enumerate(planted)]
    return [effect for _, effect in sorted(places)]

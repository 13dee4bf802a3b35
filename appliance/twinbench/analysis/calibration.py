"""A calibration's figures, worked out afresh from its runs."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from twinbench.analysis.result import Result
from twinbench.model.calibration import Calibration
from twinbench.model.spec import Label
from twinbench.stats.calibration import (
    AA_ROUNDS,
    PLANTED_EFFECTS,
    Course,
    Look,
    Outcome,
    allowed_alarms,
    count_usual_alarms,
    judge_calibration,
)


@dataclass(frozen=True)
class KnownRun:
    """A run whose true change is known."""

    name: str
    state: str  # a run's, or `starting`, `missing` or `damaged`
    course: Course
    problem: str | None = None
    result: Result | None = None

    @property
    def ended(self) -> bool:
        return self.state == "finished" or self.problem is not None


class Effort(NamedTuple):
    """Medians over runs."""

    rounds: float
    seconds: float


class PlantedTally(NamedTuple):
    """Of one effect. Coverage and effort are those of the finished runs."""

    effect: float
    started: int
    finished: int
    covered_at_end: int
    covered_throughout: int
    decided: int
    to_verdict: Effort | None
    to_stop: Effort | None


class Tally:
    def __init__(self, calibration: Calibration, runs: Sequence[KnownRun]) -> None:
        self.calibration, self.runs = calibration, runs
        self.identical = [run for run in self.runs if not run.course.truth]
        self.allowed = allowed_alarms(calibration.runs)
        self.alarms = sum(bool(run.course.misses) for run in self.identical)
        courses = [run.course for run in self.identical]
        whole = [course for course in courses if course.last.judgement.rounds >= AA_ROUNDS]
        self.complete = len(whole)
        self.outcome: Outcome = judge_calibration(
            calibration.runs,
            self.alarms,
            clean=sum(not course.misses for course in whole),
            over=sum(run.ended for run in self.runs) >= count_runs(calibration),
        )
        looks = [look for course in courses for look in course.looks]
        self.usual_first = count_usual_alarms([look for look in looks if look.round == 1])
        self.usual_all = count_usual_alarms(looks)
        self.planted = [self._tally(each) for each in PLANTED_EFFECTS if calibration.planted_runs]
        self.results = [run.result for run in self.runs if run.result]
        self.labels: list[Label] = list(
            dict.fromkeys(label for result in self.results for label in result.labels)
        )

    def _tally(self, effect: float) -> PlantedTally:
        runs = [run for run in self.runs if run.course.truth == effect]
        finished = [run.course for run in runs if run.state == "finished"]
        verdicts = [course.first_verdict for course in finished if course.first_verdict]
        return PlantedTally(
            effect=effect,
            started=len(runs),
            finished=len(finished),
            covered_at_end=sum(bool(course.covers_at_end) for course in finished),
            covered_throughout=sum(bool(course.covers_throughout) for course in finished),
            decided=len(verdicts),
            to_verdict=_median_effort(verdicts),
            to_stop=_median_effort([course.last for course in finished]),
        )


def count_runs(calibration: Calibration) -> int:
    return calibration.runs + calibration.planted_runs * len(PLANTED_EFFECTS)


def _median_effort(looks: Sequence[Look]) -> Effort | None:
    if not looks:
        return None
    rounds = statistics.median(look.round for look in looks)
    return Effort(rounds, statistics.median(look.seconds for look in looks))

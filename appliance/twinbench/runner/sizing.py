"""A point's first visit tries its trials out, and fixes their length and number for the run."""

import math
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from twinbench.plan.model import Comparison
from twinbench.stats.pilot import FEWEST_TRIALS, Costs, Goal, choose_count, choose_length
from twinbench.stats.schedule import Step, schedule_trials
from twinbench.store.reader import Run
from twinbench.store.records import Trial
from twinbench.workloads.definition import Sizing

_FOR_LENGTH, _EARLY, _FOR_COUNT = 2, 4, 12  # trials an arm
_PATIENCE_SECONDS = 30  # after which the fewest pilot trials must do
_EARLY_DOUBT = 4  # the spread of so few trials can be several times too low


class _Spent(NamedTuple):
    trial: Trial
    wall: float
    cpu: float  # the runner's own


class _Invalid(Exception):
    pass


class Pilot:
    """`try_out` runs a trial of so many seconds, which never counts."""

    def __init__(self, run: Run, index: int, try_out: Callable[[Step, float], Trial]) -> None:
        self._spec, self._point, self._try_out = run.spec, run.spec.points[index], try_out
        budget = run.status().budget
        self._goal = Goal(run.spec.family, run.spec.plan.stop.margin, budget.rounds, budget.exact)
        self._boot_seconds = max(boot.seconds for boot in run.latest_boots().values())

    def find_sizing(self) -> Sizing | None:
        """None if a trial was invalid, since the rest may each take their whole time limit."""
        try:
            seconds = self._find_length()
            trials = self._find_count(seconds)
        except _Invalid:
            return None
        return self._point.sizing.model_copy(update={"seconds": seconds, "trials": trials})

    def _find_length(self) -> float:
        asked = self._point.sizing.seconds
        fixed = self._point.definition.trial.parser == "elapsed"  # it takes as long as it takes
        passes = self._passes(1 if fixed else _FOR_LENGTH, asked)  # the first is also a warm-up
        spent = [each for one_pass in passes for each in one_pass]
        if fixed:
            return asked
        return choose_length(  # by the least of each, since first trials find every cache cold
            asked,
            elapsed=min(each.trial.elapsed for each in spent),
            gap=min(each.wall - each.trial.elapsed for each in spent),
            runner_cpu=min(each.cpu for each in spent),
        )

    def _find_count(self, seconds: float) -> int:
        usual, metric = self._point.sizing, self._point.definition.primary.name
        logs: list[dict[str, float]] = []
        walls: list[float] = []

        def choose(doubt: float) -> int:
            each = statistics.median(walls)
            costs = Costs(self._boot_seconds / len(self._spec.points) + usual.warmup * each, each)
            return choose_count(self._ratios(logs), costs, self._goal, usual.trials, doubt)

        for spent in self._passes(_FOR_COUNT, seconds):
            logs.append({each.trial.arm: math.log(each.trial.metrics[metric]) for each in spent})
            walls.append(sum(each.wall for each in spent))
            if len(logs) == _EARLY and choose(_EARLY_DOUBT) == FEWEST_TRIALS:
                return FEWEST_TRIALS
            if len(logs) >= _EARLY and sum(walls) > _PATIENCE_SECONDS:
                break
        return choose(1)

    def _passes(self, count: int, seconds: float) -> Iterator[list[_Spent]]:
        """Each is one trial of every arm."""
        arms = [arm.name for arm in self._spec.plan.arms]
        steps = schedule_trials(
            arms, trials=0, warmup=count, seed=self._spec.seed, round_number=0, point=count
        )
        for first in range(0, len(steps), len(arms)):
            yield [self._time(step, seconds) for step in steps[first : first + len(arms)]]

    def _time(self, step: Step, seconds: float) -> _Spent:
        cpu = time.process_time()
        trial = self._try_out(step, seconds)
        if trial.problem:
            raise _Invalid
        # From the trial's own start, which leaves out a pause before it.
        return _Spent(trial, max(time.time() - trial.started, 0), time.process_time() - cpu)

    def _ratios(self, logs: Sequence[Mapping[str, float]]) -> list[list[float]]:
        def ratio(log: Mapping[str, float], pair: Comparison) -> float:
            return log[pair.arm] - log[pair.control]

        plan = self._spec.plan
        return [[ratio(log, pair) for log in logs] for pair in plan.comparisons] + [
            [ratio(log, each.second) - ratio(log, each.first) for log in logs]
            for each in plan.interactions
        ]

"""What an arm's own kernel counts during a trial: CPU time, switches, faults and steal."""

import math
import statistics
from collections.abc import Mapping

from twinbench.machines.protocols import Machine
from twinbench.machines.replies import REPLY_SECONDS, Counters, Finished
from twinbench.model.records import FULLNESS, Trial
from twinbench.stats.delta import is_usable
from twinbench.workloads import counters
from twinbench.workloads.host_metrics import HOST_CPU
from twinbench.workloads.points import Point

_LEAST_BUSY_SECONDS = 0.1  # ten clock ticks; fewer would show their rounding as an imbalance


class GuestCounters:
    """A command in the arm brings its counters with it. For one in the driver, the arm is asked."""

    def __init__(self, point: Point, machine: Machine) -> None:
        self._point, self._machine = point, machine
        self._before = self._read() if point.definition.trial.on == "driver" else None

    def stop(self, finished: Finished) -> None:
        after = self._read() if self._before else finished.after
        self._used = after.since(self._before or finished.before)

    def add_to(self, trial: Trial, found: Mapping[str, float]) -> Trial:
        definition, used, problem = self._point.definition, self._used, None
        counted = definition.trial.operations
        operations = found.get(counted, 0) if counted else float(definition.is_timed)
        metrics = {}
        if operations > 0 and trial.elapsed > 0:
            metrics = {
                counters.USER_CPU.name: used.user * 1e6 / operations,
                counters.SYSTEM_CPU.name: used.system * 1e6 / operations,
                counters.CONTEXT_SWITCHES.name: used.context_switches / trial.elapsed,
                counters.PAGE_FAULTS.name: used.page_faults / trial.elapsed,
            }
        has_balance = len(used.occupied) > 1 and max(used.occupied) >= _LEAST_BUSY_SECONDS
        if has_balance and counters.CORE_IMBALANCE in definition.metrics:
            shares = [seconds / max(used.occupied) for seconds in used.occupied]
            metrics[counters.CORE_IMBALANCE.name] = 1 / statistics.fmean(shares)
        if definition.primary == counters.SERVER_CPU:
            if not 0 < operations < math.inf:
                problem = "the output counts no operations"
            elif (cost := used.busy * 1e6 / operations) > 0 and is_usable(cost):
                metrics[counters.SERVER_CPU.name] = cost
            else:
                problem = "the server used too little CPU time to measure"
        # A generator's start and its report leave the arm idle, and do not count as load.
        planned = math.inf if definition.is_timed else self._point.sizing.seconds
        if used.occupied[1:] and trial.elapsed > 0 and HOST_CPU in definition.metrics:
            mean = statistics.fmean(used.occupied)
            metrics[FULLNESS] = round(mean / min(planned, trial.elapsed), 3)
        if definition.needs_driver and used.occupied and trial.elapsed > 0:
            trial = trial.with_load("arm", max(used.occupied) / min(planned, trial.elapsed))
        elif used.occupied and trial.elapsed >= _LEAST_BUSY_SECONDS:
            trial = trial.with_load("arm", max(used.occupied) / trial.elapsed)
        return trial.with_metrics(metrics)._replace(
            problem=trial.problem or problem,
            steal=used.steal / used.total if used.total else 0.0,
        )

    def _read(self) -> Counters:
        return self._machine.agent.call("read_counters", Counters, REPLY_SECONDS)

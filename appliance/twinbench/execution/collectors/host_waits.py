"""How long the host kept an arm's unluckiest vCPU waiting. It outranks the arm's own count."""

import operator
from collections.abc import Mapping

from twinbench.machines.protocols import Machine
from twinbench.machines.replies import Finished
from twinbench.model.records import Trial
from twinbench.workloads.points import Point


class HostWaits:
    def __init__(self, point: Point, machine: Machine) -> None:
        self._machine, self._before = machine, machine.read_waits()

    def stop(self, finished: Finished) -> None:
        self._waited = max(map(operator.sub, self._machine.read_waits(), self._before), default=0.0)

    def add_to(self, trial: Trial, found: Mapping[str, float]) -> Trial:
        if self._waited > 0 and trial.elapsed > 0:
            return trial._replace(steal=round(min(self._waited / trial.elapsed, 1), 4))
        return trial

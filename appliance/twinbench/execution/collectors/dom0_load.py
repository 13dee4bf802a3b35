"""How busy Xen's dom0 was, through which all of an arm's packets and disk blocks pass."""

import operator
from collections.abc import Mapping

from twinbench.machines.protocols import Machine
from twinbench.machines.replies import Finished
from twinbench.model.records import Trial
from twinbench.workloads.points import Point


class Dom0Load:
    def __init__(self, point: Point, machine: Machine) -> None:
        self._machine, self._before = machine, machine.read_dom0()

    def stop(self, finished: Finished) -> None:
        self._busy = list(map(operator.sub, self._machine.read_dom0(), self._before))

    def add_to(self, trial: Trial, found: Mapping[str, float]) -> Trial:
        if self._busy and trial.elapsed > 0:
            return trial.with_load("dom0", max(*self._busy, 0) / trial.elapsed)
        return trial

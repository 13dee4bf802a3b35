"""How busy Xen's dom0 was, through which all of an arm's packets and disk blocks pass."""

import operator
import time
from collections.abc import Mapping

from twinbench.machines.protocols import Machine
from twinbench.machines.replies import Finished
from twinbench.model.records import Trial
from twinbench.workloads.points import Point

_SHORTEST = 0.1  # seconds. In less, passing on the request and its reply could fill dom0


class Dom0Load:
    def __init__(self, point: Point, machine: Machine) -> None:
        self._machine, self._before = machine, machine.read_dom0()
        self._started = time.monotonic()

    def stop(self, finished: Finished) -> None:
        self._busy = list(map(operator.sub, self._machine.read_dom0(), self._before))
        self._seconds = max(time.monotonic() - self._started, finished.elapsed, _SHORTEST)

    def add_to(self, trial: Trial, found: Mapping[str, float]) -> Trial:
        return trial.with_load("dom0", max(*self._busy, 0) / self._seconds) if self._busy else trial

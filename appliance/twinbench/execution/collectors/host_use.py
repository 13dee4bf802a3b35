"""What the host spent on an arm's copies in a trial: CPU time in all their threads, and energy."""

import threading
from collections.abc import Mapping, Sequence
from typing import Self

from twinbench.host.energy import EnergyMeter
from twinbench.machines.protocols import Machine
from twinbench.model.records import Trial
from twinbench.workloads.host_metrics import ENERGY, HOST_CPU, OPERATIONS
from twinbench.workloads.points import Point

_ENERGY_STEP = 20  # seconds, in which no counter wraps


class HostUse:
    """It wraps the commands of all the copies. Under Xen, dom0's time counts once."""

    def __init__(self, point: Point, machines: Sequence[Machine], on_xen: bool) -> None:
        self._metrics, self._machines, self._on_xen = point.definition.metrics, machines, on_xen
        self._used: dict[str, float] = {}
        self._watcher: threading.Thread | None = None

    def __enter__(self) -> Self:
        self._before = self._read_cpu()
        if ENERGY in self._metrics:
            self._meter, self._over = EnergyMeter(), threading.Event()
            self._watcher = threading.Thread(target=self._watch_energy)
            self._watcher.start()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._watcher:
            self._over.set()
            self._watcher.join()
            self._used[ENERGY.name] = self._meter.read() or 0
        if not failure and self._before is not None and (after := self._read_cpu()):
            self._used[HOST_CPU.name] = (after - self._before) * 1e6

    def add_to(self, trial: Trial, found: Mapping[str, float]) -> Trial:
        count = found.get(OPERATIONS)
        used = {name: amount for name, amount in self._used.items() if amount > 0}
        return trial.with_metrics({k: v / count for k, v in used.items()}) if count else trial

    def _watch_energy(self) -> None:
        while not self._over.wait(_ENERGY_STEP):
            self._meter.read()

    def _read_cpu(self) -> float | None:
        if HOST_CPU not in self._metrics:
            return None
        each = [machine.read_cpu() for machine in self._machines]
        dom0 = self._machines[0].read_dom0() if self._on_xen else []
        return None if None in each else sum(filter(None, each)) + sum(dom0)

"""What a collector does, and which ones a point gets. A new one is made for each trial."""

from collections.abc import Callable, Mapping
from typing import Protocol

from twinbench.execution.collectors.dom0_load import Dom0Load
from twinbench.execution.collectors.guest_counters import GuestCounters
from twinbench.execution.collectors.host_waits import HostWaits
from twinbench.execution.collectors.system_calls import SystemCalls
from twinbench.machines.protocols import Machine
from twinbench.machines.replies import Finished
from twinbench.model.records import Trial
from twinbench.workloads.counters import SYSTEM_CALLS
from twinbench.workloads.points import Point


class Collector(Protocol):
    def stop(self, finished: Finished) -> None:
        """Just after the timed command, in the opposite order."""

    def add_to(self, trial: Trial, found: Mapping[str, float]) -> Trial:
        """`found` has every number that was read from the command's output."""


StartCollector = Callable[[Point, Machine], Collector]  # called just before the timed command

# Each wraps those after it, and has the last word over them.
IN_EVERY_TRIAL: tuple[StartCollector, ...] = (HostWaits, GuestCounters, Dom0Load)


def choose_extra_trials(point: Point) -> dict[str, StartCollector]:
    """Collectors that would disturb a trial, by their purpose. Each gets an uncounted one."""
    counted = SYSTEM_CALLS in point.definition.metrics
    return {"counting system calls": SystemCalls} if counted else {}

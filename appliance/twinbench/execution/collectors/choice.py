"""Which collectors a point gets. Each wraps those after it, and has the last word over them."""

from twinbench.execution.collectors.guest_counters import GuestCounters
from twinbench.execution.collectors.host_waits import HostWaits
from twinbench.execution.collectors.protocol import Collector
from twinbench.execution.collectors.system_calls import SystemCalls
from twinbench.workloads.counters import SYSTEM_CALLS
from twinbench.workloads.points import Point

IN_EVERY_TRIAL: tuple[type[Collector], ...] = (HostWaits, GuestCounters)


def choose_extra_trials(point: Point) -> dict[str, type[Collector]]:
    """Collectors that would disturb a trial, by their purpose. Each gets an uncounted one."""
    counted = SYSTEM_CALLS in point.definition.metrics
    return {"counting system calls": SystemCalls} if counted else {}

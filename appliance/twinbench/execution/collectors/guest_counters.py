"""What the guests' own counters say about a trial."""

from twinbench.machines.replies import Counters
from twinbench.workloads import counters

_NEARLY_FULL = 0.75


def usage_metrics(arm: Counters, operations: float, seconds: float) -> dict[str, float]:
    if not (operations > 0 and seconds > 0):
        return {}
    return {
        counters.USER_CPU.name: arm.user * 1e6 / operations,
        counters.SYSTEM_CPU.name: arm.system * 1e6 / operations,
        counters.CONTEXT_SWITCHES.name: arm.context_switches / seconds,
        counters.PAGE_FAULTS.name: arm.page_faults / seconds,
    }


def find_steal(arm: Counters, waited: float, seconds: float) -> float:
    """The share of a trial that the host kept from the arm, by the host's count or the guest's."""
    if waited > 0 and seconds > 0:
        return round(min(waited / seconds, 1), 4)
    return arm.steal / arm.total if arm.total else 0.0


def had_time_to_spare(arm: Counters, seconds: float) -> bool:
    """Then the driver or the link set the pace, and throughput says little about the arm.

    One full CPU is enough to be the bottleneck, since a server may have a single thread.
    """
    return bool(arm.occupied) and max(arm.occupied) < _NEARLY_FULL * seconds

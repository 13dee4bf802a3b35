"""What the guests' own counters say about a trial."""

from twinbench.runner.replies import Counters
from twinbench.workloads import counters


def usage_metrics(arm: Counters, operations: float, seconds: float) -> dict[str, float]:
    if not (operations > 0 and seconds > 0):
        return {}
    return {
        counters.USER_CPU.name: arm.user * 1e6 / operations,
        counters.SYSTEM_CPU.name: arm.system * 1e6 / operations,
        counters.CONTEXT_SWITCHES.name: arm.context_switches / seconds,
        counters.PAGE_FAULTS.name: arm.page_faults / seconds,
    }


def had_time_to_spare(arm: Counters, driver: Counters, seconds: float) -> bool:
    """Then the driver or the link set the pace, and throughput says little about the arm."""
    if not (arm.total and driver.total):
        return False
    occupied = arm.busy + arm.waiting  # waiting for its own disk is the arm's bottleneck too
    driver_saturated = driver.busy > 0.9 * driver.total and occupied < 0.75 * arm.total
    return driver_saturated or occupied < 0.5 * seconds

"""The orders that rows can be put in."""

import math
from collections.abc import Callable, Sequence

from twinbench.analysis.rows import Row
from twinbench_tui.watching.entries import TableEntry


def _cost(entry: TableEntry) -> float:
    """As a log ratio, so that half the throughput ranks with twice the time."""
    if entry.change is None or not isinstance(entry.source, Row):
        return -math.inf
    ratio = math.log(max(1 + entry.change, 1e-9))
    return ratio if entry.source.metric.better == "lower" else -ratio


def _doubt(entry: TableEntry) -> float:
    interval = entry.judgement.interval
    return interval.high - interval.low if interval else math.inf


PLAN_ORDER = "plan order"
ORDERS: dict[str, Callable[[TableEntry], float]] = {
    PLAN_ORDER: lambda entry: entry.point.index,
    "worst first": lambda entry: -_cost(entry),
    "least sure first": lambda entry: -_doubt(entry),
}


def sort_entries(entries: Sequence[TableEntry], order: str) -> list[TableEntry]:
    return sorted(entries, key=ORDERS[order])

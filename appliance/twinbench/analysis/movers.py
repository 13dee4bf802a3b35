"""Metrics that have no verdict, and still moved too far to go unmentioned."""

import math
from typing import NamedTuple

from twinbench.analysis.result import Result
from twinbench.analysis.rows import Row
from twinbench.analysis.work import CPU, find_cpu_parts
from twinbench.stats.judge import Judgement
from twinbench.workloads.host_metrics import SLOWEST

_FAR = 0.1


class Mover(NamedTuple):
    name: str
    row: Row
    judgement: Judgement


def find_movers(result: Result) -> list[Mover]:
    """The furthest first. Each is surely beyond the margin, and by its estimate far."""
    margin, found = result.spec.plan.stop.margin, []
    for row in result.rows:
        parts = find_cpu_parts(row.point.definition) if row.primary or not row.judged else []
        if row.cpu and not all(part in row.point.definition.judged for part in parts):
            found.append(Mover(CPU, row, row.cpu))
        # The kernel's rates follow the throughput, and a replay's matches are no results.
        is_result = not (row.metric.is_the_runners or row.metric.name.endswith("_match"))
        is_result |= row.metric.name == SLOWEST
        if is_result and not row.judged and row.metric not in parts:
            found.append(Mover(row.metric.name, row, row.judgement))
    sure = (
        each for each in found if each.judgement.loss and each.judgement.loss.lies_beyond(margin)
    )
    return sorted((each for each in sure if _size(each) >= math.log1p(_FAR)), key=_size)[::-1]


def _size(mover: Mover) -> float:
    control, arm = (
        max(abs(x or 0), 1e-100) for x in (mover.judgement.control, mover.judgement.arm)
    )
    return abs(math.log(arm / control))

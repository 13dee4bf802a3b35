"""When two arms' totals would say no more than that one has more guests."""

from collections.abc import Iterable

from twinbench.analysis.work import find_basis
from twinbench.model.spec import Spec
from twinbench.plan.model import Comparison
from twinbench.stats.delta import Delta, Limit
from twinbench.stats.doubts import find_limits
from twinbench.workloads.points import Point

_UNLIKE = "the arms differ in their number of guests"
_HELD_BACK = {
    Limit.IDLE: "which left most of their vCPUs idle and so did not fill the host; write vcpus = 1",
    Limit.DRIVER: "and each was held back by its own driver; give the load more threads or cores",
    Limit.OTHER: "and each had time to spare; give each more load",
}
_PER_GUEST = (
    "and its metric is each guest's own, which is no total; name it `time` if it is a job's, or "
    "give the workload a `rate`"
)


def blame_copies(spec: Spec, point: Point, pair: Comparison, rounds: Iterable[Delta]) -> str | None:
    """Why that comparison can have no verdict. `rounds` are those of the primary metric."""
    if not spec.differs_in_copies(pair):
        return None
    shared = {Limit.OTHER} if point.has_rate else set()
    limits = set(find_limits([delta for delta in rounds if not delta.void])) - shared
    if cause := next((text for limit, text in _HELD_BACK.items() if limit in limits), None):
        return f"{_UNLIKE}, {cause}"
    definition = point.definition
    fills = "fill" in (spec.plan.arm(pair.control).copies, spec.plan.arm(pair.arm).copies)
    if fills and not (point.has_rate or definition.is_timed or find_basis(definition.primary)):
        return f"{_UNLIKE}, {_PER_GUEST}"
    return None

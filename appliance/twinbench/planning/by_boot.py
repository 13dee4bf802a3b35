"""How a run that reboots its host judges servers, and what its reader must be told."""

from collections.abc import Sequence

from twinbench.machines.protocols import Fit
from twinbench.plan.siblings import differ_in_smt
from twinbench.workloads.counters import judged_by_server_cpu
from twinbench.workloads.points import Point

_BY_BOOT = (
    "The arms are interleaved by boot and not by trial: the host reboots for each, in "
    "alternating order."
)
_IN_TURNS = (
    "The host's memory does not hold all arms at once, so they take turns by boot and not by "
    "trial, in alternating order. Drift on the host then widens the intervals."
)
_BY_SERVER_CPU = (
    "A host setting slows the driver too, so server workloads are judged by the server's CPU time "
    "per operation."
)
_BY_OWN_METRIC = (
    "Arms differ in SMT, so server workloads are judged by their own metrics and not by CPU time. "
    "A host setting slows the driver too: a loss counts only where the driver had time to spare."
)


def adapt_points(points: Sequence[Point], fit: Fit) -> tuple[tuple[Point, ...], list[str]]:
    """One arm with other SMT decides for all, since a point has one primary metric."""
    if not fit.host.by_boot:
        return tuple(points), [_IN_TURNS] * fit.host.in_turns
    if fit.host.driver:  # which no arm slows
        return tuple(points), [_BY_BOOT]
    adapted = tuple(
        point if point.slo else point.changed(definition=judged_by_server_cpu(point.definition))
        for point in points
    )
    if adapted == tuple(points):
        return adapted, [_BY_BOOT]
    first, *others = fit.plan.arms
    if any(differ_in_smt(first, arm, fit.host.accelerator == "xen") for arm in others):
        return tuple(points), [_BY_BOOT, _BY_OWN_METRIC]
    return adapted, [_BY_BOOT, _BY_SERVER_CPU]

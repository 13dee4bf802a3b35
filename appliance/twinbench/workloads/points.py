"""What a run measures: one workload with one set of parameter values."""

from collections.abc import Iterable
from typing import Literal

from twinbench.plan.model import Frozen, Plan, Scalar
from twinbench.workloads.definition import (
    Definition,
    Service,
    Sizing,
    variable,
)
from twinbench.workloads.open_loop import Slo

MAX_POINTS = 1000

ServiceKey = tuple[str, ...]


class Point(Frozen):
    index: int
    workload: str
    params: dict[str, Scalar]  # only those that the plan gives, as it writes them
    label: str
    folder: str  # where its files are in Expansion.files
    env: dict[str, str]  # every parameter, normalised
    definition: Definition
    sizing: Sizing
    slo: Slo | None = None
    sized_by: Literal["plan", "open", "pilot"] = "plan"  # the others are in runs of format 1
    across: str | None = None  # a parameter: is each comparison the same at all its values?
    base: int | None = None  # the point with that parameter's first value, unless it is this one

    @property
    def has_rate(self) -> bool:
        return any(self.env.get(variable(name), "0") != "0" for name in self.definition.rates)

    @property
    def is_paced(self) -> bool:
        """At an offered rate, throughput is whatever was offered."""
        return self.has_rate and self.definition.primary.better == "higher"

    def service_key(self, service: Service | None) -> ServiceKey | None:
        """Points with the same key can share one running server, or one back end."""
        if service is None:
            return None
        names = self.definition.params if service.depends_on is None else service.depends_on
        return (self.folder, *(self.env[variable(name)] for name in names))


def count_family(plan: Plan, points: Iterable[Point]) -> int:
    """All that gets a verdict, with a bill's own figures. These share the error rate."""
    others = len(plan.interactions)
    if plan.bill:  # its remainder, and the share of each item that is alone on
        others += 1 + sum(item.alone_on is not None for item in plan.bill.items)
    return sum(
        len(plan.comparisons) * (len(point.definition.judged) + (point.base is not None)) + others
        for point in points
    )


def renumber(points: Iterable[Point]) -> tuple[Point, ...]:
    """Some of a run's points, for a run of their own."""
    return tuple(x.changed(index=at, across=None, base=None) for at, x in enumerate(points))

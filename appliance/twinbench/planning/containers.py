"""What a plan's containers and runtimes need before it can run."""

from collections.abc import Sequence

from twinbench.build.containers import pin_container
from twinbench.errors import PlanError
from twinbench.model.spec import Container
from twinbench.plan.model import RUNTIME_PACKAGES, Plan
from twinbench.workloads.definition import OWN_SOFTWARE
from twinbench.workloads.points import Point

MOST_CONTAINERS = 8  # each is a disk of every guest


def pin_containers(plan: Plan, points: Sequence[Point]) -> tuple[tuple[Container, ...], list[str]]:
    """With their warnings."""
    named = dict.fromkeys(x for point in points for x in point.definition.containers.values())
    if len(named) > MOST_CONTAINERS:
        problem = f"they name {len(named)} container images, and a run takes {MOST_CONTAINERS}"
        raise PlanError(plan.source, "workloads", problem, "Split the plan.")
    pinned = list(map(pin_container, named))
    return tuple(each for each, _ in pinned), [warning for _, warning in pinned if warning]


def list_runtime_packages(plan: Plan) -> list[str]:
    return [RUNTIME_PACKAGES[arm.runtime] for arm in plan.arms if arm.runtime in RUNTIME_PACKAGES]


def refuse_idle_runtimes(plan: Plan, points: Sequence[Point]) -> None:
    """Such a workload would come out the same under every runtime."""
    for arm in (arm for arm in plan.arms if arm.runtime != "none"):
        for point in points:
            if point.definition.image == OWN_SOFTWARE or not point.definition.under_runtime:
                problem = f"{point.workload} starts nothing in the arm that a runtime could run"
                hint = "Leave that workload out, or remove `runtime`."
                raise PlanError(plan.source, f"arms.{arm.name}.runtime", problem, hint)

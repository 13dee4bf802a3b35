"""A plan as it stands at one scale. Its workloads are scaled when they are expanded."""

from twinbench.errors import PlanError
from twinbench.plan.comparisons import without_arms
from twinbench.plan.model import Plan, Scale


def at_scale(plan: Plan, scale: Scale) -> Plan:
    absent = {arm.name for arm in plan.arms if scale not in arm.scales}
    if all(absent & {pair.control, pair.arm} for pair in plan.comparisons):
        hint = "Choose another --scale, or add this one to the arms' scales."
        raise PlanError(plan.source, "arms", f"no two arms are compared at scale {scale}", hint)
    stop = plan.scaled_stops.get(scale, plan.stop)
    return without_arms(plan, absent).changed(stop=stop)

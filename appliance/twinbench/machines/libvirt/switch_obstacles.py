"""What keeps a host from giving an arm the `switch` that it asks for."""

from twinbench.errors import PlanError
from twinbench.machines.address import is_system
from twinbench.machines.protocols import Obstacle
from twinbench.model.host import Survey
from twinbench.plan.model import NOT_SETTINGS, Arm, Plan


def find_switch_obstacle(arm: Arm, host: Survey, with_driver: bool) -> Obstacle | None:
    cause = _why_no_switch(arm, host, with_driver) if arm.switch else None
    return Obstacle("switch", *cause) if cause else None


def refuse_same_switch(plan: Plan) -> None:
    """Once any arm names a switch, those that name none get a Linux bridge."""
    for pair in plan.comparisons:
        arms = plan.arm(pair.control), plan.arm(pair.arm)
        first, second = (arm.model_dump(exclude={*NOT_SETTINGS, "switch"}) for arm in arms)
        if {arm.switch for arm in arms} == {None, "bridge"} and first == second:
            key = f"arms.{pair.arm if arms[1].switch else pair.control}.switch"
            problem = f"'{pair.control}' and '{pair.arm}' both get a Linux bridge"
            raise PlanError(plan.source, key, problem, 'Give one of them `switch = "ovs"`.')


def _why_no_switch(arm: Arm, host: Survey, with_driver: bool) -> tuple[str, str] | None:
    if not with_driver:
        return "no workload uses the network", "Add one that does, such as `bind`, or remove it."
    if arm.virt == "metal":
        return "a switch joins two guests, and a metal arm is none", "Remove it."
    if host.driver:
        hint = "Remove it, or run without --driver."
        return "a switch joins two guests of one host, and the driver is on another machine", hint
    if not is_system(host.uri):
        hint = "Run on qemu:///system: as root or, for a Linux bridge, in the libvirt group."
        return "guests of qemu:///session cannot join a switch on the host", hint
    return host.why_no_ovs if arm.switch == "ovs" else None

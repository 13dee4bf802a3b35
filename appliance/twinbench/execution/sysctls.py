"""Setting an arm's sysctls, once its `setup` has loaded any module that has them."""

from pydantic import BaseModel

from twinbench.machines.protocols import Machine
from twinbench.machines.replies import REPLY_SECONDS
from twinbench.mitigations.observation import Observation
from twinbench.plan.model import Arm, Plan
from twinbench.text import printable


class _Reply(BaseModel):
    values: dict[str, str]
    errors: dict[str, str]


def with_sysctls(seen: Observation, plan: Plan, arm: Arm, machine: Machine) -> Observation:
    """The other arms' are read too, since one of them may only be setting the default."""
    if not (names := sorted({name for each in plan.arms for name in each.sysctl})):
        return seen
    reply = machine.agent.call("set_sysctls", _Reply, REPLY_SECONDS, values=arm.sysctl, names=names)

    def tidy(said: dict[str, str]) -> dict[str, str]:
        return {x: " ".join(printable(said[x][:1024]).split()) for x in names if said.get(x)}

    return seen.changed(sysctl=tidy(reply.values), sysctl_errors=tidy(reply.errors))

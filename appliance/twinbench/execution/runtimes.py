"""Trying an arm's container runtime, to see from inside what it is."""

from pydantic import BaseModel

from twinbench.errors import RefusedError
from twinbench.machines.agent_client import AgentRefusedError
from twinbench.machines.protocols import Machine
from twinbench.machines.replies import REPLY_SECONDS
from twinbench.mitigations.observation import Observation
from twinbench.plan.model import Arm, Plan, Runtime


class _Reply(BaseModel):
    runtime: Runtime


def with_runtime(seen: Observation, plan: Plan, arm: Arm, machine: Machine) -> Observation:
    if all(each.runtime == "none" for each in plan.arms):
        return seen
    try:
        found = machine.agent.call(
            "observe_runtime", _Reply, 4 * REPLY_SECONDS, runtime=arm.runtime
        )
    except AgentRefusedError as error:
        raise RefusedError(
            f"Arm {arm.name} cannot start a container with {arm.runtime}: {error.message}",
            "Its kernel needs namespaces and seccomp, and an image of your own needs the runtime.",
        ) from error
    return seen.changed(runtime=found.runtime)

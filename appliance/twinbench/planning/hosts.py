"""The machines that a plan and its options name, each asked what it is."""

from twinbench.errors import InputError, PlanError
from twinbench.machines.address import is_ssh, with_whole_paths
from twinbench.machines.protocols import Planner
from twinbench.machines.registry import open_backend, open_saved
from twinbench.model.host import Survey
from twinbench.model.platform import NetworkCard
from twinbench.model.requests import PlanFile, RunOptions
from twinbench.plan.model import Arm, Plan

Host = str | Survey | None
"""An address, what was saved of a host that is not at hand, or this machine."""


def aim_plan(plan_file: PlanFile, options: RunOptions, host: Host) -> tuple[Plan, Host]:
    """On a machine that is reached by SSH, an arm is no guest, whatever else it asks for."""
    plan = plan_file.plan
    named = [with_whole_paths(x.machine, plan_file.folder) for x in plan.arms if x.machine]
    if named and options.uris[1:]:
        hint = "Remove `machine` to set those hosts side by side, or give at most one --connect."
        raise InputError("The plan names its machines, which several runs cannot share.", hint)
    if len(named) == len(plan.arms):
        if options.uris:
            raise InputError("Every arm of the plan names its machine.", "Leave --connect out.")
        host = host or named[0]
    uri = host.uri if isinstance(host, Survey) else host
    if not is_ssh(uri):
        if named:
            key = f"arms.{next(arm.name for arm in plan.arms if not arm.machine)}.machine"
            problem = "other arms name a machine, and one run cannot compare that with a guest"
            raise PlanError(plan.source, key, problem, "Name one, or give --connect ssh://HOST.")
        return plan, host

    def aim(arm: Arm) -> Arm:
        machine = with_whole_paths(arm.machine, plan_file.folder) if arm.machine else uri
        virt = "machine" if arm.virt == "auto" else arm.virt
        return arm.changed(virt=virt, machine=machine if named else None)

    return plan.changed(arms=tuple(map(aim, plan.arms))), host


def survey_hosts(plan: Plan, options: RunOptions, host: Host) -> tuple[Planner, Survey]:
    if options.link and not options.driver:
        raise InputError("--link leads to a driver on another machine.", "Name it with --driver.")
    planner = open_saved(host) if isinstance(host, Survey) else open_backend(host)
    kind, _, name = (options.link or "").partition(":")
    return planner, planner.survey(plan).changed(
        driver=open_backend(options.driver).survey() if options.driver else None,
        uplink=NetworkCard(name=name, bridge=kind == "bridge") if name else None,
    )

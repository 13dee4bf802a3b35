"""A plan checked against a host and ready to run. Nothing has been built or booted yet."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from twinbench.analysis.unlike import forecast_unlike
from twinbench.build.definition import smallest_definition, with_packages
from twinbench.build.for_plan import (
    check_microcode,
    find_build,
    find_kernel_sources,
    find_own_files,
)
from twinbench.build.image import find_image
from twinbench.errors import InputError
from twinbench.host.secrets import read_secrets
from twinbench.model.host import HostSetup, Survey
from twinbench.model.image import ImageDefinition
from twinbench.model.requests import PlanFile, RunOptions
from twinbench.model.spec import BisectionStep, Container, Measured, Member, Spec
from twinbench.model.status import Budget
from twinbench.plan.model import Arm, Plan, Scale
from twinbench.plan.scales import at_scale
from twinbench.planning.budget import Outlook, fit_budget
from twinbench.planning.by_boot import adapt_points
from twinbench.planning.containers import (
    list_runtime_packages,
    pin_containers,
    refuse_idle_runtimes,
)
from twinbench.planning.fitting import fit_arms
from twinbench.planning.full_hosts import as_needs, fill_for_smt, fit_energy, name_neighbours
from twinbench.planning.hosts import Host, aim_plan, survey_hosts
from twinbench.text import printable
from twinbench.verify.refusals import find_refusals, refuse
from twinbench.workloads.definition import OWN_SOFTWARE
from twinbench.workloads.expansion import Expansion, expand
from twinbench.workloads.points import Point, count_family


@dataclass(frozen=True)
class Proposal:
    plan_file: PlanFile
    plan: Plan  # fitted to the host
    driver: Arm | None
    points: tuple[Point, ...]
    neighbours: dict[str, Point]  # by arm
    files: Mapping[str, bytes]  # the workloads'
    scale: Scale
    survey: Survey
    at_hand: bool
    host: HostSetup
    budget: Budget
    image: ImageDefinition
    containers: tuple[Container, ...]
    outlook: Outlook
    limit: float | None
    tags: tuple[str, ...]
    warnings: tuple[str, ...]
    noise: tuple[str, ...]  # the sources of it that those warn of
    step: BisectionStep | None = None

    def specify(self, run: str, command: Sequence[str], member: Member | None = None) -> Spec:
        return Spec(
            id=run,
            command=tuple(map(printable, command)),
            plan_text=self.plan_file.text,
            plan=self.plan,
            points=self.points,
            family=count_family(self.plan, self.points),
            scale=self.scale,
            origin=Measured(
                host=self.host,
                build=find_build(
                    self.plan,
                    self.image,
                    self.plan_file.folder,
                    self.host.processor,
                    self.containers,
                ),
                seed=secrets.randbits(32),
                driver=self.driver,
                estimated_round_seconds=self.outlook.round_seconds,
            ),
            member=member,
            neighbours=self.neighbours,
            tags=self.tags,
            step=self.step,
        )


def resolve(plan_file: PlanFile, scale: Scale | None) -> tuple[Scale, Expansion]:
    """With no scale asked for, only a mistake at both of the defaults is raised."""
    plan, folder = plan_file.plan, plan_file.folder
    try:
        return scale or "standard", expand(plan, folder, scale or "standard")
    except InputError:
        return scale or "smoke", expand(plan, folder, scale or "smoke")


def propose(
    plan_file: PlanFile, options: RunOptions, host: Host, must_differ: bool = True
) -> Proposal:
    """A plan's own mistakes are raised first, so that they show where no host answers too."""
    (plan, host), folder = aim_plan(plan_file, options, host), plan_file.folder
    expanded_at, expansion = resolve(plan_file, options.scale)
    refuse(plan.source, [x for x in find_refusals(plan) if must_differ or not x.arms[1:]])
    read_secrets(plan)
    own_kernels, _ = find_own_files(plan, folder)
    backend, survey = survey_hosts(plan, options, host)
    scale = options.scale or ("smoke" if survey.emulates(plan) else "standard")
    if scale != expanded_at:
        expansion = expand(plan, folder, scale)
    with_driver = any(point.definition.needs_driver for point in expansion.points)
    running = [
        arm
        for arm in at_scale(plan, scale).arms
        if not backend.find_obstacle(arm, survey, with_driver)
    ]
    plan, filled = fill_for_smt(plan, running, survey)
    if filled:
        expansion = expand(plan, folder, scale)
    plan = name_neighbours(at_scale(plan, scale), expansion.neighbours)
    every = (*expansion.points, *as_needs(expansion.neighbours))
    fit, left_out = fit_arms(plan, every, backend, survey)
    left_out += check_microcode(fit.plan, folder, fit.host, at_hand=not isinstance(host, Survey))
    if survey.driver and not fit.driver:
        left_out.append("No workload takes load from a driver, so --driver has no part.")
    points, unmetered = fit_energy(expansion.points, survey)
    points, by_boot = adapt_points(points, fit)
    points, budget, outlook, short = fit_budget(fit, points, options.rounds, options.seconds)
    layers = {"servers" if plan.checker else "base", *(x.definition.image for x in every)}
    packages = [name for point in every for name in point.definition.packages]
    packages += list_runtime_packages(fit.plan)
    refuse_idle_runtimes(fit.plan, points)
    containers, stale = pin_containers(fit.plan, every)
    image = with_packages(smallest_definition(layers - {OWN_SOFTWARE} | fit.image_layers), packages)
    if cached := find_image(image.base):
        find_kernel_sources(fit.plan, own_kernels, cached)  # refuses a series that the image lacks
    of_host = [*filter(None, [survey.unknown]), *survey.power_saving.values()]
    # A run finds out for itself, and labels its arms.
    if isinstance(host, Survey) and any(x.virt == "kvm" and not x.cpu.model for x in fit.plan.arms):
        of_host += forecast_unlike(survey.facts, survey.versions.get("qemu", ""))
    return Proposal(
        plan_file=plan_file,
        plan=fit.plan,
        driver=fit.driver,
        points=points,
        neighbours={x.name: expansion.neighbours[x.name] for x in fit.plan.arms if x.neighbours},
        files=expansion.files,
        scale=scale,
        survey=survey,
        at_hand=not isinstance(host, Survey),
        host=fit.host,
        budget=budget,
        image=image,
        containers=containers,
        outlook=outlook,
        limit=options.limit,
        tags=options.tags,
        warnings=(
            *plan_file.warnings,
            *left_out,
            *filled,
            *stale,
            *expansion.warnings,
            *by_boot,
            *unmetered,
            *short,
            *fit.warnings,
            *of_host,
        ),
        noise=tuple(survey.power_saving),
    )

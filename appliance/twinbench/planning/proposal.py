"""A plan checked against a host and ready to run. Nothing has been built or booted yet."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from twinbench.build.definition import smallest_definition, with_packages
from twinbench.build.image import find_image
from twinbench.build.own_files import blamed_on, find_kernel_sources, find_own_files
from twinbench.execution.boot import refuse
from twinbench.execution.secrets import read_secrets
from twinbench.host.kvm import why_no_kvm
from twinbench.host.noise import laptop_warnings
from twinbench.host.storage import describe_storage
from twinbench.machines.address import is_local
from twinbench.machines.libvirt.connection import connect, default_uri
from twinbench.machines.libvirt.cpu_check import check_cpu_names
from twinbench.machines.libvirt.remote_facts import describe_unknown
from twinbench.machines.libvirt.survey import Survey, survey_host
from twinbench.machines.libvirt.volumes import pool_folder
from twinbench.model.host import HostSetup
from twinbench.model.image import ImageDefinition
from twinbench.model.status import Budget
from twinbench.plan.model import Arm, Plan, Scale
from twinbench.plan.scales import at_scale
from twinbench.planning.budget import Outlook, fit_budget
from twinbench.planning.fitting import (
    disk_size,
    fit_arms,
    fit_driver,
    fit_host,
    is_emulated,
    refuse_oversize,
)
from twinbench.planning.host_arms import adapt_points, refuse_on_appliance
from twinbench.planning.plan_files import PlanFile
from twinbench.verify.refusals import refuse_before_boot
from twinbench.workloads.points import Expansion, Point, count_family, expand


@dataclass(frozen=True)
class Options:
    rounds: int | None = None
    scale: Scale | None = None
    seconds: float | None = None
    uri: str | None = None
    limit: float | None = None  # of a gate


@dataclass(frozen=True)
class Proposal:
    plan_file: PlanFile
    plan: Plan  # fitted to the host
    driver: Arm | None
    expansion: Expansion
    scale: Scale
    bench: HostSetup
    budget: Budget
    family: int
    image: ImageDefinition
    outlook: Outlook
    limit: float | None
    warnings: tuple[str, ...]


def propose(plan_file: PlanFile, options: Options) -> Proposal:
    """A plan's own mistakes are raised first, so that they show on a host without libvirt too."""
    plan, folder = plan_file.plan, plan_file.folder
    scale = options.scale or ("smoke" if why_no_kvm() else "standard")
    expansion = expand(plan, folder, scale)
    refuse(plan.source, [("", problem) for problem in refuse_before_boot(plan)])
    read_secrets(plan)
    own_kernels, _ = find_own_files(plan, folder)

    uri = options.uri or default_uri()
    with connect(uri) as connection:
        host = survey_host(connection, uri)
        for arm in plan.arms:
            with blamed_on(plan, arm, "cpu"):
                check_cpu_names(connection, arm.cpu)
    emulated = is_emulated(plan, host)
    if options.scale is None and scale != (scale := "smoke" if emulated else "standard"):
        expansion = expand(plan, folder, scale)

    points = expansion.points
    plan, warnings = fit_arms(at_scale(plan, scale), points, host)
    warnings += expansion.warnings
    bench = fit_host(plan, host)
    if bench.by_boot:
        points, cautions = adapt_points(points)
        expansion, warnings = expansion.model_copy(update={"points": points}), warnings + cautions
    if is_local(uri):
        refuse_on_appliance(plan, points)
        if disk_size(points):
            bench = bench.model_copy(update={"storage": describe_storage(Path(pool_folder(uri)))})
    driver = fit_driver(points, bench, host)
    refuse_oversize(plan, driver, bench, host)
    family = count_family(plan, points)
    points, budget, outlook, cautions = fit_budget(
        plan, points, bench, options.rounds, options.seconds
    )
    expansion, warnings = expansion.model_copy(update={"points": points}), warnings + cautions
    if bench.accelerator == "xen" and disk_size(points):
        warnings.append("libvirt's Xen driver cannot bypass dom0's page cache for storage trials.")
    if host.facts:
        warnings.append(describe_unknown(host.facts))
    proposal = Proposal(
        plan_file=plan_file,
        plan=plan,
        driver=driver,
        expansion=expansion,
        scale=scale,
        bench=bench,
        budget=budget,
        family=family,
        image=_choose_image(plan, points, bench),
        outlook=outlook,
        limit=options.limit,
        warnings=(*warnings, *(laptop_warnings() if is_local(uri) else ())),
    )
    if image := find_image(proposal.image):
        find_kernel_sources(plan, own_kernels, image)  # refuses a series that the image lacks
    return proposal


def survey_default_host() -> Survey:
    uri = default_uri()
    with connect(uri) as connection:
        return survey_host(connection, uri)


def _choose_image(plan: Plan, points: Sequence[Point], bench: HostSetup) -> ImageDefinition:
    layers = {point.definition.image for point in points}
    layers |= {"xen" if bench.nested else "base", "servers" if plan.checker else "base"}
    packages = (name for point in points for name in point.definition.packages)
    return with_packages(smallest_definition(layers), packages)

"""A plan checked against a host and ready to run. Nothing has been built or booted yet."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from twinbench.build.definition import ImageDefinition, smallest_definition, with_packages
from twinbench.build.image import Image, find_image
from twinbench.build.kernel_sources import (
    KernelSource,
    find_image_source,
    find_own_source,
    names_a_path,
)
from twinbench.build.own_image import find_own_image
from twinbench.errors import InputError, PlanError
from twinbench.host.bench import Bench
from twinbench.host.kvm import why_no_kvm
from twinbench.host.noise import laptop_warnings
from twinbench.host.storage import describe_storage
from twinbench.hypervisor.connection import connect, default_uri, is_local
from twinbench.hypervisor.cpu_check import check_cpu_names
from twinbench.hypervisor.remote_facts import UNKNOWN_REMOTELY
from twinbench.hypervisor.survey import Survey, survey_host
from twinbench.hypervisor.volumes import pool_folder
from twinbench.mitigations.verify import refuse_before_boot
from twinbench.plan.model import Arm, Plan, Scale
from twinbench.plan.scales import at_scale
from twinbench.runner.boot import refuse
from twinbench.runner.budget import Outlook, fit_budget
from twinbench.runner.fitting import (
    disk_size,
    fit_arms,
    fit_bench,
    fit_driver,
    is_emulated,
    refuse_oversize,
)
from twinbench.runner.host_arms import adapt_points, refuse_on_appliance
from twinbench.runner.plan_files import PlanFile
from twinbench.store.records import Budget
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
    bench: Bench
    budget: Budget
    family: int
    image: ImageDefinition
    own_kernels: dict[str, KernelSource]
    own_images: dict[str, Path]
    outlook: Outlook
    limit: float | None
    warnings: tuple[str, ...]

    def kernel_sources(self, image: Image) -> dict[str, KernelSource]:
        sources = {"default": find_image_source("default", image)}
        for arm in self.plan.arms:
            for key, name in _named_kernels(arm).items():
                with _blamed_on(self.plan, arm, key):
                    sources[name] = self.own_kernels.get(name) or find_image_source(name, image)
        return sources


def propose(plan_file: PlanFile, options: Options) -> Proposal:
    """A plan's own mistakes are raised first, so that they show on a host without libvirt too."""
    plan, folder = plan_file.plan, plan_file.folder
    scale = options.scale or ("smoke" if why_no_kvm() else "standard")
    expansion = expand(plan, folder, scale)
    refuse(plan.source, [("", problem) for problem in refuse_before_boot(plan)])
    own_kernels, own_images = _find_own_files(plan, folder)

    uri = options.uri or default_uri()
    with connect(uri) as connection:
        host = survey_host(connection, uri)
        for arm in plan.arms:
            with _blamed_on(plan, arm, "cpu"):
                check_cpu_names(connection, arm.cpu)
    emulated = is_emulated(plan, host)
    if options.scale is None and scale != (scale := "smoke" if emulated else "standard"):
        expansion = expand(plan, folder, scale)

    points = expansion.points
    plan, warnings = fit_arms(at_scale(plan, scale), points, host)
    warnings += expansion.warnings
    bench = fit_bench(plan, host)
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
        warnings.append(UNKNOWN_REMOTELY)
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
        own_kernels=own_kernels,
        own_images=own_images,
        outlook=outlook,
        limit=options.limit,
        warnings=(*warnings, *(laptop_warnings() if is_local(uri) else ())),
    )
    if image := find_image(proposal.image):
        proposal.kernel_sources(image)  # refuses a series that the image lacks
    return proposal


def survey_default_host() -> Survey:
    uri = default_uri()
    with connect(uri) as connection:
        return survey_host(connection, uri)


def _choose_image(plan: Plan, points: Sequence[Point], bench: Bench) -> ImageDefinition:
    layers = {point.definition.image for point in points}
    layers |= {"xen" if bench.nested else "base", "servers" if plan.checker else "base"}
    packages = (name for point in points for name in point.definition.packages)
    return with_packages(smallest_definition(layers), packages)


def _named_kernels(arm: Arm) -> dict[str, str]:
    named = {"kernel": arm.kernel, "host_kernel": arm.host_kernel}
    return {key: name for key, name in named.items() if name}


def _find_own_files(plan: Plan, folder: Path) -> tuple[dict[str, KernelSource], dict[str, Path]]:
    kernels, images = {}, {}
    for arm in plan.arms:
        for key, name in _named_kernels(arm).items():
            if names_a_path(name):
                with _blamed_on(plan, arm, key):
                    kernels[name] = find_own_source(name, folder)
        if arm.image:
            with _blamed_on(plan, arm, "image"):
                images[arm.image] = find_own_image(arm.image, folder)
    return kernels, images


@contextmanager
def _blamed_on(plan: Plan, arm: Arm, key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise PlanError(plan.source, f"arms.{arm.name}.{key}", error.message, error.hint) from error

"""The image, kernels, own images and microcode that a plan's arms boot from."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from twinbench.build.cache import find_built
from twinbench.build.containers import store_container
from twinbench.build.image import Image, build_image
from twinbench.build.kernel import build_kernel
from twinbench.build.kernel_sources import (
    KernelSource,
    find_image_source,
    find_own_source,
    names_a_path,
)
from twinbench.build.microcode import Microcode, check_loadable, find_microcode, store_microcode
from twinbench.build.mirror import list_mirror_kernels
from twinbench.build.own_image import digest_image, find_own_image, import_image
from twinbench.errors import BuildError, InputError, PlanError
from twinbench.host.appliance import is_appliance
from twinbench.model.host import HostSetup
from twinbench.model.image import ImageDefinition
from twinbench.model.platform import Processor
from twinbench.model.spec import Built, Container, StoredKernel, Unbuilt
from twinbench.plan.model import Arm, Plan
from twinbench.progress import Progress
from twinbench.text import list_words


def find_build(
    plan: Plan,
    image: ImageDefinition,
    folder: Path,
    cpu: Processor | None = None,
    containers: tuple[Container, ...] = (),
) -> Built | Unbuilt:
    """`cpu` is the one that microcode is for, if not this machine's."""
    built = find_built(partial(build_for_plan, plan, image, folder, cpu=cpu, containers=containers))
    return built or Unbuilt(
        image=image,
        folder=str(folder),
        digests=digest_own_files(plan, folder, cpu),
        containers=containers,
    )


def build_for_plan(
    plan: Plan,
    wanted: ImageDefinition,
    folder: Path,
    progress: Progress,
    cpu: Processor | None = None,
    containers: tuple[Container, ...] = (),
) -> Built:
    own_kernels, own_images = find_own_files(plan, folder)
    image = build_image(wanted, progress)
    imported = {name: import_image(path, progress).name for name, path in own_images.items()}
    kernels = {}
    for name, source in find_kernel_sources(plan, own_kernels, image).items():
        kernel = build_kernel(source, image, progress)
        kernels[name] = StoredKernel(folder=kernel.folder.name, release=kernel.release)
    microcode = {
        name: store_microcode(found, progress)
        for name, found in _find_microcodes(plan, folder, cpu).items()
    }
    for container in containers:
        store_container(container, progress)
    return Built(
        image=image.manifest,
        kernels=kernels,
        own_images=imported,
        microcode=microcode,
        containers=containers,
    )


def digest_own_files(plan: Plan, folder: Path, cpu: Processor | None = None) -> dict[str, str]:
    kernels, images = find_own_files(plan, folder)
    digests = {name: source.digest() for name, source in kernels.items()}
    digests |= {name: found.digest() for name, found in _find_microcodes(plan, folder, cpu).items()}
    return digests | {name: digest_image(path) for name, path in images.items()}


def check_microcode(plan: Plan, folder: Path, host: HostSetup, at_hand: bool) -> list[str]:
    """Its warnings. Whether a file fits the CPU shows only on the machine that is to load it."""
    found, warnings = _find_microcodes(plan, folder, host.processor), []
    for arm in plan.arms:
        if arm.microcode and (host.processor or (at_hand and is_appliance())):
            with blamed_on(plan, arm, "microcode"):
                warnings.append(check_loadable(arm.microcode, found[arm.microcode], host.processor))
    return list(dict.fromkeys(filter(None, warnings)))


def _find_microcodes(plan: Plan, folder: Path, cpu: Processor | None) -> dict[str, Microcode]:
    found = {}
    for arm in plan.arms:
        if arm.microcode and arm.microcode not in found:
            with blamed_on(plan, arm, "microcode"):
                found[arm.microcode] = find_microcode(arm.microcode, folder, cpu)
    return found


def find_kernel_sources(
    plan: Plan, own: Mapping[str, KernelSource], image: Image
) -> dict[str, KernelSource]:
    sources = {"default": find_image_source("default", image)}
    for arm in plan.arms:
        for key, name in _named_kernels(arm).items():
            with blamed_on(plan, arm, key):
                sources[name] = own.get(name) or _find_version(name, image)
    return sources


def _find_version(name: str, image: Image) -> KernelSource:
    """The image's own goes first. The appliance has no mirror to ask."""
    try:
        return find_image_source(name, image)
    except InputError as lacking:
        if is_appliance():
            raise
        try:
            offered = list_mirror_kernels()
        except BuildError as error:
            raise InputError(
                lacking.message, f"{lacking.hint} For another: {error.message}"
            ) from error
        if found := next((kernel for kernel in offered if name in kernel.names), None):
            return found
        series = list_words((kernel.names[0] for kernel in offered), 20)
        hint = f"{lacking.hint} The mirror has {series}: see `twinbench kernels --mirror`."
        raise InputError(f"{lacking.message}, and nor has the Debian mirror", hint) from None


def _named_kernels(arm: Arm) -> dict[str, str]:
    named = {"kernel": arm.kernel, "host_kernel": arm.host_kernel}
    return {key: name for key, name in named.items() if name}


def find_own_files(plan: Plan, folder: Path) -> tuple[dict[str, KernelSource], dict[str, Path]]:
    kernels, images = {}, {}
    for arm in plan.arms:
        for key, name in _named_kernels(arm).items():
            if names_a_path(name):
                with blamed_on(plan, arm, key):
                    kernels[name] = find_own_source(name, folder)
        if arm.image:
            with blamed_on(plan, arm, "image"):
                images[arm.image] = find_own_image(arm.image, folder)
    return kernels, images


@contextmanager
def blamed_on(plan: Plan, arm: Arm, key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise PlanError(plan.source, f"arms.{arm.name}.{key}", error.message, error.hint) from error

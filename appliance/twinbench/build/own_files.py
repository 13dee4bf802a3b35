"""The kernels and disk images that a plan's arms name."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from twinbench.build.image import Image
from twinbench.build.kernel_sources import (
    KernelSource,
    find_image_source,
    find_own_source,
    names_a_path,
)
from twinbench.build.own_image import find_own_image
from twinbench.errors import InputError, PlanError
from twinbench.plan.model import Arm, Plan


def find_kernel_sources(
    plan: Plan, own: Mapping[str, KernelSource], image: Image
) -> dict[str, KernelSource]:
    sources = {"default": find_image_source("default", image)}
    for arm in plan.arms:
        for key, name in _named_kernels(arm).items():
            with blamed_on(plan, arm, key):
                sources[name] = own.get(name) or find_image_source(name, image)
    return sources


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

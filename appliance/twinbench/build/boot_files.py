"""The files that a run's machines boot from, found again in the cache."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from twinbench import paths
from twinbench.build.containers import DISK, container_folder
from twinbench.build.disks import make_payload
from twinbench.build.image import Image, image_folder, open_image, verify_image
from twinbench.build.integrity import verify_folder
from twinbench.errors import RefusedError
from twinbench.model.spec import Built
from twinbench.plan.model import Arm

_START_ANEW = "Rounds from different builds must not be mixed: start a new run."


class BootFiles(NamedTuple):
    """A cache folder's name stands for its content."""

    image: Image
    payload: Path
    kernels: Mapping[str, Path]  # an arm's `kernel`, or "default" -> folder
    own_images: Mapping[str, Path]  # an arm's `image` -> folder
    containers: Mapping[str, Path] = {}  # a disk's label -> that disk


def kernel_volume(folder: Path, name: str) -> str:
    return f"kernel-{folder.name}-{name}"


def find_stored_image(built: Built) -> Image:
    """Refuses unless the cache still has the very files that the run began with."""
    folder = image_folder(built.image.name, built.image.inputs)
    if not folder.is_dir() or open_image(folder).manifest.digests != built.image.digests:
        raise RefusedError("The image that this run began with is gone or rebuilt.", _START_ANEW)
    for name, path in list_folders(built):
        if not path.is_dir():
            raise RefusedError(f"The run's copy of {name} is gone from the cache.", _START_ANEW)
    return Image(folder, built.image)


def find_boot_files(built: Built, workload_files: Mapping[str, bytes], work: Path) -> BootFiles:
    image, kernels, own = find_stored_image(built), kernel_folders(built), own_image_folders(built)
    verify_image(image)
    containers = set(container_folders(built).values())
    for folder in {*kernels.values(), *own.values(), *containers}:
        verify_folder(folder)
    disks = {folder.name: folder / DISK for folder in sorted(containers)}
    return BootFiles(image, make_payload(image, workload_files, work), kernels, own, disks)


def name_kernel(arm: Arm) -> str | None:
    """Which of a run's kernels it boots. None if it brings its own."""
    if arm.image or (arm.virt in ("metal", "machine") and not arm.kernel):
        return None
    return arm.kernel or "default"


def list_folders(built: Built) -> list[tuple[str, Path]]:
    """All that a run keeps in the cache beside its image, each with its name in the plan."""
    kinds = kernel_folders, own_image_folders, microcode_folders, container_folders
    return [each for folders in kinds for each in folders(built).items()]


def container_folders(built: Built) -> dict[str, Path]:
    return {each.reference: container_folder(each) for each in built.containers}


def microcode_folders(built: Built) -> dict[str, Path]:
    return {name: paths.cache() / "microcode" / x.folder for name, x in built.microcode.items()}


def kernel_folders(built: Built) -> dict[str, Path]:
    return {name: paths.cache() / "kernels" / each.folder for name, each in built.kernels.items()}


def own_image_folders(built: Built) -> dict[str, Path]:
    return {name: paths.cache() / "own-images" / each for name, each in built.own_images.items()}

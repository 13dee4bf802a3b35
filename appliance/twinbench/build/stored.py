"""The files that a stored run's guests boot from, found again in the cache."""

from pathlib import Path

from twinbench import paths
from twinbench.build.disks import make_payload
from twinbench.build.image import Image, image_folder, open_image, verify_image
from twinbench.build.integrity import verify_folder
from twinbench.build.own_image import write_adoption_seed
from twinbench.errors import RefusedError
from twinbench.machines.libvirt.context import BootFiles
from twinbench.model.image import Manifest
from twinbench.model.spec import Spec
from twinbench.store.reader import Run

_START_ANEW = "Rounds from different builds must not be mixed: start a new run."


def find_stored_image(spec: Spec) -> Image:
    """Refuses unless the cache still has the very image, kernels and own images of the run."""
    manifest = Manifest.model_validate(spec.image)
    folder = image_folder(manifest.name, manifest.inputs)
    if not folder.is_dir() or open_image(folder).manifest.digests != manifest.digests:
        raise RefusedError("The image that this run began with is gone or rebuilt.", _START_ANEW)
    for name, path in (kernel_folders(spec) | own_image_folders(spec)).items():
        if not path.is_dir():
            raise RefusedError(f"The run's copy of {name} is gone from the cache.", _START_ANEW)
    return Image(folder, manifest)


def find_boot_files(run: Run, work: Path) -> BootFiles:
    image = find_stored_image(run.spec)
    verify_image(image)
    for folder in {*kernel_folders(run.spec).values(), *own_image_folders(run.spec).values()}:
        verify_folder(folder)
    return BootFiles(
        image=image.folder,
        image_digest=image.digest,
        payload=make_payload(image, run.files(), work),
        kernels=kernel_folders(run.spec),
        own_images=own_image_folders(run.spec),
        write_seed=write_adoption_seed,
    )


def kernel_folders(spec: Spec) -> dict[str, Path]:
    return {name: paths.cache() / "kernels" / each.folder for name, each in spec.kernels.items()}


def own_image_folders(spec: Spec) -> dict[str, Path]:
    return {name: paths.cache() / "own-images" / folder for name, folder in spec.own_images.items()}

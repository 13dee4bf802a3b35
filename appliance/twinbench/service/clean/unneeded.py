"""Images and kernels, in the cache and in libvirt's folder, that no stored run needs."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from twinbench.build.boot_files import list_folders
from twinbench.build.cache import remove_built
from twinbench.build.image import image_folder
from twinbench.build.inventory import list_built
from twinbench.machines.protocols import Item
from twinbench.model.spec import Built
from twinbench.service.clean.items import Inventory, size_on_disk
from twinbench.store.catalog import run_files
from twinbench.store.reader import Run

_KINDS = {
    "images": "image",
    "kernels": "kernel",
    "own-images": "own image",
    "containers": "container",
    "microcode": "microcode",
    "machines": "machine image",
}


class Needs(NamedTuple):
    folders: dict[Path, list[str]]  # in the cache -> the runs that need it
    digests: set[str]  # in the names of uploaded volumes


def find_needs(release_finished: bool) -> Needs:
    """Raises a StoreError if a run cannot be read, since it might need anything."""
    needs = Needs({}, set())
    for run_file in run_files():
        with Run(run_file) as run:
            state = run.status().state
            over = state == "finished" or (state == "failed" and not run.round_seconds())
            if run.spec.built and not (release_finished and over and not run.is_live()):
                _add_needs(needs, run_file.stem, run.spec.built)
    return needs


def add_unneeded_folders(inventory: Inventory, needs: Needs) -> None:
    for folder in list_built():
        kind = _KINDS[folder.parent.name]
        if runs := needs.folders.get(folder):
            more = f" and {len(runs) - 1} more" if runs[1:] else ""
            inventory.kept.append(f"The {kind} {folder.name}: for run {runs[0]}{more}.")
        else:
            remove = partial(remove_built, folder)
            inventory.items.append(Item(kind, str(folder), size_on_disk(folder), remove))


def _add_needs(needs: Needs, run: str, built: Built) -> None:
    folders = {folder for _, folder in list_folders(built)}
    needs.digests.update(folder.name for folder in folders)
    needs.digests.update(digest[:16] for digest in built.image.digests.values())
    folders.add(image := image_folder(built.image.name, built.image.inputs))
    folders.add(image.with_name(built.image.base or image.name))
    for folder in folders:
        needs.folders.setdefault(folder, []).append(run)

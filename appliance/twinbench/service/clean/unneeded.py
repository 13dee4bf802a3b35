"""Images and kernels, in the cache and in libvirt's folder, that no stored run needs."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from twinbench.build.cache import remove_built
from twinbench.build.image import image_folder
from twinbench.build.inventory import list_built
from twinbench.build.stored import kernel_folders, own_image_folders
from twinbench.host.appliance import BUILT_IN
from twinbench.machines.libvirt.volumes import RECEIPT, Pool
from twinbench.model.spec import Spec
from twinbench.service.clean.items import Inventory, Item, size_on_disk
from twinbench.store.catalog import run_files
from twinbench.store.reader import Run

_KINDS = {"images": "image", "kernels": "kernel", "own-images": "own image"}
# As hypervisor.site and hypervisor.own_image name them.
_UPLOAD = re.compile(r"(?:(?:image|kernel)-([0-9a-f]{16})-.+|own-([0-9a-f-]{16,})\.qcow2.*)")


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
            if not (release_finished and over and not run.is_live()):
                _add_needs(needs, run_file.stem, run.spec)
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


def find_unneeded_uploads(pool: Pool, needs: Needs | None) -> Iterator[Item]:
    """Those that were cut short, and with `needs` also whole ones that are not among them."""
    names = set(pool.names())
    for name in sorted({name.removesuffix(RECEIPT) for name in names}):
        if (match := _UPLOAD.fullmatch(name)) and not (BUILT_IN / "pool" / name).exists():
            whole = {name, f"{name}{RECEIPT}"} <= names
            if not whole or (needs and (match[1] or match[2]) not in needs.digests):
                yield Item("volume", name, pool.size(name), partial(pool.delete_upload, name))


def _add_needs(needs: Needs, run: str, spec: Spec) -> None:
    folders = {*kernel_folders(spec).values(), *own_image_folders(spec).values()}
    needs.digests.update(folder.name for folder in folders)
    if isinstance(digests := spec.image.get("digests"), dict):
        folders.add(image_folder(str(spec.image["name"]), str(spec.image["inputs"])))
        needs.digests.update(digest[:16] for digest in digests.values())
    for folder in folders:
        needs.folders.setdefault(folder, []).append(run)

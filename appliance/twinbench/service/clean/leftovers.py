"""What runners and builds that were killed have left behind."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from twinbench import paths
from twinbench.build.cache import remove_built, work_folder
from twinbench.build.inventory import list_abandoned
from twinbench.machines.protocols import Item, Resource
from twinbench.service.clean.items import Inventory, size_on_disk
from twinbench.store.catalog import run_file_of
from twinbench.store.leftovers import SUFFIXES, remove_leftovers
from twinbench.store.ownership import is_owned, private_file

_KINDS = {".sock": "socket", ".work": "work folder"}


def add_left_on_host(inventory: Inventory, resources: Sequence[Resource], may_reboot: bool) -> bool:
    """Returns whether any stay, because their runs may be live."""
    kept = {}
    for each in resources:
        if reason := _why_keep(each):
            what = "files" if each.kind in ("files", "settings") else "guests and disks"
            kept[each.run] = f"The {what} of run {each.run}: {reason}."
        elif each.reboots and not may_reboot:
            inventory.kept.append(f"The {each.kind} {each.name}: --allow-reboot ends them.")
        else:
            inventory.items.append(each)
    inventory.kept += kept.values()
    return bool(kept)


def find_left_files() -> Iterator[Item]:
    for run_file in _list_run_names():
        if is_owned(run_file):
            continue
        left = [private_file(run_file, suffix) for suffix in SUFFIXES]
        if not run_file.exists():  # deleted, or killed while it was being made
            left += [run_file.with_suffix(suffix) for suffix in (".new", ".new-journal")]
            left += [private_file(run_file, suffix) for suffix in (".log", ".lock")]
        for path in filter(Path.exists, left):
            remove = partial(remove_leftovers, run_file, [path])
            yield Item(_KINDS.get(path.suffix, "file"), str(path), size_on_disk(path), remove)
    for target in list_abandoned():
        work, remove = work_folder(target), partial(remove_built, target, only_work=True)
        yield Item("work folder", str(work), size_on_disk(work), remove)


def _list_run_names() -> list[Path]:
    """The file of every run that has had an owner here, whether or not it still exists."""
    runs = paths.home() / "runs"
    return [runs / f"{lock.stem}.db" for lock in sorted((runs / ".live").glob("*.lock"))]


def _why_keep(resource: Resource) -> str | None:
    if resource.claim == "live" or is_owned(run_file_of(resource.run)):
        return "it is live"
    if resource.claim == "elsewhere":
        return "it was started from another machine, so it may be live"
    return None

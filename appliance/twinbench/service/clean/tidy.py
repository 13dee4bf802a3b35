"""One `twinbench clean`, from looking to removing."""

import contextlib

from twinbench.errors import HostError, StoreError
from twinbench.machines.address import is_local
from twinbench.machines.local_queue import HERE, take_turn
from twinbench.machines.registry import open_backend
from twinbench.service.clean.items import Inventory
from twinbench.service.clean.leftovers import add_left_on_host, find_left_files
from twinbench.service.clean.unneeded import Needs, add_unneeded_folders, find_needs


class _Busy(Exception):
    pass


def tidy(
    uri: str | None, *, remove: bool, images: bool, finished: bool, allow_reboot: bool = False
) -> Inventory:
    inventory, backend = Inventory(), open_backend(uri)
    with contextlib.ExitStack() as stack:
        # Images are shared with runs that other folders or users hold, whose needs we cannot see.
        idle = _keep_runs_waiting(stack, backend.uri)
        needs = _find_needs(inventory, idle, finished) if images else None
        try:
            resources, uploads = stack.enter_context(backend.list_stored())
            in_use = add_left_on_host(inventory, resources, allow_reboot)
            for each in uploads if idle and not in_use else ():
                if not each.whole or (needs and each.digest not in needs.digests):
                    inventory.items.append(each)
        except HostError as error:
            inventory.problems.append(error.message)
        inventory.items += find_left_files()
        if needs:
            add_unneeded_folders(inventory, needs)
        for item in inventory.items if remove else ():
            item.try_to_remove()
    return inventory


def _keep_runs_waiting(stack: contextlib.ExitStack, uri: str) -> bool:
    """False if one has the host already, or waits for it."""

    def give_up(*_: object) -> None:
        raise _Busy

    try:
        for host in (HERE,) if is_local(uri) else (HERE, uri):
            stack.enter_context(take_turn(host, "clean", give_up))
    except _Busy:
        return False
    return True


def _find_needs(inventory: Inventory, idle: bool, finished: bool) -> Needs | None:
    if not idle:
        inventory.kept.append("All images and kernels: a run is live on this host.")
        return None
    try:
        return find_needs(finished)
    except StoreError as error:
        inventory.kept.append(
            f"All images and kernels: a run that cannot be read may need them. {error.message}"
        )
        return None

"""twinbench clean."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from twinbench.cli.options import host_option
from twinbench.cli.output import json_option, show, show_json
from twinbench.errors import InputError, TwinbenchError
from twinbench.text import columns, plural

if TYPE_CHECKING:
    from twinbench.service.clean.items import Inventory

_KEYS = ("kind", "name", "size", "removed", "problem")


@click.command()
@click.option("--remove", "--yes", "-y", is_flag=True, help="Remove what is listed.")
@click.option("--images", is_flag=True, help="Also images and kernels that no stored run needs.")
@click.option(
    "--finished",
    is_flag=True,
    help="Also those that only finished runs need; no rounds can then be added to them.",
)
@host_option("The libvirt or the ssh:// machine to look in.", "Run it once for each.")
@click.option(
    "--allow-reboot", is_flag=True, help="Reboot a machine that still has an arm's settings."
)
@json_option
def clean(
    remove: bool, images: bool, finished: bool, uri: str | None, allow_reboot: bool, as_json: bool
) -> None:
    """List what killed runs and builds have left behind, and remove it on request.

    It touches only what twinbench made: never a stored run, and nothing of a live one.
    """
    from twinbench.host.appliance import is_appliance
    from twinbench.service.clean.tidy import tidy

    if (images or finished) and is_appliance():
        raise InputError("The appliance cannot build its image again.", "Leave out that option.")
    found = tidy(
        uri, remove=remove, images=images or finished, finished=finished, allow_reboot=allow_reboot
    )
    if as_json:
        items = [{key: getattr(item, key) for key in _KEYS} for item in found.items]
        show_json(items=items, kept=found.kept, problems=found.problems)
    else:
        show(_describe(found, remove))
    if problems := [*found.problems, *filter(None, (item.problem for item in found.items))]:
        raise TwinbenchError("\n".join(problems), "The rest was done. Run `twinbench doctor`.")


def _describe(found: Inventory, remove: bool) -> str:
    items = [item for item in found.items if item.removed == remove]
    total = f"{plural(len(items), 'item')}, {_mib(sum(item.size for item in items))}"
    lines = []
    if items:
        lines.append(columns([[item.kind, _mib(item.size), item.name] for item in items], {1}))
    lines += [f"Kept: {text[0].lower()}{text[1:]}" for text in found.kept]
    if not found.items:
        lines.append("Found nothing to remove.")
    else:
        lines.append(f"Removed {total}." if remove else f"{total}. Add --remove to remove them.")
    return "\n".join(lines)


def _mib(size: int) -> str:
    return f"{size / 2**20:.1f} MiB"

"""twinbench appliance: what the TUI's Appliance screen does, for serial lines and SSH."""

from dataclasses import asdict
from typing import Any, Literal

import click

from twinbench.cli.output import json_option, note, show, show_json
from twinbench.errors import InputError, RefusedError
from twinbench.text import columns

_force_option = click.option("--force", is_flag=True, help="Even if that interrupts a run.")


class _OnlyOnAppliance(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        from twinbench.host.appliance import require_appliance

        require_appliance()
        return super().invoke(ctx)


@click.group()
def appliance() -> None:
    """On the bootable appliance: its address, its scratch disk and its power."""


appliance.command_class = _OnlyOnAppliance


@appliance.command()
@json_option
def status(as_json: bool) -> None:
    """Show the address, where reports go, and what this boot has to say."""
    from twinbench.appliance.status import read_status

    found = read_status()
    if as_json:
        show_json(**asdict(found))
    else:
        show("\n".join([columns(list(found.describe().items())), *found.notices]))


@appliance.command()
def connect() -> None:
    """Ask for an address by DHCP, until the next boot."""
    from twinbench.appliance import network

    network.connect()
    note("Asking. `twinbench appliance status` shows the address once there is one.")


@appliance.command()
@click.argument("name", metavar="[DISK]", required=False)
@click.option("--erase", is_flag=True, help="Do not ask.")
def scratch(name: str | None, erase: bool) -> None:
    """List the host's disks, or ERASE one to hold storage trials."""
    from twinbench.appliance.scratch import erase_for_scratch, find_disk, offer_disks

    if name is None:
        show("\n".join(disk.describe() for disk in offer_disks()) or "The host has no other disk.")
        return
    disk = find_disk(name)
    if not erase:
        note(f"ALL DATA on this disk will be lost: {disk.describe()}")
        typed = click.prompt("Type its path to erase it", "", show_default=False, err=True)
        if typed != disk.path:
            raise InputError("Nothing was erased.", f"To go ahead, type {disk.path}")
    erase_for_scratch(disk)
    show(f"Storage trials now run on {disk.path}.")


@appliance.command()
@click.argument(
    "hypervisor", type=click.Choice(["kvm", "xen"], case_sensitive=False), required=False
)
@_force_option
def reboot(hypervisor: Literal["kvm", "xen"] | None, force: bool) -> None:
    """Reboot, into the other hypervisor if you name it."""
    from twinbench.machines.metal.boot_menu import BootEntry, current_hypervisor, reboot_into

    _refuse_if_measuring(force)
    reboot_into(BootEntry(hypervisor or current_hypervisor()))


@appliance.command("power-off")
@_force_option
def power_off(force: bool) -> None:
    """Power the host off."""
    from twinbench.machines.metal import boot_menu

    _refuse_if_measuring(force)
    boot_menu.power_off()


@appliance.command("boots-first")
def boots_first() -> None:
    """Say that this host's BIOS boots the stick first, so that plans may reboot it."""
    from twinbench.machines.metal import firmware

    firmware.vouch_for_boot_order()
    show("Plans may now reboot this host.")


@appliance.command("next", hidden=True)
def go_on() -> None:
    """For the appliance's own services."""
    from twinbench.appliance.unattended import do_what_is_due

    do_what_is_due()


def _refuse_if_measuring(force: bool) -> None:
    from twinbench.store.catalog import live_run_files

    if not force and (live := [path.stem for path in live_run_files()]):
        raise RefusedError(f"Run {live[0]} is going on.", "Stop it first, or add --force.")

"""twinbench build."""

from functools import partial
from pathlib import Path

import click

from twinbench.cli.output import build_progress, json_option, show, show_json

_refresh_option = click.option(
    "--refresh", is_flag=True, help="Build again, with today's packages."
)
_validate_option = click.option(
    "--validate", "only_validate", is_flag=True, help="Only run `packer validate`."
)


@click.group()
def build() -> None:
    """Build an image with Packer."""


@build.command()
@click.option("--image", "name", default="base", show_default=True, help="A name or a .toml file.")
@_refresh_option
@_validate_option
@json_option
def guest(name: str, refresh: bool, only_validate: bool, as_json: bool) -> None:
    """Build a guest image, unless the cache has it. Runs do this by themselves."""
    from twinbench.build.definition import find_definition
    from twinbench.build.image import validate
    from twinbench.service.building import build_guest

    definition = find_definition(name)
    if only_validate:
        validate(definition)
        show_json(valid=True) if as_json else show("Packer finds the guest template valid.")
        return
    with build_progress() as progress:
        image = build_guest(definition, progress, refresh)
    if as_json:
        show_json(folder=image.folder, manifest=image.manifest.model_dump())
    else:
        show(f"Image {definition.name}, built {image.manifest.built}, is ready in {image.folder}")


@build.command()
@click.option("--image", "name", default="full", show_default=True, help="The guest image inside.")
@_refresh_option
@_validate_option
@json_option
def appliance(name: str, refresh: bool, only_validate: bool, as_json: bool) -> None:
    """Build the bootable appliance, for a USB stick or a BMC's virtual media."""
    from twinbench.build.appliance import build_appliance, validate_appliance
    from twinbench.build.definition import find_definition
    from twinbench.service.building import build_between_runs

    definition = find_definition(name)
    if only_validate:
        validate_appliance()
        show_json(valid=True) if as_json else show("Packer finds the appliance template valid.")
        return
    with build_progress() as progress:
        built = build_between_runs(partial(build_appliance, definition, refresh=refresh), progress)
    if as_json:
        show_json(folder=built.folder, raw=built.raw, qcow2=built.qcow2, manifest=built.manifest)
    else:
        show(f"For a stick of 16 GB or more: {built.raw}\nFor a virtual machine: {built.qcow2}")


@build.command()
@click.option(
    "--format", "kind", type=click.Choice(["ova", "vhdx", "raw", "qcow2"], case_sensitive=False)
)
@click.option(
    "--ssh-key", type=click.Path(path_type=Path), metavar="FILE", help="Public keys for root."
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Default: twinbench-machine.FORMAT.",
)
@_refresh_option
@_validate_option
@json_option
def machine(
    kind: str | None,
    ssh_key: Path | None,
    output: Path | None,
    refresh: bool,
    only_validate: bool,
    as_json: bool,
) -> None:
    """Build a small system for VMware, Hyper-V, EC2, Proxmox or Xen, to measure by SSH."""
    from twinbench.build.machine import validate_machine
    from twinbench.service.building import export_machine

    if only_validate:
        validate_machine()
        show_json(valid=True) if as_json else show("Packer finds the machine's template valid.")
        return
    if not (kind and ssh_key):
        raise click.UsageError("Give --format and --ssh-key.")
    target = output or Path(f"twinbench-machine.{kind}")
    with build_progress() as progress:
        export_machine(kind, ssh_key, target, progress, refresh)
    if as_json:
        show_json(file=target.absolute())
    else:
        show(f"Import {target} and boot it. Then: twinbench doctor --connect ssh://root@ADDRESS")

"""twinbench record and twinbench replay."""

import sys
from pathlib import Path
from typing import Any

import click

from twinbench.cli.options import plan_options, viewing_options
from twinbench.cli.running import print_option, show_plan, start_plan


class _Verbatim(click.Command):
    """The recorder reads its own options, which are then the same wherever it runs."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.params["arguments"] = args
        return []


@click.command(cls=_Verbatim)
def record(arguments: list[str]) -> None:
    """Capture a live process's footprint, for replay."""
    from twinbench import recorder

    sys.exit(recorder.main(arguments, "twinbench record"))


@click.command()
@click.argument("footprints", nargs=-1, required=True, metavar="FOOTPRINT...")
@click.option("--arms", metavar="PLAN", help="Take this plan's arms. Default: mitigations.")
@click.option("--cmdlines", nargs=2, metavar="A B", help="Or two kernel command lines.")
@print_option
@plan_options
@viewing_options
def replay(
    footprints: tuple[str, ...],
    arms: str | None,
    cmdlines: tuple[str, str] | None,
    print_plan: bool,
    **options: Any,
) -> None:
    """Measure what a recorded footprint costs in each arm.

    \b
    twinbench replay web.json --arms pv-vs-hvm
    twinbench replay web.json --cmdlines pti=off pti=on
    """
    from twinbench import paths
    from twinbench.service.plans import DEFAULT_ARMS, open_plan, plan_for_cmdlines, plan_for_replay

    if arms and cmdlines:
        raise click.UsageError("Give --arms or --cmdlines, not both.")
    base = plan_for_cmdlines(*cmdlines, ["replay"]) if cmdlines else open_plan(arms or DEFAULT_ARMS)
    folder = Path.cwd() if base.folder == paths.SHIPPED_PLANS else base.folder
    plan_file = plan_for_replay(footprints, base, folder)
    (show_plan if print_plan else start_plan)(plan_file, **options)

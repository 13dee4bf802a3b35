"""The commands that take a plan: check, run and compare."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from twinbench.cli.completion import complete_plan
from twinbench.cli.consent import with_consent
from twinbench.cli.options import plan_options, typed_command, viewing_options, workload_options
from twinbench.cli.output import build_progress, json_option, note, show, show_json
from twinbench.errors import HostError

if TYPE_CHECKING:
    from twinbench.model.requests import PlanFile


@click.command()
@click.argument("plan", shell_complete=complete_plan)
@plan_options
@click.option(
    "--host",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Check it for the host that `doctor --save` described in this file.",
)
@json_option
def check(plan: str, host: Path | None, as_json: bool, **options: Any) -> None:
    """Validate a plan, expand it and estimate its time, without booting anything."""
    from twinbench.model.requests import RunOptions
    from twinbench.service.plans import open_plan
    from twinbench.service.preview import describe_offers, format_offers
    from twinbench.service.proposing import propose_for_file, propose_run, refuse_down

    plan_file, asked = open_plan(plan), RunOptions(**options)
    offers = propose_for_file(plan_file, asked, host) if host else propose_run(plan_file, asked)
    show_json(**describe_offers(offers)) if as_json else show(format_offers(offers))
    refuse_down(offers)


@click.command()
@click.argument("plan", shell_complete=complete_plan)
@plan_options
@viewing_options
def run(plan: str, **options: Any) -> None:
    """Run a plan: a file, or a name from `twinbench plans`."""
    from twinbench.service.plans import open_plan

    start_plan(open_plan(plan), **options)


@click.command()
@click.argument("a", metavar="CMDLINE")
@click.argument("b", metavar="CMDLINE")
@workload_options
@plan_options
@viewing_options
def compare(a: str, b: str, workloads: list[str], **options: Any) -> None:
    """Compare two kernel command lines, without a plan file. The first is the control.

    \b
    twinbench compare pti=off pti=on -w syscall -w fork
    twinbench compare "" mitigations=off -w syscall fork
    """
    from twinbench.service.plans import plan_for_cmdlines

    start_plan(plan_for_cmdlines(a, b, workloads), **options)


def start_plan(plan_file: PlanFile, **options: Any) -> None:
    from twinbench.cli.following import follow, split_options
    from twinbench.service.proposing import propose_run
    from twinbench.service.starting import start_run

    asked, viewing = split_options(options)
    offers = propose_run(plan_file, asked)
    for name, _, answer in offers:
        about = f"{name}: " * (len(offers) > 1)
        if isinstance(answer, HostError):
            note(f"{about}{answer.message}\nThe others go on, and it can be resumed.")
        elif why := answer.host.why_emulated:
            guests = "guests will be emulated" if not answer.host.machines else "it is emulated"
            note(f"{about}NO HARDWARE VIRTUALIZATION: {guests}. {why}")

    def start(allowed: bool) -> list[Path]:
        with build_progress() as progress:
            given = asked._replace(allow_reboot=allowed)
            return start_run(offers, given, typed_command(), progress)

    follow(with_consent(start, asked.allow_reboot), viewing, started_here=True)

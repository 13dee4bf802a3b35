"""The commands that take a plan: check, run and compare."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from twinbench.cli.completion import complete_plan
from twinbench.cli.options import name_workloads, plan_options, viewing_options, workload_options
from twinbench.cli.output import build_progress, json_option, note, show, show_json

if TYPE_CHECKING:
    from twinbench.analysis.gate import Gate
    from twinbench.planning.plan_files import PlanFile


@click.command()
@click.argument("plan", shell_complete=complete_plan)
@plan_options
@json_option
def check(plan: str, as_json: bool, uris: tuple[str, ...], **options: Any) -> None:
    """Validate a plan, expand it and estimate its time, without booting anything."""
    from twinbench.cli.preview import describe_proposal, format_proposal
    from twinbench.planning.plan_files import open_plan
    from twinbench.planning.proposal import Options, propose

    if len(uris) > 1:
        from twinbench.cli.hosts import check_hosts

        check_hosts(open_plan(plan), Options(**options), uris, as_json)
        return
    proposal = propose(open_plan(plan), Options(**options, uri=next(iter(uris), None)))
    show_json(**describe_proposal(proposal)) if as_json else show(format_proposal(proposal))


@click.command()
@click.argument("plan", shell_complete=complete_plan)
@plan_options
@viewing_options
def run(plan: str, **options: Any) -> None:
    """Run a plan: a file, or a name from `twinbench plans`."""
    from twinbench.planning.plan_files import open_plan

    start_plan(open_plan(plan), **options)


@click.command()
@click.argument("a", metavar="CMDLINE")
@click.argument("b", metavar="CMDLINE")
@workload_options
@plan_options
@viewing_options
def compare(
    a: str, b: str, workloads: tuple[str, ...], more_workloads: tuple[str, ...], **options: Any
) -> None:
    """Compare two kernel command lines, without a plan file. The first is the control.

    \b
    twinbench compare pti=off pti=on -w syscall -w fork
    twinbench compare "" mitigations=off -w syscall fork
    """
    from twinbench.planning.plan_files import plan_for_cmdlines

    names = name_workloads(*workloads, *more_workloads)
    start_plan(plan_for_cmdlines(a, b, names), **options)


def start_plan(
    plan_file: PlanFile,
    detach: bool,
    plain: bool,
    gate: Gate | None,
    as_json: bool,
    uris: tuple[str, ...],
    **options: Any,
) -> None:
    from twinbench.cli.following import Viewing, follow
    from twinbench.planning.proposal import Options, propose
    from twinbench.service.starting import start_run

    viewing = Viewing(detach, plain, gate, as_json)
    options["limit"] = viewing.limit
    if len(uris) > 1:
        from twinbench.cli.hosts import run_on_hosts

        run_on_hosts(plan_file, Options(**options), uris, viewing)
        return
    proposal = propose(plan_file, Options(**options, uri=next(iter(uris), None)))
    if proposal.bench.why_emulated:
        note(f"NO HARDWARE VIRTUALIZATION: guests will be emulated. {proposal.bench.why_emulated}")
    with build_progress() as progress:
        run_file = start_run(proposal, ["twinbench", *sys.argv[1:]], progress)
    follow(run_file, viewing, started_here=True)


COMMANDS: tuple[click.Command, ...] = (check, run, compare)

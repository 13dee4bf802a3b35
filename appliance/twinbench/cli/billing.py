"""twinbench bill."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from twinbench.cli.options import plan_options, typed_command, viewing_options, workload_options
from twinbench.cli.output import build_progress, note, note_going_on, show, show_json
from twinbench.cli.running import start_plan
from twinbench.terminal import can_ask

if TYPE_CHECKING:
    from twinbench.cli.following import Viewing
    from twinbench.model.requests import PlanFile, RunOptions
    from twinbench.service.billing import Side


@click.command()
@workload_options
@click.option(
    "--side",
    type=click.Choice(["guest", "host", "both"]),
    help="Whose mitigations to price. The host's take the appliance, which reboots for each arm. "
    "Default: both where that is possible.",
)
@plan_options
@viewing_options
def bill(workloads: list[str], side: Side | None, **options: Any) -> None:
    """Show what each mitigation costs a workload.

    One guest boots first, to show which mitigations are active. The run then has an arm for each
    with only that one off, an arm with only that one on, an arm with all off, and the default. On
    the appliance a second run does the same for the host's mitigations, and reboots the host.

    \b
    twinbench bill -w syscall
    twinbench bill -w bind varnish --budget 4h
    twinbench bill -w bind --side guest
    """
    from twinbench.cli.following import split_options
    from twinbench.errors import RefusedError
    from twinbench.report.bill_json import describe_bill
    from twinbench.report.bill_wording import NOTHING_ACTIVE, describe_empty_bill
    from twinbench.service.billing import prepare_bill, share_budget

    asked, viewing = split_options(options)  # any mistake in them shows before a guest boots
    with build_progress() as progress:
        guest, host = prepare_bill(workloads, asked, progress, side=side)
    found = guest.plan.bill
    assert found
    if side == "host" and not host:
        problem = "This host uses no mitigation that it could switch off."
        raise RefusedError(problem, "Leave --side out, to price the guest's.")
    plans = [guest] if found.items and side != "host" else []
    _list_active(*plans)
    if host and side != "guest":
        _list_active(host)
        for_host = share_budget(guest, asked)[1] if plans else asked
        plans += [host] * _agrees_to_reboots(host, for_host, ask=not (side or viewing.as_json))
    if len(plans) == 2:
        _run_both(plans, asked, viewing)
    elif plans:
        start_plan(plans[0], **options)
    elif viewing.as_json:
        show_json(run=None, finding=[NOTHING_ACTIVE], bill=describe_bill(found, None))
    else:
        show(describe_empty_bill(found))


def _list_active(*plans: PlanFile) -> None:
    for found in filter(None, (each.plan.bill for each in plans)):
        for item in found.items:
            note(f"Active{' on the host' * (found.side == 'host')}: {item.title} ({item.switch})")


def _agrees_to_reboots(host: PlanFile, options: RunOptions, ask: bool) -> bool:
    """A terminal is asked, since the TUI would cover a mere note at once."""
    from twinbench.service.billing import describe_reboots

    note(f"Pricing the host's mitigations {describe_reboots(host, options)}.")
    if ask and can_ask():
        return click.confirm("Price the host too?", default=True, err=True)
    note("To do without it, give --side guest.")
    return True


def _run_both(plans: list[PlanFile], asked: RunOptions, viewing: Viewing) -> None:
    """The host's starts last, so that its reboots cut off no result, and Ctrl+C prevents them."""
    from twinbench.cli.ending import GateError, UndecidedError
    from twinbench.cli.following import follow
    from twinbench.service.billing import share_budget
    from twinbench.service.proposing import propose_run
    from twinbench.service.starting import start_run
    from twinbench.store.summary import summarise

    def start(plan_file: PlanFile, options: RunOptions) -> Path:
        with build_progress() as progress:
            return start_run(propose_run(plan_file, options), options, typed_command(), progress)[0]

    guest, host = zip(plans, share_budget(plans[0], asked), strict=True)
    first = start(*guest)
    tripped = None
    try:
        follow([first], viewing, started_here=True)
    except (GateError, UndecidedError) as error:
        tripped = error
    if summarise(first).state == "stopped":
        note("The host is not priced, since the guest's run was stopped. Use --side host for it.")
    else:
        note("The host's run follows the guest's, and then reboots the host.")
        note_going_on(start(*host).stem)
    if tripped:
        raise tripped

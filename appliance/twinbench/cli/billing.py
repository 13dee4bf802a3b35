"""twinbench bill."""

from typing import Any

import click

from twinbench.cli.options import name_workloads, plan_options, viewing_options, workload_options
from twinbench.cli.output import build_progress, note, show, show_json
from twinbench.cli.running import start_plan
from twinbench.errors import InputError


@click.command()
@workload_options
@plan_options
@viewing_options
def bill(workloads: tuple[str, ...], more_workloads: tuple[str, ...], **options: Any) -> None:
    """Show what each mitigation costs a workload.

    One guest boots first, to show which mitigations are active. The run then has an arm for each
    with only that one off, an arm with all off, and the default.

    \b
    twinbench bill -w syscall
    twinbench bill -w bind varnish --budget 4h
    """
    from twinbench.campaigns.bill import find_bill, plan_for_bill, propose_probe
    from twinbench.cli.following import Viewing
    from twinbench.planning.proposal import Options
    from twinbench.report.bill_json import describe_bill
    from twinbench.report.bill_wording import NOTHING_ACTIVE, describe_unswitchable

    names = name_workloads(*workloads, *more_workloads)
    # Any mistake in the options shows before the probe boots.
    viewing = Viewing(*(options[key] for key in ("detach", "plain", "gate", "as_json")))
    uri, *others = options["uris"] or [None]
    if others:
        raise InputError(
            "A bill is for one host, since each has its own mitigations.",
            "Start one for each with --detach, then give them to `twinbench report` together.",
        )
    chosen = Options(options["rounds"], options["scale"], options["seconds"], uri)
    with build_progress() as progress:
        found = find_bill(propose_probe(names, chosen), progress)
    if found.items:
        for item in found.items:
            note(f"Active: {item.title} ({item.switch})")
        start_plan(plan_for_bill(found, names), **options)
    elif viewing.as_json:
        show_json(run=None, finding=[NOTHING_ACTIVE], bill=describe_bill(found, None))
    else:
        lines = (f"- {describe_unswitchable(each)}" for each in found.unswitchable)
        show("\n".join([NOTHING_ACTIVE, "", "Out of a guest's reach:", *lines]))


COMMANDS: tuple[click.Command, ...] = (bill,)

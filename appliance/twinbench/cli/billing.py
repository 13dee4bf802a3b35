"""twinbench bill."""

from typing import Any

import click

from twinbench.cli.options import plan_options, viewing_options, workload_options
from twinbench.cli.output import build_progress, note, show, show_json
from twinbench.cli.running import start_plan


@click.command()
@workload_options
@plan_options
@viewing_options
def bill(workloads: list[str], **options: Any) -> None:
    """Show what each mitigation costs a workload.

    One guest boots first, to show which mitigations are active. The run then has an arm for each
    with only that one off, an arm with all off, and the default.

    \b
    twinbench bill -w syscall
    twinbench bill -w bind varnish --budget 4h
    """
    from twinbench.cli.following import split_options
    from twinbench.report.bill_json import describe_bill
    from twinbench.report.bill_wording import NOTHING_ACTIVE, describe_empty_bill
    from twinbench.service.billing import prepare_bill

    asked, viewing = split_options(options)  # any mistake in them shows before a guest boots
    with build_progress() as progress:
        plan_file = prepare_bill(workloads, asked, progress)
    found = plan_file.plan.bill
    assert found
    if found.items:
        for item in found.items:
            note(f"Active: {item.title} ({item.switch})")
        start_plan(plan_file, **options)
    elif viewing.as_json:
        show_json(run=None, finding=[NOTHING_ACTIVE], bill=describe_bill(found, None))
    else:
        show(describe_empty_bill(found))

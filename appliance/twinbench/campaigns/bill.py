"""The plan of a mitigation bill, from what a guest on this host turns out to use."""

from collections.abc import Callable, Sequence
from pathlib import Path

import tomlkit

from twinbench.build.cache import Progress
from twinbench.errors import RefusedError
from twinbench.mitigations.bill import draw_up_bill
from twinbench.plan.model import Bill
from twinbench.plan.reader import read_plan
from twinbench.planning.plan_files import PlanFile
from twinbench.planning.proposal import Options, Proposal, propose
from twinbench.service.probe import probe_guest
from twinbench.text import one_line


def propose_probe(workloads: Sequence[str], options: Options) -> Proposal:
    """The smallest bill, so that a wrong workload or an unfit host shows before anything boots."""
    return propose(plan_for_bill(Bill(), workloads), options)


def find_bill(
    proposal: Proposal, progress: Progress, checkpoint: Callable[[], None] = lambda: None
) -> Bill:
    seen = probe_guest(proposal, proposal.plan.arm(Bill().default), progress, checkpoint)
    if not seen.vulnerabilities:
        raise RefusedError(
            f"Linux {one_line(seen.kernel)} in the guest does not say which mitigations it uses.",
            "Build the image again: twinbench build guest --refresh",
        )
    return draw_up_bill(seen)


def plan_for_bill(bill: Bill, workloads: Sequence[str]) -> PlanFile:
    """The default is set against each other arm, so that every change is a cost and no saving."""
    items = {item.arm: {"cmdline": item.switch} for item in bill.items}
    text = tomlkit.dumps(
        {
            "title": "What does each mitigation cost?",
            "workloads": list(workloads),
            "compare": [[arm, bill.default] for arm in (*items, bill.all_off)],
            "arms": {bill.all_off: {"cmdline": "mitigations=off"}, bill.default: {}, **items},
        }
    )
    return PlanFile(read_plan(text, "bill").model_copy(update={"bill": bill}), text, Path.cwd())

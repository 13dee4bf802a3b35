"""The plan of a mitigation bill, from what a guest on the host turns out to use."""

from collections.abc import Sequence
from dataclasses import replace

from twinbench.errors import RefusedError
from twinbench.mitigations.bill import draw_up_bill
from twinbench.mitigations.observation import Observation
from twinbench.model.requests import PlanFile
from twinbench.plan.model import Bill
from twinbench.text import one_line


def find_bill(seen: Observation) -> Bill:
    if not seen.vulnerabilities:
        raise RefusedError(
            f"Linux {one_line(seen.kernel)} in the guest does not say which mitigations it uses.",
            "Build the image again: twinbench build guest --refresh",
        )
    return draw_up_bill(seen)


def plan_for_bill(bill: Bill, workloads: Sequence[str]) -> PlanFile:
    """The default is set against each other arm, so that every change is a cost and no saving."""
    items = {item.arm: {"cmdline": item.switch} for item in bill.items}
    document = {
        "title": "What does each mitigation cost?",
        "workloads": list(workloads),
        "compare": [[arm, bill.default] for arm in (*items, bill.all_off)],
        "arms": {bill.all_off: {"cmdline": "mitigations=off"}, bill.default: {}, **items},
    }
    made = PlanFile.made("bill", document)
    return replace(made, plan=made.plan.changed(bill=bill))

"""From a workload to a bill that is ready to start."""

from collections.abc import Callable
from pathlib import Path

from textual.content import Content
from textual.screen import Screen

from twinbench.build.cache import Progress
from twinbench.build.image import find_image
from twinbench.campaigns.bill import find_bill, plan_for_bill, propose_probe
from twinbench.errors import TwinbenchError
from twinbench.plan.model import Bill
from twinbench.planning.proposal import Options
from twinbench.report.bill_wording import NOTHING_ACTIVE, describe_unswitchable
from twinbench.service.builder import Builder
from twinbench.workloads.catalog import list_workloads
from twinbench.workloads.definition import Definition
from twinbench_tui import styles
from twinbench_tui.content import GAP, left, line
from twinbench_tui.dialogs.page import Page
from twinbench_tui.dialogs.picker import Picker
from twinbench_tui.starting.building import Building
from twinbench_tui.starting.start import Start
from twinbench_tui.tasks import in_background
from twinbench_tui.widgets.menu import Option


def offer_bill(screen: Screen[None], started: Callable[[Path | None], None]) -> None:
    def offer(workloads: list[Definition]) -> None:
        width = max((len(each.name) for each in workloads), default=0)
        options = [
            Option(each.name, left(line(each.name, styles.STRONG), width) + GAP + line(each.title))
            for each in workloads
        ]
        screen.app.push_screen(
            Picker("What does each mitigation cost which workload?", options), probe
        )

    def probe(workload: str | None) -> None:
        if workload:
            looking = Building("Looking at a guest", lambda *given: _probe(workload, *given))
            screen.app.push_screen(looking, lambda bill: show(workload, bill) if bill else None)

    def show(workload: str, bill: Bill) -> None:
        if bill.items:
            made = plan_for_bill(bill, [workload]), ("bill", "-w", workload)
            screen.app.push_screen(Start(Path("bill"), made), started)
        else:
            rest = (line(f"- {describe_unswitchable(each)}") for each in bill.unswitchable)
            lines = [line(NOTHING_ACTIVE), Content(), line("Out of a guest's reach:"), *rest]
            screen.app.push_screen(Page(Content("The bill"), lines))

    in_background(screen, list_workloads, offer)


def _probe(workload: str, builder: Builder, progress: Progress) -> Bill:
    def checkpoint() -> None:
        if builder.cancelled:
            raise TwinbenchError("It was cancelled.")

    proposal = propose_probe([workload], Options())
    if find_image(proposal.image) is None:
        builder.run(proposal.image, progress)
    return find_bill(proposal, progress, checkpoint)

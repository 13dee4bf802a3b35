"""From a workload to a bill that is ready to start."""

from functools import partial
from pathlib import Path

from textual.screen import Screen

from twinbench.errors import TwinbenchError
from twinbench.model.requests import PlanFile, RunOptions
from twinbench.progress import Progress
from twinbench.report.bill_wording import describe_empty_bill
from twinbench.service.addresses import read_address
from twinbench.service.billing import prepare_bill
from twinbench.service.builder import Builder
from twinbench.workloads.catalog import list_workloads
from twinbench.workloads.definition import Definition
from twinbench_tui.content import GAP, line, named
from twinbench_tui.dialogs.ask import AskOne
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.dialogs.page import TextPage
from twinbench_tui.dialogs.picker import Picker
from twinbench_tui.starting.building import Building
from twinbench_tui.starting.start import Start, Started
from twinbench_tui.tasks import in_background
from twinbench_tui.widgets.menu import Option


def offer_remote_bill(screen: Screen[None], started: Started) -> None:
    about, blank = line("A guest boots there first."), "such as qemu+ssh://HOST/system"
    dialog = AskOne("A bill for another host", about, "host", read_address, blank=blank)
    open_dialog(screen, dialog, partial(offer_bill, screen, started))


def offer_bill(screen: Screen[None], started: Started, uri: str = "") -> None:
    def offer(workloads: list[Definition]) -> None:
        width = max((len(each.name) for each in workloads), default=0) + GAP.cell_length
        options = [Option(each.name, named(each.name, width, each.title)) for each in workloads]
        picker = Picker("What does each mitigation cost which workload?", options)
        open_dialog(screen, picker, probe)

    def probe(workload: str) -> None:
        looking = Building("Looking at a guest", partial(_prepare, workload, uri))
        open_dialog(screen, looking, partial(show, workload))

    def show(workload: str, made: PlanFile) -> None:
        assert made.plan.bill
        if made.plan.bill.items:
            start = Start(Path("bill"), (made, ("bill", "-w", workload)), only_host=uri)
            open_dialog(screen, start, started)
        else:
            lines = describe_empty_bill(made.plan.bill).splitlines()
            screen.app.push_screen(TextPage("The bill", map(line, lines)))

    in_background(screen, list_workloads, offer)


def _prepare(workload: str, uri: str, builder: Builder, progress: Progress) -> PlanFile:
    def checkpoint() -> None:
        if builder.cancelled:
            raise TwinbenchError("It was cancelled.")

    options = RunOptions(uris=(uri,) if uri else ())
    return prepare_bill([workload], options, progress, checkpoint, builder.run)

"""From a workload to a bill that is ready to start."""

from functools import partial
from pathlib import Path

from textual.screen import Screen

from twinbench.errors import TwinbenchError
from twinbench.model.requests import PlanFile, RunOptions
from twinbench.progress import Progress
from twinbench.report.bill_wording import describe_empty_bill
from twinbench.service.billing import Bills, describe_reboots, prepare_bill
from twinbench.service.builder import Builder
from twinbench.service.saved_machines import read_machine
from twinbench.workloads.catalog import list_workloads
from twinbench.workloads.definition import Definition
from twinbench_tui.content import GAP, line, named
from twinbench_tui.dialogs.ask import AskOne
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.dialogs.page import TextPage
from twinbench_tui.dialogs.picker import Picker
from twinbench_tui.starting.building import watch_build
from twinbench_tui.starting.builds import start_build
from twinbench_tui.starting.start import Start, Started
from twinbench_tui.tasks import in_background
from twinbench_tui.widgets.menu import Option


def offer_remote_bill(screen: Screen[None], started: Started) -> None:
    about = line("It is first asked which mitigations are active. With libvirt, a guest boots.")
    blank = "such as ssh://HOST or qemu+ssh://HOST/system"
    dialog = AskOne("A bill for another host", about, "host", read_machine, blank=blank)
    open_dialog(screen, dialog, partial(offer_bill, screen, started))


def offer_bill(screen: Screen[None], started: Started, uri: str = "") -> None:
    def offer(workloads: list[Definition]) -> None:
        width = max((len(each.name) for each in workloads), default=0) + GAP.cell_length
        options = [Option(each.name, named(each.name, width, each.title)) for each in workloads]
        picker = Picker("What does each mitigation cost which workload?", options)
        open_dialog(screen, picker, probe)

    def probe(workload: str) -> None:
        title = f"Looking for mitigations, for {workload}" + f" on {uri}" * bool(uri)
        work, then = partial(_prepare, workload, uri), partial(show, workload)
        watch_build(screen, start_build(screen, title, work, then, opens_dialog=True))

    def show(workload: str, found: tuple[Bills, str]) -> None:
        (guest, host), reboots = found
        assert guest.plan.bill
        if host:
            sides = {
                "both": ("Both", "the guest's, then the host's with its reboots", [guest, host]),
                "guest": ("The guest's", "needs no reboot", [guest]),
                "host": ("The host's", reboots, [host]),
            }
            sides = sides if guest.plan.bill.items else {"host": sides["host"]}
            options = [Option(key, named(name, 13, does)) for key, (name, does, _) in sides.items()]
            picker = Picker("Whose mitigations?", options)
            open_dialog(screen, picker, lambda key: start(workload, sides[key][2], True))
        elif guest.plan.bill.items:
            start(workload, [guest], False)
        else:
            lines = describe_empty_bill(guest.plan.bill).splitlines()
            screen.app.push_screen(TextPage("The bill", map(line, lines)))

    def start(workload: str, plans: list[PlanFile], sided: bool) -> None:
        """A second run waits in the queue, and the first is the one to watch."""

        def ask(made: PlanFile) -> Start:
            assert made.plan.bill
            words = ("bill", "-w", workload, *("--side", made.plan.bill.side) * sided)
            title = f"the {made.plan.bill.side}'s bill" if sided else "bill"
            return Start(Path(title), (made, words), uri, only_there=True)

        def go_on(first: Path) -> None:
            def watch(_second: Path | None) -> None:
                started(first)

            screen.app.push_screen(ask(plans[1]), watch)

        open_dialog(screen, ask(plans[0]), go_on if plans[1:] else started)

    in_background(screen, list_workloads, offer)


def _prepare(workload: str, uri: str, builder: Builder, progress: Progress) -> tuple[Bills, str]:
    def checkpoint() -> None:
        if builder.cancelled:
            raise TwinbenchError("It was cancelled.")

    options = RunOptions(uris=(read_machine(uri),) if uri else ())
    bills = prepare_bill([workload], options, progress, checkpoint, builder.run)
    return bills, describe_reboots(bills.host, options) if bills.host else ""

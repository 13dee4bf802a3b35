"""From a workload to a bill that is ready to start."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual.content import Content
from textual.screen import Screen

from twinbench.errors import InputError, TwinbenchError
from twinbench.model.requests import PlanFile, RunOptions
from twinbench.progress import Progress
from twinbench.report.bill_wording import describe_empty_bill
from twinbench.service.addresses import read_address
from twinbench.service.billing import prepare_bill
from twinbench.service.builder import Builder
from twinbench.workloads.catalog import list_workloads
from twinbench.workloads.definition import Definition
from twinbench_tui import styles
from twinbench_tui.content import GAP, left, line
from twinbench_tui.dialogs.ask import Ask
from twinbench_tui.dialogs.page import TextPage
from twinbench_tui.dialogs.picker import Picker
from twinbench_tui.starting.building import Building
from twinbench_tui.starting.start import Start
from twinbench_tui.tasks import in_background, in_words
from twinbench_tui.widgets.form import entry
from twinbench_tui.widgets.menu import Option

Started = Callable[[Path | None], None]


class _AskHost(Ask[str]):
    def __init__(self) -> None:
        self._values = {"host": ""}
        fields = [entry(self._values, "host", blank="such as qemu+ssh://HOST/system")]
        super().__init__("A bill for another host", line("A guest boots there first."), fields)

    def accept(self) -> None:
        try:
            self.dismiss(read_address(self._values["host"]))
        except InputError as error:
            self.form.show_problems({"host": in_words(error)})


def offer_remote_bill(screen: Screen[None], started: Started) -> None:
    screen.app.push_screen(
        _AskHost(), lambda uri: offer_bill(screen, started, uri) if uri else None
    )


def offer_bill(screen: Screen[None], started: Started, uri: str = "") -> None:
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
            looking = Building("Looking at a guest", partial(_prepare, workload, uri))
            screen.app.push_screen(looking, lambda made: show(workload, made) if made else None)

    def show(workload: str, made: PlanFile) -> None:
        assert made.plan.bill
        if made.plan.bill.items:
            start = Start(Path("bill"), (made, ("bill", "-w", workload)), only_host=uri)
            screen.app.push_screen(start, started)
        else:
            lines = describe_empty_bill(made.plan.bill).splitlines()
            screen.app.push_screen(TextPage(Content("The bill"), map(line, lines)))

    in_background(screen, list_workloads, offer)


def _prepare(workload: str, uri: str, builder: Builder, progress: Progress) -> PlanFile:
    def checkpoint() -> None:
        if builder.cancelled:
            raise TwinbenchError("It was cancelled.")

    options = RunOptions(uris=(uri,) if uri else ())
    return prepare_bill([workload], options, progress, checkpoint, builder.run)

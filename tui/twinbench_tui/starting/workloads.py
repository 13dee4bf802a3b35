"""Adds a workload from the list to a form's field of them."""

from collections.abc import Callable
from pathlib import Path

from textual.screen import Screen

from twinbench.service.chosen import split_names
from twinbench.workloads.catalog import list_workloads
from twinbench.workloads.definition import Definition
from twinbench_tui import styles
from twinbench_tui.content import GAP, line, named
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.dialogs.picker import Picker
from twinbench_tui.tasks import in_background
from twinbench_tui.widgets.menu import Option


def read_workloads(text: str) -> tuple[str, ...]:
    return split_names(*text.split())


def add_workload(screen: Screen[Path], text: str, fill: Callable[[str], object]) -> None:
    """`text` is what the field holds."""

    def offer(workloads: list[Definition]) -> None:
        width = max((len(each.name) for each in workloads), default=0) + GAP.cell_length
        options = [
            Option(each.name, named(each.name, width, each.title), line(each.area, styles.MUTED))
            for each in workloads
        ]
        if screen.is_active:
            open_dialog(screen, Picker("Add which workload?", options), add)

    def add(name: str) -> None:
        fill(" ".join(read_workloads(f"{text} {name}")))

    in_background(screen, list_workloads, offer)

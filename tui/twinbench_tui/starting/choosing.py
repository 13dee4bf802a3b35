"""Picks a plan to start, from a screen that lists none."""

from pathlib import Path

from textual.screen import Screen

from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.dialogs.picker import Picker
from twinbench_tui.starting.plans import Listed, list_plans, plan_options
from twinbench_tui.starting.start import Start, Started
from twinbench_tui.tasks import in_background


def offer_plans(screen: Screen[None], question: str, host: str, started: Started) -> None:
    """An empty `host` is this one."""

    def start(plan: str) -> None:
        open_dialog(screen, Start(Path(plan), host=host), started)

    def offer(plans: list[Listed]) -> None:
        open_dialog(screen, Picker(question, plan_options(plans, with_time=False)), start)

    in_background(screen, list_plans, offer)

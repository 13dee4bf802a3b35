"""From a recorded footprint to a plan that replays it, ready in Compose."""

import contextlib
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from textual.screen import Screen

from twinbench.errors import InputError
from twinbench.service.plans import DEFAULT_ARMS, named_plans, open_plan, plan_for_replay
from twinbench_tui.compose.checking import plan_path
from twinbench_tui.compose.choices import HostChoices, read_choices
from twinbench_tui.compose.draft import Draft
from twinbench_tui.compose.screen import ComposeScreen
from twinbench_tui.content import block
from twinbench_tui.dialogs.ask import Ask
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.starting.start import Started
from twinbench_tui.tasks import ask_host, in_background
from twinbench_tui.widgets.form import entry

_ABOUT = """\
What would your own service pay in each arm? Record it where it runs:
  twinbench record --pid N
For a host without twinbench: twinbench record --script > record.py"""
_HEAD_BYTES = 100  # a footprint says early what it is


def offer_replay(screen: Screen[None], started: Started) -> None:
    def compose(found: tuple[Draft, HostChoices]) -> None:
        screen.app.push_screen(ComposeScreen(*found, started))

    def ask(found: tuple[list[str], list[str]]) -> None:
        if screen.is_active:
            open_dialog(screen, AskFootprint(*found), compose)

    in_background(screen, lambda: (_find_footprints(), list(named_plans())), ask)


class AskFootprint(Ask[tuple[Draft, HostChoices]]):
    def __init__(self, footprints: list[str], plans: list[str]) -> None:
        arms = DEFAULT_ARMS if DEFAULT_ARMS in plans else plans[0]
        self._values = values = {"footprint": next(iter(footprints), ""), "arms of": arms}
        fields = [
            entry(values, "footprint", blank="the file's path"),
            entry(values, "arms of", "The plan whose arms are compared.", choices=plans),
        ]
        if len(footprints) > 1:
            choice = entry(values, "footprint", "In this folder, newest first.", choices=footprints)
            fields.insert(0, replace(choice, key="found", label="found here"))
        super().__init__("Replay a footprint", block(_ABOUT), fields)

    def accept(self) -> None:
        work = partial(_compose, self._values["footprint"].strip(), self._values["arms of"])
        ask_host(self, work, self._composed, partial(self.refuse, "footprint"))

    def _composed(self, found: tuple[Draft, HostChoices]) -> None:
        if self.is_active:
            self.dismiss(found)


def _compose(footprint: str, arms: str) -> tuple[Draft, HostChoices]:
    if not footprint:
        raise InputError("Write the path of a file that `twinbench record` saved.")
    name = re.sub(r"[^\w.+-]", "-", f"replay-{Path(footprint).stem}")[:60]
    plan_file = plan_for_replay([footprint], open_plan(arms), plan_path(name).parent)
    return Draft(name, plan_file.text), read_choices()


def _find_footprints() -> list[str]:
    found = {}
    for file in filter(Path.is_file, Path().glob("*.json")):
        with contextlib.suppress(OSError), file.open("rb") as stream:
            if b'"footprint"' in stream.read(_HEAD_BYTES):
                found[file.name] = file.stat().st_mtime
    return sorted(found, key=found.__getitem__, reverse=True)

"""A small form in a dialog."""

from collections.abc import Sequence
from typing import TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from twinbench.plan.units import MAX_ROUNDS
from twinbench_tui.content import block, line
from twinbench_tui.widgets.footer import footer
from twinbench_tui.widgets.form import Field, Form, entry

Answer = TypeVar("Answer")


class Ask(ModalScreen[Answer]):
    """Enter calls `accept`, after whatever was typed before it has reached its field."""

    AUTO_FOCUS = "Form *"
    BINDINGS = [Binding("enter", "accept", "OK"), Binding("escape", "dismiss", "Cancel")]

    def __init__(self, title: str, text: Content, fields: Sequence[Field]) -> None:
        super().__init__()
        self._title = title
        self.text, self.form = Static(text, classes="about"), Form(fields)

    def compose(self) -> ComposeResult:
        with Vertical(self.text, self.form, classes="dialog") as dialog:
            dialog.border_title = line(self._title)
        yield footer()

    def action_accept(self) -> None:
        self.call_after_refresh(lambda: self.accept() if self.app.screen is self else None)

    def accept(self) -> None:
        raise NotImplementedError


class AskRounds(Ask[int]):
    def __init__(self, title: str, consequence: str, suggestion: int, least: int = 1) -> None:
        self._values, self._least = {"rounds": str(suggestion)}, least
        super().__init__(title, block(consequence), [entry(self._values, "rounds")])

    def accept(self) -> None:
        rounds = read_rounds(self._values["rounds"], self._least)
        if rounds is None:
            self.form.show_problems({"rounds": rounds_hint(self._least)})
        else:
            self.dismiss(rounds)


def read_rounds(text: str, least: int = 1) -> int | None:
    text = text.strip()
    valid = text.isdecimal() and len(text) < 10 and least <= int(text) <= MAX_ROUNDS
    return int(text) if valid else None


def rounds_hint(least: int = 1) -> str:
    return f"Write a whole number from {least} to {MAX_ROUNDS}."

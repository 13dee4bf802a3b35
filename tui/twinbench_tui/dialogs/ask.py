"""A small form in a dialog."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from twinbench.errors import InputError, TwinbenchError
from twinbench.plan.units import MAX_ROUNDS
from twinbench_tui.content import line
from twinbench_tui.tasks import in_words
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

    def refuse(self, key: str, error: TwinbenchError) -> None:
        self.form.show_problems({key: in_words(error)})


class AskOne(Ask[Answer]):
    """A single field. `read` makes the answer of its text, or raises InputError."""

    def __init__(
        self,
        title: str,
        text: Content,
        key: str,
        read: Callable[[str], Answer],
        *,
        value: str = "",
        help: str = "",
        blank: str = "",
    ) -> None:
        self._field, self._read = entry({key: value}, key, help, blank), read
        super().__init__(title, text, [self._field])

    def accept(self) -> None:
        try:
            self.dismiss(self._read(self._field.read()))
        except InputError as error:
            self.refuse(self._field.key, error)


def read_rounds(text: str, least: int = 1) -> int:
    text = text.strip()
    if not (text.isdecimal() and len(text) < 10 and least <= int(text) <= MAX_ROUNDS):
        raise InputError(f"Write a whole number from {least} to {MAX_ROUNDS}.")
    return int(text)

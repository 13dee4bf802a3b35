"""The line that `/` opens."""

from textual import on
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Input

from twinbench_tui.widgets.form import TextField


class Filter(TextField):
    """In sight while it holds anything. Its screen listens for Input.Changed."""

    BINDINGS = [
        Binding("enter,down,up", "keep", "Keep"),
        Binding("escape", "drop", "Clear filter"),
    ]
    _back: Widget | None = None

    def __init__(self) -> None:
        super().__init__(blank="filter: type words to look for")
        self.display = self.can_focus = False

    def open(self) -> None:
        self._back = self.screen.focused
        self.display = self.can_focus = True
        self.screen.set_focus(self)

    def action_keep(self) -> None:
        self.screen.set_focus(self._back)

    def action_drop(self) -> None:
        self.clear()
        if self.has_focus:
            self.action_keep()
        self._close()

    @on(Input.Blurred)
    def _close(self) -> None:
        self.display, self.can_focus = bool(self.value), False


def matches(query: str, text: str) -> bool:
    return all(word in text.casefold() for word in query.casefold().split())

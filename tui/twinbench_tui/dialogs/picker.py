"""Chooses one of many, narrowed by typing."""

from collections.abc import Sequence

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input

from twinbench_tui import styles
from twinbench_tui.content import line
from twinbench_tui.widgets.filter import matches
from twinbench_tui.widgets.footer import footer
from twinbench_tui.widgets.form import TextField
from twinbench_tui.widgets.menu import Menu, Option


class Picker(ModalScreen[str]):
    AUTO_FOCUS = "Input"
    BINDINGS = [
        Binding("down", "move(1)", "Select", key_display="↑↓"),
        Binding("up", "move(-1)", show=False),
        Binding("pagedown", "move(10)", show=False),
        Binding("pageup", "move(-10)", show=False),
        Binding("enter", "choose", "Choose"),
        Binding("escape", "dismiss", "Cancel"),
    ]

    def __init__(self, title: str, options: Sequence[Option]) -> None:
        super().__init__()
        self._title, self._options = title, options
        self._menu = Menu()
        self._menu.can_focus = False
        self._query = TextField(blank="type to narrow the list")

    def compose(self) -> ComposeResult:
        with Vertical(self._query, self._menu, classes="dialog") as dialog:
            dialog.border_title = line(self._title)
            dialog.styles.height = len(self._options) + 3
        yield footer()

    def on_mount(self) -> None:
        self._menu.on_focus()  # the keys go to it, though the text field has the focus
        self._narrow()

    @on(Input.Changed)
    def _narrow(self) -> None:
        query = self._query.value
        found = [each for each in self._options if matches(query, each.text.plain)]
        best = next((each.key for each in found if each.key == query.strip()), None)
        nothing = Option(None, line("Nothing matches.", styles.CAUTION))
        self._menu.offer(found or [nothing], best or (found[0].key if found else None))

    def action_move(self, steps: int) -> None:
        self._menu.action_move(steps)

    def action_choose(self) -> None:
        self.call_after_refresh(self._choose)  # letters typed just before are still on their way

    def _choose(self) -> None:
        if self._menu.selected is not None and self.is_active:
            self.dismiss(self._menu.selected)

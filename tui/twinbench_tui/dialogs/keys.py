"""Some of a screen's keys, as a menu."""

from collections.abc import Sequence

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen

from twinbench_tui.content import line, named
from twinbench_tui.widgets.footer import footer
from twinbench_tui.widgets.menu import Menu, Option


class KeyMenu(ModalScreen[str]):
    """Ends with an action, chosen by the cursor or by its own key."""

    BINDINGS = [Binding("enter", "choose", "Choose"), Binding("escape", "dismiss", "Cancel")]

    def __init__(self, title: str, keys: Sequence[Binding]) -> None:
        super().__init__()
        self._keys, self._menu = keys, Menu(classes="dialog")
        self._menu.set_title(line(title))

    def compose(self) -> ComposeResult:
        yield from (self._menu, footer())

    def on_mount(self) -> None:
        options = [
            Option(each.action, named(self.app.get_key_display(each), 3, each.tooltip))
            for each in self._keys
        ]
        self._menu.offer(options)

    def on_key(self, event: events.Key) -> None:
        if action := next((each.action for each in self._keys if each.key == event.key), None):
            event.stop()
            self.dismiss(action)

    def action_choose(self) -> None:
        self.dismiss(self._menu.selected)

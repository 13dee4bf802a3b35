"""Asks before something that one stray key should not do."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from twinbench_tui import styles
from twinbench_tui.content import block, line
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.widgets.footer import footer


class Confirm(ModalScreen[bool]):
    BINDINGS = [
        Binding("y", "dismiss(True)", "Yes"),
        Binding("n,escape,q,enter", "dismiss", "No"),
    ]

    def __init__(self, question: str, consequence: str) -> None:
        super().__init__()
        self._question, self._consequence = line(question), block(consequence)

    def compose(self) -> ComposeResult:
        keys = Content.assemble(("y", styles.STRONG), " yes    ", ("n", styles.STRONG), " no")
        dialog = Static(self._consequence + "\n\n" + keys, classes="dialog")
        dialog.border_title = self._question
        yield dialog
        yield footer()


def confirm(widget: Widget, question: str, consequence: str, then: Callable[[], object]) -> None:
    open_dialog(widget, Confirm(question, consequence), lambda _: then())

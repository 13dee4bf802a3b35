"""Asks before something that one stray key should not do."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from twinbench_tui import styles
from twinbench_tui.widgets.footer import footer


class Confirm(ModalScreen[bool]):
    BINDINGS = [
        Binding("y", "dismiss(True)", "Yes"),
        Binding("n,escape,q,enter", "dismiss(False)", "No"),
    ]

    def __init__(self, question: Content, consequence: Content) -> None:
        super().__init__()
        self._question = question
        self._consequence = consequence

    def compose(self) -> ComposeResult:
        keys = Content.assemble(("y", styles.STRONG), " yes    ", ("n", styles.STRONG), " no")
        dialog = Static(self._consequence + "\n\n" + keys, classes="dialog")
        dialog.border_title = self._question
        yield dialog
        yield footer()

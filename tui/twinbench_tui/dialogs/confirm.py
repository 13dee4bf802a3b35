"""Asks before something that one stray key should not do."""

from collections.abc import Callable

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from twinbench_tui import keys, styles
from twinbench_tui.content import block, line
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.widgets.footer import footer


class Confirm(ModalScreen[bool]):
    BINDINGS = [keys.YES.bind("dismiss(True)"), keys.BACK.bind("dismiss", label="No")]

    def __init__(self, question: str, consequence: str) -> None:
        super().__init__()
        self._question, self._consequence = line(question), block(consequence)

    def compose(self) -> ComposeResult:
        answers = Content.assemble(("y", styles.STRONG), " yes    any other key: no")
        dialog = Static(self._consequence + "\n\n" + answers, classes="dialog")
        dialog.border_title = self._question
        yield dialog
        yield footer()

    def on_key(self, event: events.Key) -> None:
        if event.key != keys.YES.names:
            event.stop()
            if self.is_active:
                self.dismiss()


def confirm(widget: Widget, question: str, consequence: str, then: Callable[[], object]) -> None:
    open_dialog(widget, Confirm(question, consequence), lambda _: then())

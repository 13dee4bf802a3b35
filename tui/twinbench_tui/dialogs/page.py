"""Text that is too long for its place on a screen, in full."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from twinbench_tui.content import line, widest
from twinbench_tui.widgets.footer import footer

Item = Content | tuple[Content, Content]  # a paragraph, or a term and what it means


class _Body(VerticalScroll):
    BINDINGS = [
        Binding("down,j", "scroll_down", "Scroll", key_display="↑↓"),
        Binding("k", "scroll_up", show=False),
    ]


class TextPage(ModalScreen[None]):
    BINDINGS = [Binding("escape,enter", "dismiss", "Close")]

    def __init__(self, title: str, items: Iterable[Item]) -> None:
        super().__init__()
        self._title, self._items = line(title), list(items)

    def compose(self) -> ComposeResult:
        indent = widest(item[0] for item in self._items if isinstance(item, tuple)) + 2
        with _Body(classes="dialog") as body:
            body.border_title = self._title
            for item in self._items:
                if isinstance(item, Content):
                    yield Static(item)
                else:
                    term = Static(item[0])
                    term.styles.width = indent
                    yield Horizontal(term, Static(item[1], classes="meaning"), classes="entry")
        yield footer()

"""Lines that are drawn again whenever their room changes."""

from collections.abc import Callable, Sequence

from textual.binding import Binding
from textual.content import Content

from twinbench_tui.widgets.lines import Lines

Draw = Callable[[int], Sequence[Content]]  # from the width


class Drawing(Lines):
    def __init__(self, draw: Draw, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._draw = draw

    def redraw(self) -> None:
        self.show(self._draw(max(self.line_width, 10)))

    def on_resize(self) -> None:
        self.redraw()


class Pager(Drawing, can_focus=True):
    DEFAULT_CSS = "Pager { height: 1fr; overflow-y: auto; scrollbar-gutter: stable; }"
    BINDINGS = [
        Binding("up,k", "scroll_up", show=False),
        Binding("down,j", "scroll_down", show=False),
        Binding("pageup", "page_up", show=False),
        Binding("pagedown", "page_down", show=False),
        Binding("home", "scroll_home", show=False),
        Binding("end", "scroll_end", show=False),
    ]

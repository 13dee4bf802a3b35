"""A widget of ready-made lines that repaints only those that changed."""

from collections.abc import Callable, Sequence

from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from twinbench_tui.content import left


class Lines(ScrollView, can_focus=False, inherit_bindings=False):
    """Static and DataTable redraw all of themselves for one new number, which costs too much."""

    ALLOW_SELECT = False
    DEFAULT_CSS = """
    Lines {
        height: auto;
        overflow: hidden hidden;
        scrollbar-size-vertical: 1;
        text-wrap: nowrap;
    }
    """

    _draw_line: Callable[[int], Content] = staticmethod(lambda _: Content())

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.auto_links = False  # looking for them is half the cost of painting a line
        self._in_sight: dict[int, Content] = {}

    @property
    def line_width(self) -> int:
        return self.scrollable_content_region.width

    def show(self, lines: Sequence[Content]) -> None:
        self.show_lazily(len(lines), lines.__getitem__)

    def show_lazily(self, count: int, draw_line: Callable[[int], Content]) -> None:
        """`draw_line` is asked only for lines that come into sight."""
        self._draw_line = draw_line
        before, self._in_sight = self._in_sight, {}
        if count != self.virtual_size.height:
            self.virtual_size = Size(0, count)
            self.refresh(layout=True)
            return
        top = self.scroll_offset.y
        for index in range(top, top + self.size.height):
            if index not in before or not before[index].is_same(self._line(index)):
                self.refresh_line(index)

    def set_title(self, title: Content) -> None:
        if title.markup != self.border_title:
            self.border_title = title

    def render_line(self, y: int) -> Strip:
        width = self.line_width
        content = left(self._line(self.scroll_offset.y + y), width)
        strips = Visual.to_strips(self, content, width, 1, self.visual_style, pad=True)
        return strips[0] if strips else Strip.blank(width, self.rich_style)

    def _line(self, index: int) -> Content:
        if index not in self._in_sight:
            exists = index < self.virtual_size.height
            self._in_sight[index] = self._draw_line(index) if exists else Content()
        return self._in_sight[index]

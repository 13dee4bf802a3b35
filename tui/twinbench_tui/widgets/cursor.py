"""Lines with a cursor, which passes over headings."""

from collections.abc import Sequence

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region
from textual.message import Message

from twinbench_tui.widgets.lines import Lines


class CursorLines(Lines, can_focus=True):
    """Each line has a key, or None if it cannot be chosen."""

    DEFAULT_CSS = "CursorLines { height: 1fr; overflow-y: auto; scrollbar-gutter: stable; }"
    BINDINGS = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "move_page(-1)", show=False),
        Binding("pagedown", "move_page(1)", show=False),
        Binding("home", "move_to_end(-1)", show=False),
        Binding("end", "move_to_end(1)", show=False),
    ]

    class Moved(Message):
        """The cursor is on another line, or has come into use."""

    _keys: Sequence[str | None] = ()
    _stops: Sequence[int] = ()  # the lines that the cursor can be on
    cursor: int | None = None

    @property
    def selected(self) -> str | None:
        return None if self.cursor is None else self._keys[self.cursor]

    def draw_line(self, index: int) -> Content:
        raise NotImplementedError

    def set_keys(self, keys: Sequence[str | None], select: str | None = None) -> None:
        """The cursor stays on its key, if that is still there."""
        stops = [at for at, key in enumerate(keys) if key is not None]
        wanted = [at for key in (select, self.selected) for at in stops if keys[at] == key]
        self._keys, self._stops, self.cursor = keys, stops, next(iter(wanted or stops), None)
        self.repaint()

    def repaint(self) -> None:
        self.show_lazily(len(self._keys), self.draw_line)

    def reveal(self) -> None:
        """With its heading, if that is the line above."""
        if (index := self.cursor) is not None:
            top = index - 1 if index and self._keys[index - 1] is None else index
            self.scroll_to_region(Region(0, top, 1, index - top + 1), animate=False, immediate=True)

    def action_move(self, steps: int) -> None:
        if self.cursor is not None:
            stops = self._stops
            self.cursor = stops[max(min(stops.index(self.cursor) + steps, len(stops) - 1), 0)]
            self.reveal()
            self.repaint()
            self.post_message(self.Moved())

    def action_move_page(self, direction: int) -> None:
        self.action_move(10 * direction)

    def action_move_to_end(self, direction: int) -> None:
        self.action_move(direction * len(self._stops))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := self.scroll_offset.y + offset.y) in self._stops:
            self.cursor = index
            self.action_move(0)

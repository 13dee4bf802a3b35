"""A list with a cursor, which shows without colour."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region
from textual.message import Message

from twinbench_tui import styles
from twinbench_tui.content import apart
from twinbench_tui.widgets.lines import Lines


class Option(NamedTuple):
    key: str | None  # None for a line that cannot be chosen
    text: Content
    note: Content = Content()  # at the right edge


class Menu(Lines, can_focus=True):
    DEFAULT_CSS = "Menu { height: 1fr; overflow-y: auto; scrollbar-gutter: stable; }"
    BINDINGS = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "move(-10)", show=False),
        Binding("pagedown", "move(10)", show=False),
        Binding("home,g", "move(-1000000)", show=False),
        Binding("end,G", "move(1000000)", show=False),
    ]

    class Moved(Message):
        """The cursor is on another option, or has come into use."""

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._options: Sequence[Option] = ()
        self._in_use = False
        self.selected: str | None = None

    def offer(self, options: Sequence[Option], select: str | None = None) -> None:
        """The cursor stays on its option, if that is still there."""
        before, self._options = self.selected, options
        keys = self._keys()
        self.selected = next((key for key in (select, before, *keys[:1]) if key in keys), None)
        self._repaint()
        if self.selected != before:
            self.call_after_refresh(self._reveal)

    def action_move(self, steps: int) -> None:
        if self.selected is not None:
            keys = self._keys()
            self.selected = keys[max(min(keys.index(self.selected) + steps, len(keys) - 1), 0)]
            self._reveal()
            self._repaint()
            self.post_message(self.Moved())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        index = self.scroll_offset.y + offset.y if offset else len(self._options)
        if index < len(self._options) and (key := self._options[index].key) is not None:
            self.selected = key
            self.action_move(0)

    def on_focus(self) -> None:
        self._in_use = True
        self._repaint()
        self.post_message(self.Moved())

    def on_blur(self) -> None:
        self._in_use = False
        self._repaint()

    def on_resize(self) -> None:
        self._repaint()

    def _keys(self) -> list[str]:
        return [option.key for option in self._options if option.key is not None]

    def _reveal(self) -> None:
        """With its heading, if that is the line above."""
        keys = [option.key for option in self._options]
        if self.selected is not None:
            index = keys.index(self.selected)
            top = index - 1 if index and keys[index - 1] is None else index
            self.scroll_to_region(Region(0, top, 1, index - top + 1), animate=False, immediate=True)

    def _repaint(self) -> None:
        self.show_lazily(len(self._options), self._draw_option)

    def _draw_option(self, index: int) -> Content:
        key, text, note = self._options[index]
        if key is None:
            return apart(text, note, self.line_width) if note else text
        row = apart(text, note, self.line_width - 3) if note else text
        if key != self.selected:
            return Content("  ") + row
        if not self._in_use:
            return Content.styled("> ", styles.MUTED) + row
        return Content.styled(f"> {row.plain}".ljust(self.line_width), styles.BADGE)

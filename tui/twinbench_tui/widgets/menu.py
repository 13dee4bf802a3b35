"""A list with a cursor, which shows without colour."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual.content import Content

from twinbench_tui import styles
from twinbench_tui.content import apart
from twinbench_tui.widgets.cursor import CursorLines


class Option(NamedTuple):
    key: str | None  # None for a line that cannot be chosen
    text: Content
    note: Content = Content()  # at the right edge


class Menu(CursorLines):
    _option_at: Callable[[int], Option]
    _in_use = False

    def offer(self, options: Sequence[Option], select: str | None = None) -> None:
        self.offer_lazily([option.key for option in options], options.__getitem__, select)

    def offer_lazily(
        self,
        keys: Sequence[str | None],
        option_at: Callable[[int], Option],
        select: str | None = None,
    ) -> None:
        """`option_at` is asked only for lines that come into sight."""
        before, self._option_at = self.selected, option_at
        self.set_keys(keys, select)
        if self.selected != before:
            self.call_after_refresh(self.reveal)

    def on_focus(self) -> None:
        self._in_use = True
        self.repaint()
        self.post_message(self.Moved())

    def on_blur(self) -> None:
        self._in_use = False
        self.repaint()

    def on_resize(self) -> None:
        self.repaint()

    def draw_line(self, index: int) -> Content:
        key, text, note = self._option_at(index)
        if key is None:
            return apart(text, note, self.line_width) if note else text
        row = apart(text, note, self.line_width - 3) if note else text
        if key != self.selected:
            return Content("  ") + row
        if not self._in_use:
            return Content.styled("> ", styles.MUTED) + row
        return Content.styled(f"> {row.plain}".ljust(self.line_width), styles.BADGE)

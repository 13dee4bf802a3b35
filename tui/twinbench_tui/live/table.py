"""The rows of comparisons, with a cursor."""

from collections.abc import Sequence

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region
from textual.message import Message

from twinbench_tui.live.columns import Columns
from twinbench_tui.live.grouping import TableLine
from twinbench_tui.watching.entries import TableEntry
from twinbench_tui.widgets.lines import Lines


class ComparisonTable(Lines, can_focus=True):
    BINDINGS = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "move_page(-1)", show=False),
        Binding("pagedown", "move_page(1)", show=False),
        Binding("home,g", "move_to_end(-1)", show=False),
        Binding("end,G", "move_to_end(1)", show=False),
    ]

    class Moved(Message):
        """The cursor is on another row."""

    class Resized(Message):
        """The columns must be fitted again."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: Sequence[TableLine] = ()
        self._rows: list[int] = []  # the lines that the cursor can be on
        self._cursor = 0  # into those
        self._columns: Columns | None = None
        self._measuring: int | None = None
        self._drawn: dict[int, tuple[object, Content]] = {}

    @property
    def selected(self) -> TableEntry | None:
        return self._lines[self._rows[self._cursor]].entry if self._rows else None

    @property
    def entries(self) -> list[TableEntry]:
        return [each.entry for each in self._lines if each.entry]

    def show_rows(self, lines: Sequence[TableLine], columns: Columns) -> None:
        """The cursor stays on its comparison, if that is still there."""
        name = self.selected.name if self.selected else None
        regrouped = len(lines) != len(self._lines)
        self._lines, self._columns = lines, columns
        names = {index: each.entry.name for index, each in enumerate(lines) if each.entry}
        self._rows = list(names)
        self._cursor = next((at for at, each in enumerate(names.values()) if each == name), 0)
        self._repaint()
        if regrouped:
            self.call_after_refresh(self._reveal_cursor)

    def mark_measuring(self, point: int | None) -> None:
        if point != self._measuring:
            self._measuring = point
            self._repaint()

    def action_move(self, rows: int) -> None:
        self._cursor = max(min(self._cursor + rows, len(self._rows) - 1), 0)
        self._reveal_cursor()
        self._repaint()
        self.post_message(self.Moved())

    def action_move_page(self, direction: int) -> None:
        rows_a_page = self.size.height * len(self._rows) // max(len(self._lines), 1)
        self.action_move(direction * max(rows_a_page, 1))

    def action_move_to_end(self, direction: int) -> None:
        self.action_move(direction * len(self._rows))

    def on_click(self, event: events.Click) -> None:
        if (index := self.scroll_offset.y + event.y) in self._rows:
            self.action_move(self._rows.index(index) - self._cursor)

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def _reveal_cursor(self) -> None:
        """With its heading, if that is the line above."""
        if self._rows:
            index = self._rows[self._cursor]
            top = index - 1 if index and self._lines[index - 1].entry is None else index
            self.scroll_to_region(Region(0, top, 1, index - top + 1), animate=False, immediate=True)

    def _repaint(self) -> None:
        self.show_lazily(len(self._lines), self._draw_row)

    def _draw_row(self, index: int) -> Content:
        """Most rows are as they were: only the point being measured has new numbers."""
        assert self._columns is not None
        each = self._lines[index]
        selected = index == self._rows[self._cursor]
        measuring = each.entry is not None and each.entry.point.index == self._measuring
        inputs = (each, self._columns, selected, measuring)
        if index not in self._drawn or self._drawn[index][0] != inputs:
            self._drawn[index] = inputs, self._columns.row(each, selected, measuring)
        return self._drawn[index][1]

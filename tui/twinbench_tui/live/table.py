"""The rows of comparisons, with a cursor."""

from collections.abc import Sequence

from textual.content import Content
from textual.message import Message

from twinbench_tui.live.columns import Columns
from twinbench_tui.live.grouping import TableLine
from twinbench_tui.watching.entries import TableEntry
from twinbench_tui.widgets.cursor import CursorLines


class ComparisonTable(CursorLines):
    class Resized(Message):
        """The columns must be fitted again."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: Sequence[TableLine] = ()
        self._columns: Columns | None = None
        self._measuring: int | None = None
        self._drawn: dict[int, tuple[object, Content]] = {}

    @property
    def entry(self) -> TableEntry | None:
        return None if self.cursor is None else self._lines[self.cursor].entry

    @property
    def entries(self) -> list[TableEntry]:
        return [each.entry for each in self._lines if each.entry]

    def show_rows(self, lines: Sequence[TableLine], columns: Columns) -> None:
        regrouped = len(lines) != len(self._lines)
        self._lines, self._columns = lines, columns
        self.set_keys([each.entry.name if each.entry else None for each in lines])
        if regrouped:
            self.call_after_refresh(self.reveal)

    def mark_measuring(self, point: int | None) -> None:
        if point != self._measuring:
            self._measuring = point
            self.repaint()

    def action_move_page(self, direction: int) -> None:
        rows_a_page = self.size.height * len(self._stops) // max(len(self._lines), 1)
        self.action_move(direction * max(rows_a_page, 1))

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def draw_line(self, index: int) -> Content:
        """Most rows are as they were: only the point being measured has new numbers."""
        assert self._columns is not None
        each = self._lines[index]
        selected = index == self.cursor
        measuring = each.entry is not None and each.entry.point.index == self._measuring
        inputs = (each, self._columns, selected, measuring)
        if index not in self._drawn or self._drawn[index][0] != inputs:
            self._drawn[index] = inputs, self._columns.row(each, selected, measuring)
        return self._drawn[index][1]

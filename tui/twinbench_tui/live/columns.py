"""The table's columns at one width, and a row drawn in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from rich.cells import cell_len
from textual.content import Content

from twinbench.analysis.rows import Row
from twinbench.plan.model import Plan
from twinbench.stats.figures import format_value
from twinbench_tui import styles
from twinbench_tui.charts.interval_bar import ChangeAxis
from twinbench_tui.charts.sparkline import sparkline
from twinbench_tui.content import join, left, line, right
from twinbench_tui.live.grouping import TableLine
from twinbench_tui.names import shorten_names
from twinbench_tui.watching.entries import TableEntry, format_live

_MARKER = 2
_INDENT = 2
_VALUE = 7
_CHANGE = len("~+1,000%")
_INTERVAL = len("-10.0% to +10.0%")
_VERDICT = len("provisional")
_THIS_ROUND = len("this round")
_NARROWEST_BAR, _ROOMY_BAR, _WIDEST_BAR = 13, 21, 61
_MEDIUM, _LARGE = 110, 165  # widths from which more columns fit


@dataclass(frozen=True)
class Columns:
    """Widths. A column of none is left out."""

    gap: int
    name: int
    value: int
    interval: int
    rounds: int
    this_round: int
    axis: ChangeAxis

    @classmethod
    def fitting(cls, width: int, lines: Sequence[TableLine], margin: float) -> Self:
        entries = [each.entry for each in lines if each.entry]
        medium, large = width >= _MEDIUM, width >= _LARGE
        values = [
            _value(each, value, large) for each in entries for value in (each.control, each.arm)
        ]
        value = max([_VALUE + 3 * large, *map(cell_len, values)])
        rounds = 20 if large else 8 if width >= 90 else 6
        interval = max([_INTERVAL, *(len(each.interval_text) for each in entries)]) * medium
        this_round = _THIS_ROUND * large
        fixed = [x for x in (value, value, _CHANGE, interval, _VERDICT, rounds, this_round) if x]
        names = [
            cell_len(each.name) + _INDENT * each.indented
            for each in lines
            if each.entry and isinstance(each.entry.source, Row)
        ]
        longest, room, gaps = max([12, *names]), width - _MARKER - sum(fixed), len(fixed) + 1
        gap = 1 + (room - 2 * gaps >= longest + _ROOMY_BAR)
        room -= gap * gaps
        name = max(min(longest, room - (_ROOMY_BAR if medium else _NARROWEST_BAR)), 4)
        changes = [each.change for each in entries if each.change is not None]
        axis = ChangeAxis.fitting(changes, margin, min(room - name, _WIDEST_BAR))
        return cls(gap, name, value, interval, rounds, this_round, axis)

    def heading(self, plan: Plan) -> Content:
        controls = {pair.control for pair in plan.comparisons}
        control = plan.comparisons[0].control if len(controls) == 1 else "control"
        arm = plan.comparisons[0].arm if len(plan.comparisons) == 1 else "arm"
        short = shorten_names([control, arm, *(each.name for each in plan.arms)], self.value)
        cells = [
            left(Content("workload"), self.name),
            right(line(short[control]), self.value),
            right(line(short[arm]), self.value),
            right(Content("change"), _CHANGE),
            right(Content("interval"), self.interval),
            self.axis.scale(),
            left(Content("verdict"), _VERDICT),
            left(Content("rounds"), self.rounds),
            right(Content("this round"), self.this_round),
        ]
        return self._join(" ", cells).stylize(styles.MUTED)

    def shorten(self, plan: Plan, lines: Sequence[TableLine], width: int) -> list[TableLine]:
        """With names that fit, and that pass neither for each other nor for another arm's."""
        rooms = [self._room_for_name(each) if each.entry else width - _MARKER for each in lines]
        alike = {room: [arm.name for arm in plan.arms] for room in set(rooms)}
        for each, room in zip(lines, rooms, strict=True):
            alike[room].append(each.name)
        short = {room: shorten_names(names, room) for room, names in alike.items()}
        return [x._replace(name=short[room][x.name]) for x, room in zip(lines, rooms, strict=True)]

    def _room_for_name(self, table_line: TableLine) -> int:
        """An interaction has no values, and a long name."""
        has_values = table_line.entry and isinstance(table_line.entry.source, Row)
        more = 0 if has_values else 2 * (self.value + self.gap)
        return self.name - _INDENT * table_line.indented + more

    def row(self, table_line: TableLine, selected: bool, measuring: bool) -> Content:
        entry, marker = table_line.entry, "▶" if measuring else " "
        if entry is None:
            return self._join(marker, [line(table_line.name, styles.STRONG)])
        judgement = entry.judgement
        look = styles.PROVISIONAL if entry.provisional else ""
        colour = look or styles.VERDICTS.get(entry.verdict, "")
        indent = _INDENT * table_line.indented
        name, values = left(line(table_line.name), self._room_for_name(table_line)), []
        if isinstance(entry.source, Row):
            values = [
                right(line(_value(entry, value, bool(self.this_round)), look), self.value)
                for value in (entry.control, entry.arm)
            ]
        rounds = sparkline(entry.history, self.rounds, 2 * self.axis.margin)
        cells = [
            (name.stylize(styles.BADGE) if selected else name).pad_left(indent),
            *values,
            right(line(format_live(entry.change, entry.provisional), colour), _CHANGE),
            right(line(entry.interval_text), self.interval),
            self.axis.bar(entry.change, judgement.interval, colour, entry.metric.better),
            left(line(entry.verdict, f"{colour} {styles.STRONG * judgement.settled}"), _VERDICT),
            left(line(rounds, styles.MUTED), self.rounds),
            right(line(format_live(entry.this_round), styles.PROVISIONAL), self.this_round),
        ]
        return self._join(marker, cells)

    def _join(self, marker: str, cells: Sequence[Content]) -> Content:
        row = join(Content(" " * self.gap), filter(None, cells))
        return left(Content.styled(marker, styles.ACTIVE), _MARKER) + row


def room_for_names(width: int) -> int:
    """About the most that the other columns leave."""
    return width // 5 if width < _LARGE else width // 4


def _value(entry: TableEntry, value: float | None, long_units: bool) -> str:
    """A unit that would crowd the row is left to the caption."""
    if value is None:
        return ""
    text = format_value(value, entry.metric.unit)
    return text if long_units or cell_len(text) <= _VALUE + 1 else text.partition(" ")[0]

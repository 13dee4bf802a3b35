"""The table, with its heading, its filter and a caption for the selected row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Input

from twinbench.analysis.result import Result
from twinbench.analysis.rows import Row
from twinbench.stats.delta import NAMED_LIMITS
from twinbench.stats.figures import format_share
from twinbench.stats.interval import FIRST_INTERVAL
from twinbench.text import plural
from twinbench_tui import styles
from twinbench_tui.content import apart, join, line, titled
from twinbench_tui.live.columns import Columns, room_for_names
from twinbench_tui.live.grouping import group_by_verdict, group_entries, list_flat
from twinbench_tui.live.ordering import ORDERS, PLAN_ORDER, sort_entries
from twinbench_tui.live.table import ComparisonTable
from twinbench_tui.names import shorten_names
from twinbench_tui.watching.entries import TableEntry, format_live, list_entries
from twinbench_tui.widgets.filter import matches
from twinbench_tui.widgets.lines import Lines


class Comparisons(Vertical):
    BINDINGS = [Binding("escape", "clear_filter", "Clear filter")]

    @dataclass
    class Selected(Message):
        """The cursor is on another row, or the table has other rows."""

        entry: TableEntry | None

    def __init__(self, result: Result) -> None:
        super().__init__(classes="panel")
        self._result = result
        self._entries = list_entries(result)
        self._heading, self.table, self._caption = Lines(), ComparisonTable(), Lines()
        self._filter = Input(placeholder="words of a name or a verdict", compact=True, id="filter")
        self._filter.cursor_blink = False
        self._selected: object = None
        self.lines_wanted = len(self._entries)  # with no filter
        self._order, self._by_verdict = PLAN_ORDER, False

    def next_order(self) -> None:
        orders = list(ORDERS)
        self._order = orders[(orders.index(self._order) + 1) % len(orders)]
        self._rearrange()

    def next_grouping(self) -> None:
        self._by_verdict = not self._by_verdict
        self._rearrange()

    def _rearrange(self) -> None:
        self._draw()
        self.table.action_move_to_end(-1)

    def compose(self) -> ComposeResult:
        yield from (self._heading, self.table, self._caption, self._filter)

    def show_result(self, result: Result) -> None:
        before, self._result = self._result, result
        status = result.status
        left_out = [(each.dropped, each.skipped) for each in (status, before.status)]
        if result.rows is not before.rows or left_out[0] != left_out[1]:
            self._entries = list_entries(result)
            self._draw()
        self.table.mark_measuring(status.activity.point if status.state == "running" else None)

    def start_filter(self) -> None:
        self._filter.display = True
        self._filter.focus()

    @on(Input.Submitted)
    @on(Input.Blurred)
    def _end_filter(self) -> None:
        self._filter.display = False
        self.table.focus()

    def action_clear_filter(self) -> None:
        self._filter.clear()
        self._end_filter()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "clear_filter" or self._filter.display or bool(self._filter.value)

    @on(Input.Changed)
    @on(ComparisonTable.Resized)
    def _draw(self) -> None:
        plan, width = self._result.spec.plan, self.table.line_width
        query = self._filter.value
        entries = [each for each in self._entries if matches(query, f"{each.name} {each.verdict}")]
        entries, room = sort_entries(entries, self._order), room_for_names(width)
        if self._by_verdict:
            lines = group_by_verdict(plan, entries, room)
        elif self._order == PLAN_ORDER:
            lines = group_entries(plan, entries, room)
        else:
            lines = list_flat(plan, entries, room)
        columns = Columns.fitting(width, lines, plan.stop.margin)
        self._heading.show([columns.heading(plan)])
        self.table.show_rows(columns.shorten(plan, lines, width), columns)
        if not query:
            self.lines_wanted = len(lines)
        title = self._title(len(entries))
        if title.markup != self.border_title:
            self.border_title = title
        self._follow_cursor()

    @on(ComparisonTable.Moved)
    def _follow_cursor(self) -> None:
        entry = self.table.entry
        if (selected := (entry and entry.name, self.lines_wanted)) != self._selected:
            self._selected = selected
            self.post_message(self.Selected(entry))
        if entry is None:
            self._caption.show([line("Nothing matches. Esc clears the filter.", styles.CAUTION)])
            return
        self._caption.show([_caption(entry, self._entries, self.table.line_width)])

    def _title(self, shown: int) -> Content:
        result = self._result
        order = line(self._order if self._order != PLAN_ORDER else "", styles.DIFFERENT)
        if self._filter.value:
            query = line(f"/{self._filter.value}", styles.DIFFERENT)
            return titled("Comparisons", order, query, f"{shown} of {len(self._entries)}")
        margin = f"margin {format_share(result.spec.plan.stop.margin)}"
        if result.rounds < FIRST_INTERVAL and not any(x.judgement.loss for x in self._entries):
            wait = f"intervals from round {FIRST_INTERVAL}"
            if not result.live:
                wait = f"an interval needs {FIRST_INTERVAL} rounds"
            return titled("Comparisons", order, line(wait), margin)
        counts = Counter(entry.verdict for entry in self._entries)
        tally = [
            line(f"{counts[verdict]} {verdict}", style)
            for verdict, style in styles.VERDICTS.items()
            if counts[verdict]
        ]
        return titled("Comparisons", order, join(Content(", "), tally), margin)


def _caption(entry: TableEntry, entries: Sequence[TableEntry], width: int) -> Content:
    """What the row has no room for, with the least missed last."""
    judgement, metric = entry.judgement, entry.metric
    interval = line(entry.interval_text)
    room = width - interval.cell_length - 1
    name = entry.name
    if line(name).cell_length > room:
        name = shorten_names((each.name for each in entries), room)[name]
    parts = [line(name, styles.STRONG)]
    if judgement.bound:
        cause = f"{part} saturated: " if (part := NAMED_LIMITS.get(judgement.limited)) else ""
        parts.append(line(f"{cause}only a lower bound", styles.CAUTION))
    if isinstance(entry.source, Row):
        unit = "" if metric.unit in ("", "ns", "us", "ms", "s") else f" in {metric.unit}"
        parts.append(line(f"{metric.name}{unit}, {metric.better} is better", styles.MUTED))
    if judgement.rounds:
        settled = ", settled" if judgement.settled else ""
        parts.append(line(plural(judgement.rounds, "round") + settled, styles.MUTED))
    if judgement.rounds and entry.this_round is not None:
        parts.append(line(f"this round {format_live(entry.this_round)}", styles.PROVISIONAL))
    dot = Content.styled(" · ", styles.MUTED)
    while len(parts) > 1 and join(dot, parts).cell_length > room:
        parts.pop()
    return apart(join(dot, parts), interval, width)

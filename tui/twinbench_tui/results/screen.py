"""Runs side by side."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from twinbench.analysis.result import Result
from twinbench_tui import keys, styles
from twinbench_tui.content import apart, line
from twinbench_tui.results.columns import (
    columns_that_fit,
    draw_comparisons,
    draw_facts,
    draw_heading,
)
from twinbench_tui.results.export import Export
from twinbench_tui.results.report import ResultsScreen
from twinbench_tui.screen import FullScreen, heading
from twinbench_tui.widgets.drawing import Drawing, Pager
from twinbench_tui.widgets.filter import Filter
from twinbench_tui.widgets.footer import footer

_HELP = {
    "Reading it": {
        "columns": "Each run is judged by its own rounds. Runs are never pooled.",
        "≠": "The runs differ here, which may explain other differences.",
    },
}


class SideBySide(FullScreen):
    help = _HELP
    AUTO_FOCUS = "Pager"
    BINDINGS = [
        Binding(
            "right",
            "shift(1)",
            "More runs",
            key_display="←→",
            tooltip="Other runs, if some do not fit",
        ),
        Binding("left", "shift(-1)", show=False),
        keys.RESULTS.bind("results", "Read their results: findings, scorecards and capacity"),
        keys.EXPORT.bind("export", "Export one report of these runs"),
        keys.FILTER.bind("filter", "Filter by workload or arm"),
        Binding("escape", "clear_filter", show=False),
        *keys.ways_out("the list of runs"),
    ]

    def __init__(self, results: Sequence[Result]) -> None:
        super().__init__()
        self._results, self._first, self._filter = results, 0, Filter()

    def compose(self) -> ComposeResult:
        yield Drawing(self._draw_title, classes="bar")
        yield Drawing(lambda width: draw_heading(self._shown(), width - 1), classes="panel -open")
        yield Pager(self._draw_table, classes="bar")
        yield from (self._filter, footer())

    def _fit(self) -> int:
        return columns_that_fit(self.size.width - 3)

    def _shown(self) -> Sequence[Result]:
        self._first = max(min(self._first, len(self._results) - self._fit()), 0)
        return self._results[self._first : self._first + self._fit()]

    def _draw_title(self, width: int) -> list[Content]:
        shown, count = len(self._shown()), len(self._results)
        which = f"{self._first + 1} to {self._first + shown} of {count} · " * (shown < count)
        return [
            apart(heading("Runs side by side"), line(f"{which}never pooled", styles.MUTED), width)
        ]

    def _draw_table(self, width: int) -> list[Content]:
        shown = self._shown()
        return [*draw_facts(shown, width), *draw_comparisons(shown, self._filter.value, width)]

    def on_input_changed(self) -> None:
        self.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "clear_filter":
            return bool(self._filter.value)
        return action != "shift" or self._fit() < len(self._results)

    def action_shift(self, step: int) -> None:
        self._first += step
        self.redraw()

    def action_results(self) -> None:
        self.app.push_screen(ResultsScreen(self._results))

    def action_export(self) -> None:
        self.app.push_screen(Export([result.file for result in self._results]))

    def action_filter(self) -> None:
        self._filter.open()

    def action_clear_filter(self) -> None:
        self._filter.action_drop()

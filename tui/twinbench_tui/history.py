"""A host's series over its runs, with their shifts."""

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from twinbench.analysis.history import History, Series
from twinbench.report.history import (
    MOST_DRAWN,
    format_reading,
    name_series,
    state_history,
    word_shifts,
)
from twinbench.service.reports import read_results
from twinbench.store.catalog import run_file_of
from twinbench.text import plural
from twinbench_tui import keys, styles
from twinbench_tui.charts.plot import Range, Trace, plot
from twinbench_tui.content import apart, line, right, titled, wrap_at_most
from twinbench_tui.results.report import ResultsScreen
from twinbench_tui.screen import FullScreen, heading
from twinbench_tui.tasks import in_background
from twinbench_tui.widgets.drawing import Drawing, Pager
from twinbench_tui.widgets.footer import footer
from twinbench_tui.widgets.menu import Menu, Option

_HELP = {
    "Signs": {"o": "One run.", "#": "The first run on a new level."},
}


class HistoryScreen(FullScreen):
    help = _HELP
    AUTO_FOCUS = "Menu"
    DEFAULT_CSS = "HistoryScreen Menu { height: auto; max-height: 35%; }"
    BINDINGS = [
        keys.RESULTS.bind(
            "results", "The results of the run where it last shifted, or of its latest"
        ),
        Binding("enter", "results", show=False),
        keys.NEXT_PART.bind(
            "app.focus_next", "Go to the chart, to scroll its text", "Chart", show=False
        ),
        *keys.ways_out("Home", "app.home"),  # `twinbench history` has no screen behind it
    ]

    def __init__(self, history: History) -> None:
        super().__init__()
        self._history, self._list = history, Menu(classes="panel")
        self._chart = Pager(self._draw_chart, classes="panel")

    @property
    def _series(self) -> Series:
        return self._history.series[int(self._list.selected or 0)]

    def compose(self) -> ComposeResult:
        yield from (Drawing(self._draw_title, classes="bar"), self._list, self._chart, footer())

    def on_mount(self) -> None:
        self._list.set_title(titled("Series", plural(self._history.runs, "run")))
        self._list.offer([_offer(*each) for each in enumerate(self._history.series)])

    @on(Menu.Moved)
    def _follow_cursor(self) -> None:
        self._chart.set_title(line(name_series(self._series), styles.STRONG))
        self._chart.redraw()

    def _draw_title(self, width: int) -> list[Content]:
        history = self._history
        title = heading(" ".join([f"History of {history.host}", *(f"#{x}" for x in history.tags)]))
        labels = line(" ".join(history.labels).upper(), styles.CAUTION)
        return [apart(title, labels, width), *wrap_at_most(line(state_history(history)), width, 2)]

    def _draw_chart(self, width: int) -> list[Content]:
        series, last = self._series, len(self._series.sightings) - 1
        first = max(last + 1 - MOST_DRAWN, 0)
        spots = {
            at: ((at - first) / (last - first), series.sightings[at].reading.value)
            for at in range(first, last + 1)
        }
        values, margin = [value for _, value in spots.values()], series.sightings[-1].run.margin
        span = Range.around([min(values) * (1 - margin / 2), max(values) * (1 + margin / 2)])
        days = {spots[at][0]: series.sightings[at].run.created[:10] for at in (first, last)}
        shifted = [spots.pop(shift.at) for shift in series.shifts if shift.at in spots]
        traces = [
            Trace("o", styles.ACTIVE, list(spots.values())),
            Trace("#", styles.CAUTION, shifted),
        ]
        told = [part for text in word_shifts(series) for part in line(f"# {text}").wrap(width)]
        size = width, max(self._chart.size.height - len(told), 8)
        return [*plot(traces, span, lambda x: format_reading(series.latest, x), days, size), *told]

    def action_results(self) -> None:
        series = self._series
        run = series.sightings[series.shifts[-1].at if series.shifts else -1].run.run
        in_background(
            self,
            lambda: read_results([run_file_of(run)]),
            lambda x: self.push_if_active(ResultsScreen(x)),
        )


def _offer(at: int, series: Series) -> Option:
    latest = right(line(format_reading(series.latest, series.latest.value)), 18)
    state = Content()
    if series.shifts:
        word = "worse" if series.is_worse(series.shifts[-1]) else "better"
        state = line(word + "?" * (not series.shifts[-1].lasting), styles.VERDICTS[word])
    return Option(str(at), line(name_series(series)), latest + right(state, 9))

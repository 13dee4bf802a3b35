"""The views of one comparison, kept current while the run goes on."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from twinbench.analysis.result import Result
from twinbench.errors import TwinbenchError
from twinbench.text import plural
from twinbench_tui import keys, styles
from twinbench_tui.content import GAP, apart, join, left, line, titled
from twinbench_tui.detail.curve import draw_curve, sweeps_through
from twinbench_tui.detail.data import Detail, Records, nothing, read_records
from twinbench_tui.detail.rounds import draw_metrics, draw_rounds, tabulate_rounds
from twinbench_tui.detail.texts import draw_console, draw_output, name_guests
from twinbench_tui.detail.trials import draw_spread, draw_trials
from twinbench_tui.dialogs.page import TextPage
from twinbench_tui.screen import FullScreen
from twinbench_tui.tasks import in_background
from twinbench_tui.watching.banner import Banner
from twinbench_tui.watching.entries import TableEntry, format_live, list_entries
from twinbench_tui.watching.notices import describe_notices
from twinbench_tui.widgets.drawing import Drawing, Pager
from twinbench_tui.widgets.footer import footer

POLL_SECONDS = 2.0
_VIEWS = {
    "Trials": (draw_trials, "Each counted trial in its order. ~ marks the round under way."),
    "Spread": (draw_spread, "How the trials of each arm are distributed, on one axis."),
    "Rounds": (draw_rounds, "Each round's change, and the interval as it stood after it."),
    "Metrics": (draw_metrics, "The secondary metrics, with intervals and no verdict."),
    "Curve": (draw_curve, "Both arms along a sweep or a ramp, or their latency against load."),
    "Output": (draw_output, "What the latest trials printed, and how busy CPUs and link were."),
    "Console": (
        draw_console,
        "Each arm's console and the driver's, as of its latest boot or round.",
    ),
}


class DetailScreen(FullScreen):
    """`latest` gives the run as the live screen has it, and `entries` are in that one's order."""

    AUTO_FOCUS = "Pager"
    help = {"Views": {f"{at} {name}": _VIEWS[name][1] for at, name in enumerate(_VIEWS, 1)}}
    lesser = frozenset({"warnings"})
    BINDINGS = [
        Binding("right,tab", "step_view(1)", "View", key_display="←→", tooltip="The next view"),
        Binding("left,shift+tab", "step_view(-1)", show=False),
        *(Binding(str(at + 1), f"view({at})", show=False) for at in range(len(_VIEWS))),
        keys.PREVIOUS.bind("step_entry(-1)", "The previous comparison"),
        keys.NEXT.bind("step_entry(1)", "The next comparison"),
        keys.SWITCH.bind("other_guest", "Another arm's console, or the driver's", "Switch"),
        keys.SWITCH.bind("other_parameter", "The curve along another parameter", "Switch"),
        keys.WARNINGS.bind("warnings"),
        *keys.ways_out("the run"),
    ]

    def __init__(
        self, latest: Callable[[], Result], entries: Sequence[TableEntry], entry: TableEntry
    ) -> None:
        super().__init__()
        self._latest, self._names = latest, [each.name for each in entries]
        self._detail, self._view = Detail(latest(), entry, Records()), "Trials"
        self._reading, self._loaded = False, False
        self._banner, self._body = Banner(latest()), Pager(self._draw_body, classes="panel")

    def compose(self) -> ComposeResult:
        yield from (self._banner, Drawing(self._draw_head, classes="bar"), self._body, footer())

    def on_mount(self) -> None:
        self._read()
        self.set_interval(POLL_SECONDS, self._poll)

    def _poll(self) -> None:
        if self._news(self._latest()) != self._news(self._detail.result):
            self._read()

    def _news(self, result: Result) -> object:
        """Whatever comes with new consoles, or with new trials that this view shows."""
        point, status = self._detail.entry.point.index, result.status
        rows = [row for row in result.rows if row.point.index == point or self._view == "Curve"]
        phase = status.activity.phase if self._view in ("Output", "Console") else None
        return status.state, phase, result.rounds, result.arms, rows, result.probes

    def _read(self) -> None:
        if not self._reading:
            self._reading = True
            result, point = self._latest(), self._detail.entry.point.index
            work = partial(read_records, result, point)
            in_background(self, work, partial(self._show, result, point), self._fail)

    def _fail(self, error: TwinbenchError) -> None:
        self._reading = False
        self._body.show(
            line(f"✗ {error.message} {error.hint}", styles.BAD).wrap(self._body.line_width)
        )

    def _show(self, result: Result, point: int, records: Records) -> None:
        self._reading = False
        if point != self._detail.entry.point.index:
            self._read()
            return
        entry = _find(result, self._detail.entry.name)
        self._detail, self._loaded = Detail(result, entry, records, self._detail.turn), True
        self._banner.show_result(result)
        self._redraw()

    def _redraw(self, rewind: bool = False) -> None:
        self.redraw()
        note = name_guests(self._detail) if self._view == "Console" else ""
        self._body.set_title(titled(self._view, note))
        if rewind:
            go = self._body.scroll_end if self._view == "Console" else self._body.scroll_home
            self.call_after_refresh(go, animate=False)
            self.refresh_bindings()

    def _draw_head(self, width: int) -> list[Content]:
        entry = self._detail.entry
        judgement, style = entry.judgement, styles.VERDICTS.get(entry.verdict, styles.PROVISIONAL)
        figures = [
            line(format_live(entry.change, entry.provisional), style),
            line(entry.interval_text),
            line(entry.verdict, f"{style} {styles.STRONG}"),
        ]
        tabs = [
            Content.styled(f" {at} {name} ", styles.BADGE if name == self._view else styles.MUTED)
            for at, name in enumerate(_VIEWS, 1)
        ]
        better = f"{entry.metric.better} is better"
        about = line(f"{plural(judgement.rounds, 'round')}, {better}", styles.MUTED)
        name, summary = line(entry.name, styles.STRONG), join(GAP, filter(None, figures))
        if (name + GAP + about + GAP + summary).cell_length <= width:
            name += GAP + about
        return [apart(name, summary, width), Content.assemble(*tabs)]

    def _draw_body(self, width: int) -> list[Content]:
        """Where there is room, the first view takes in the next two."""
        if not self._loaded:
            return nothing("Reading…")
        detail, height = self._detail, self._body.size.height
        if self._view != "Trials" or width < 160 or height < 40:
            return _VIEWS[self._view][0](detail, width, height)
        half, lower = width // 2 - 2, height * 2 // 5
        spread, rounds = draw_spread(detail, half, lower), tabulate_rounds(detail, half)
        rounds = rounds[:1] + rounds[1:][1 - lower :]
        beside = [
            left(Content.assemble(*spread[at : at + 1]), half + 4)
            + Content.assemble(*rounds[at : at + 1])
            for at in range(lower)
        ]
        return [*draw_trials(detail, width, height - lower - 1), Content(), *beside]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "other_parameter":
            curves = len(sweeps_through(self._detail)) + bool(self._detail.entry.point.slo)
            return self._view == "Curve" and curves > 1
        if action == "step_entry":
            return len(self._names) > 1
        return action != "other_guest" or self._view == "Console"

    def action_view(self, index: int) -> None:
        self._view = list(_VIEWS)[index % len(_VIEWS)]
        self._redraw(rewind=True)

    def action_step_view(self, step: int) -> None:
        self.action_view(list(_VIEWS).index(self._view) + step)

    def action_step_entry(self, step: int) -> None:
        detail = self._detail
        name = self._names[(self._names.index(detail.entry.name) + step) % len(self._names)]
        self._detail, self._loaded = replace(detail, entry=_find(detail.result, name)), False
        self._redraw(rewind=True)
        self._read()

    def action_other_guest(self) -> None:
        self._detail = replace(self._detail, turn=self._detail.turn + 1)
        self._redraw(rewind=True)

    action_other_parameter = action_other_guest

    def action_warnings(self) -> None:
        result = self._latest()
        self.app.push_screen(TextPage("Warnings", describe_notices(result, result.status.failure)))


def _find(result: Result, name: str) -> TableEntry:
    return next(entry for entry in list_entries(result) if entry.name == name)

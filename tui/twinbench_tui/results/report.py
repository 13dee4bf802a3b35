"""The report, to be read on the screen: its decision first, and capacity for a fleet."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from twinbench.analysis.fleet import Fleet
from twinbench.analysis.result import Result
from twinbench.report.as_text import TextLine, lay_out
from twinbench.report.sections import write_parts
from twinbench.service.reports import with_fleet
from twinbench.text import plural
from twinbench_tui import styles
from twinbench_tui.content import apart, line
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.results.export import Export
from twinbench_tui.results.fleet import AskFleet
from twinbench_tui.screen import EVERYWHERE, FullScreen, heading
from twinbench_tui.widgets.drawing import Drawing, Pager
from twinbench_tui.widgets.footer import footer

_WIDEST_TEXT = 100
_STEP = 16  # columns
_STYLES = {
    "title": f"{styles.STRONG} {styles.ACTIVE}",
    "heading": styles.STRONG,
    "lead": styles.STRONG,
    "notice": styles.CAUTION,
    "note": styles.MUTED,
    **{name: f"{styles.STRONG} {style}" for name, style in styles.DECISIONS.items()},
}
_HELP = {
    "Keys": {
        "↑ ↓ ← →": "Scroll; sideways where a table is wider than the screen.",
        "n, p": "The next section; the one before.",
        "c": "Go to capacity.",
        "f": "Give your fleet or its parts, for an answer in hosts and cost.",
        "x": "Export this report, with the fleet.",
        "q, Esc": "Back. A live run's report is as it stood when you came here.",
        **EVERYWHERE,
    }
}


class ResultsScreen(FullScreen):
    help = _HELP
    AUTO_FOCUS = "Pager"
    BINDINGS = [
        Binding("n", "turn(1)", "Section", key_display="n p", tooltip="Go to the next section"),
        Binding("p", "turn(-1)", show=False),
        Binding("c", "capacity", "Capacity", tooltip="How much capacity to add"),
        Binding("f", "fleet", "Fleet", tooltip="Count the capacity in your hosts"),
        Binding("x", "export", "Export", tooltip="Save this report"),
        Binding("right,l", "shift(1)", "Wide tables", key_display="←→"),
        Binding("left,h", "shift(-1)", show=False),
        Binding("q,escape", "dismiss", "Back", tooltip="Leave the results"),
        Binding("question_mark", "help", "Help", tooltip="The keys"),
    ]

    def __init__(self, results: Sequence[Result]) -> None:
        super().__init__()
        self._results, self._parts = results, write_parts(results)
        self._fleet: Fleet | None = None
        self._starts: dict[int, str] = {}  # line -> the section that begins there
        self._shift = self._overhang = 0
        self._pager = Pager(self._draw, classes="bar")

    def compose(self) -> ComposeResult:
        yield from (Drawing(self._draw_title, classes="bar"), self._pager, footer())

    def _draw_title(self, width: int) -> list[Content]:
        labels = dict.fromkeys(each.name.upper() for x in self._results for each in x.labels)
        fleet = f"a fleet of {plural(self._fleet.hosts, 'host')}" if self._fleet else ""
        end = line(" ".join(labels), styles.CAUTION) if labels else line(fleet, styles.MUTED)
        return [apart(heading("Results"), end, width)]

    def _draw(self, width: int) -> list[Content]:
        lines: list[TextLine] = []
        self._starts = {}
        for section in (section for part in self._parts for section in part):
            self._starts[len(lines)] = section.name
            lines += [*lay_out(section, min(width, _WIDEST_TEXT)), TextLine("")]
        self._overhang = max(max(len(each.text) for each in lines) - width, 0)
        self._shift = min(self._shift, self._overhang)
        self.refresh_bindings()
        return [_style(each, self._shift) for each in lines]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "shift" or self._overhang > 0

    def action_shift(self, step: int) -> None:
        self._shift = max(self._shift + step * _STEP, 0)
        self._pager.redraw()

    def action_turn(self, step: int) -> None:
        top = self._pager.scroll_offset.y
        if beyond := [at for at in self._starts if (at - top) * step > 0]:
            self._pager.scroll_to(y=min(beyond, key=lambda at: abs(at - top)), animate=False)

    def action_capacity(self) -> None:
        """Of several runs, the next one's."""
        starts = [at for at, name in self._starts.items() if name == "capacity"]
        later = [at for at in starts if at > self._pager.scroll_offset.y]
        self._pager.scroll_to(y=(later or starts)[0], animate=False)

    def action_fleet(self) -> None:
        def given(fleet: Fleet) -> None:
            self._fleet = fleet
            self._parts = write_parts(with_fleet(self._results, fleet))
            self.redraw()
            first = next(at for at, name in self._starts.items() if name == "capacity")
            self._pager.scroll_to(y=first, animate=False)

        open_dialog(self, AskFleet(self._fleet, self._results), given)

    def action_export(self) -> None:
        self.app.push_screen(Export([result.file for result in self._results], self._fleet))


def _style(text_line: TextLine, shift: int) -> Content:
    """Only what cannot be wrapped moves sideways."""
    text, kind, cells = text_line
    if kind not in ("table", "code"):
        return Content.styled(text, _STYLES.get(kind, ""))
    content = Content(text.expandtabs())
    for cell in cells:
        if style := styles.VERDICTS.get(cell.tone):
            start = text.rfind(cell.text)
            content = content.stylize(style, start, start + len(cell.text))
    return content[shift:]

"""The report as a screen: its sections in a row, each a key away, and capacity for a fleet."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from twinbench.analysis.fleet import Fleet
from twinbench.analysis.result import Result
from twinbench.report.sections import write_parts
from twinbench.service.reports import with_fleet
from twinbench.text import plural
from twinbench_tui import keys, styles
from twinbench_tui.content import apart, line, widest
from twinbench_tui.detail.screen import DetailScreen
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.dialogs.picker import Picker
from twinbench_tui.results.export import Export
from twinbench_tui.results.fleet import AskFleet
from twinbench_tui.results.sections import draw_section, name_section
from twinbench_tui.screen import FullScreen, heading
from twinbench_tui.watching.entries import list_entries
from twinbench_tui.widgets.drawing import Drawing, Pager
from twinbench_tui.widgets.footer import footer
from twinbench_tui.widgets.menu import Option

_HELP = {"Good to know": {"a live run": "Its results are as they stood when you came here."}}


class ResultsScreen(FullScreen):
    """Shows one part at a time: a run's, or the one that sets several runs side by side."""

    help = _HELP
    AUTO_FOCUS = "Pager"
    lesser = frozenset({"secondary", "step_part(-1)"})
    BINDINGS = [
        Binding("right,tab", "turn(1)", "Section", key_display="←→", tooltip="The next section"),
        Binding("left,shift+tab", "turn(-1)", show=False),
        keys.PREVIOUS.bind("step_part(-1)", "Of several runs, the previous one"),
        keys.NEXT.bind("step_part(1)", "Of several runs, the next one"),
        keys.OPEN.bind("detail", "A comparison's trials, rounds and output", "Detail"),
        keys.SWITCH.bind("secondary", "Show the secondary metrics, or hide them", "Switch"),
        keys.FLEET.bind("fleet"),
        keys.EXPORT.bind("export", "Export this report, with the fleet"),
        keys.WIDE.bind("shift"),
        *keys.ways_out("where you were"),
    ]

    def __init__(self, results: Sequence[Result]) -> None:
        super().__init__()
        self._results, self._parts, self._part = results, write_parts(results), 0
        self._fleet: Fleet | None = None
        self._starts: list[int] = []  # the line where each section begins
        self._section = self._shift = self._overhang = 0
        self._secondary = False
        self._top = Drawing(self._draw_top, classes="bar")
        self._pager = Pager(self._draw, classes="panel -open")

    @property
    def _result(self) -> Result | None:
        at = self._part - (len(self._parts) - len(self._results))
        return self._results[at] if at >= 0 else None

    def compose(self) -> ComposeResult:
        yield from (self._top, self._pager, footer())

    def on_mount(self) -> None:
        self.watch(self._pager, "scroll_y", self._follow_scrolling, init=False)

    def _follow_scrolling(self) -> None:
        self._section = sum(start <= self._pager.scroll_y for start in self._starts[1:])
        self._top.redraw()

    def _draw_top(self, width: int) -> list[Content]:
        result, count = self._result, len(self._results)
        title = f"Results of {result.spec.id if result else plural(count, 'run')}"
        title += f", {self._part} of {count}" * bool(result and count > 1)
        shown = [result] if result else self._results
        labels = dict.fromkeys(each.name.upper() for x in shown for each in x.labels)
        fleet = f"a fleet of {plural(self._fleet.hosts, 'host')}" if self._fleet else ""
        end = line(" ".join(labels), styles.CAUTION) if labels else line(fleet, styles.MUTED)
        rows = [Content()]
        for at, section in enumerate(self._parts[self._part]):
            style = styles.BADGE if at == self._section else styles.MUTED
            tab = Content.styled(f" {name_section(section)} ", style)
            if rows[-1].cell_length + tab.cell_length > width:
                rows.append(Content())
            rows[-1] += tab
        return [apart(heading(title), end, width), *rows]

    def _draw(self, width: int) -> list[Content]:
        lines: list[Content] = []
        self._starts = []
        for section in self._parts[self._part]:
            self._starts.append(len(lines))
            lines += [*draw_section(section, width, self._secondary, self._shift), Content()]
        self._overhang = widest(lines) - width
        self.refresh_bindings()
        # So that the last section, too, can come to the top.
        return lines + [Content()] * (self._starts[-1] + self._pager.size.height - len(lines))

    def _go_to(self, section: int) -> None:
        self._pager.scroll_to(y=self._starts[section], animate=False, immediate=True)
        self._follow_scrolling()

    def _show(self, section: int) -> None:
        self._pager.redraw()
        self.call_after_refresh(self._go_to, section)  # once the pager knows its new length

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {
            "shift": self._overhang > 0 or self._shift > 0,
            "step_part": len(self._parts) > 1,
            "detail": self._result is not None,
            "secondary": self._result is not None,
        }.get(action, True)

    def action_turn(self, step: int) -> None:
        self._go_to((self._section + step) % len(self._starts))

    def action_step_part(self, step: int) -> None:
        """To the same section, if that run has it."""
        name = self._parts[self._part][self._section].name
        self._part = (self._part + step) % len(self._parts)
        self._show_named(name)

    def _show_named(self, name: str) -> None:
        names = [section.name for section in self._parts[self._part]]
        self._section = names.index(name) if name in names else 0
        self._show(self._section)

    def action_secondary(self) -> None:
        self._secondary = not self._secondary
        self._show_named("comparisons")

    def action_shift(self) -> None:
        """To the right, and from its end back to the start."""
        self._shift += (
            min(self._overhang, self.size.width // 2) if self._overhang > 0 else -self._shift
        )
        self._pager.redraw()

    def action_detail(self) -> None:
        result = self._result
        assert result
        entries = list_entries(result)

        def show(at: str) -> None:
            self.app.push_screen(DetailScreen(lambda: result, entries, entries[int(at)]))

        if len(entries) == 1:
            show("0")
        else:
            verdicts = (line(x.verdict, styles.VERDICTS.get(x.verdict, "")) for x in entries)
            options = [
                Option(str(at), line(each.name), verdict)
                for at, (each, verdict) in enumerate(zip(entries, verdicts, strict=True))
            ]
            open_dialog(self, Picker("Which comparison?", options), show)

    def action_fleet(self) -> None:
        def given(fleet: Fleet) -> None:
            self._fleet, self._parts = fleet, write_parts(with_fleet(self._results, fleet))
            self._part += self._result is None
            self._show_named("capacity")

        open_dialog(self, AskFleet(self._fleet, self._results), given)

    def action_export(self) -> None:
        self.app.push_screen(Export([result.file for result in self._results], self._fleet))

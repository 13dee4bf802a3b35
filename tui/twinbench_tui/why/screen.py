"""The answer of `explain`: a sentence of cause, over a tree of CPU time."""

from textual.app import ComposeResult
from textual.content import Content

from twinbench.analysis.result import Result
from twinbench.analysis.why import Why
from twinbench.report.why import name_subject, word_cause
from twinbench.text import plural
from twinbench_tui import keys, styles
from twinbench_tui.content import apart, line, titled, wrap_at_most
from twinbench_tui.results.export import Export
from twinbench_tui.results.report import ResultsScreen
from twinbench_tui.screen import FullScreen, heading
from twinbench_tui.why.tree import TimeTree, draw_columns
from twinbench_tui.widgets.drawing import Drawing
from twinbench_tui.widgets.footer import footer

_HELP = {
    "Reading it": {
        "+, -": "A line that → opens; one that ← closes.",
        "times": "CPU time for each operation or trial, in the control and in the arm.",
        "sure": "Its interval over boots excludes zero. Other lines are only estimates.",
    },
}


class WhyScreen(FullScreen):
    help = _HELP
    AUTO_FOCUS = "TimeTree"
    BINDINGS = [
        keys.GROUP.bind("turn_over", "By subsystem and its callers, or by program and its calls"),
        keys.PREVIOUS.bind("step(-1)", "The previous comparison that was profiled"),
        keys.NEXT.bind("step(1)", "The next one"),
        keys.RESULTS.bind("results", "Read the results, which have every interval"),
        keys.EXPORT.bind("export", "Export a report. HTML has the flame graph"),
        *keys.ways_out("the run"),
    ]

    def __init__(self, result: Result) -> None:
        super().__init__()
        self._result, self._at, self._from_programs, self._tree = result, 0, False, TimeTree()

    @property
    def _why(self) -> Why:
        return self._result.why[self._at]

    def compose(self) -> ComposeResult:
        yield from (Drawing(self._draw_top, classes="bar"), self._tree, footer())

    def on_mount(self) -> None:
        self._show()

    def _show(self) -> None:
        why, view = self._why, "Programs" if self._from_programs else "Subsystems"
        self._tree.set_title(
            titled(view, f"CPU time for each {why.per}", plural(why.boots, "boot"))
        )
        self._tree.show_why(why, self._from_programs)
        self.redraw()

    def _draw_top(self, width: int) -> list[Content]:
        why, cause = self._why, word_cause(self._why)
        labels = (each.name.upper() for each in self._result.labels if each.name != "profiled")
        title = heading(f"Why: {name_subject(self._result, why)}")
        names = draw_columns(
            why.comparison.control, why.comparison.arm, "change", style=styles.MUTED
        )
        return [
            apart(title, line(" ".join(labels), styles.CAUTION), width),
            *wrap_at_most(line(cause[0].upper() + cause[1:], styles.STRONG), width, 3),
            apart(Content(), names, width - 8),
        ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "step" or len(self._result.why) > 1

    def action_turn_over(self) -> None:
        self._from_programs = not self._from_programs
        self._show()

    def action_step(self, step: int) -> None:
        self._at = (self._at + step) % len(self._result.why)
        self._show()

    def action_results(self) -> None:
        self.app.push_screen(ResultsScreen([self._result]))

    def action_export(self) -> None:
        self.app.push_screen(Export([self._result.file]))

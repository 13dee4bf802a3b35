"""A bisection as it goes: its steps, what it does now, and in the end its answer."""

from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.content import Content

from twinbench.model.bisection import Bisection, Step
from twinbench.report.bisection import count_boots, measure_step, state_outcome, word_step
from twinbench.service.bisection_view import view_bisection
from twinbench.service.reports import read_results
from twinbench.stats.figures import format_change
from twinbench.store.catalog import run_file_of
from twinbench.text import plural
from twinbench_tui import keys, styles
from twinbench_tui.charts.plot import Range, Trace, plot
from twinbench_tui.content import (
    GAP,
    apart,
    join,
    left,
    line,
    right,
    sentences,
    titled,
    wrap_at_most,
)
from twinbench_tui.dialogs.confirm import confirm
from twinbench_tui.live.screen import LiveScreen
from twinbench_tui.screen import FullScreen, heading
from twinbench_tui.tasks import in_background
from twinbench_tui.widgets.drawing import Drawing
from twinbench_tui.widgets.footer import footer
from twinbench_tui.widgets.menu import Menu, Option

POLL_SECONDS = 2.0
_COLOURS = {"g": styles.GOOD, "B": styles.BAD, "?": styles.STRONG}
_HELP = {
    "Signs": {
        "g, B": "Candidates, from the first to the last, that were taken for good and for bad.",
        "?, x": "Being measured; skipped.",
    },
    "Steps": {
        "ends": "The last candidate against the first: is there a change, and how large?",
        "search": "One in between against the good end. It only says where to look next.",
        "confirm": "The suspect against its parent, on fresh boots.",
        "the rest": "What lies before or after a suspect that does not hold the whole change.",
    },
}


class _StepScreen(LiveScreen):
    CSS_PATH = "live/screen.tcss"
    BINDINGS = [keys.BACK.bind("dismiss", "All steps", "Bisection")]


class BisectionScreen(FullScreen):
    help = _HELP
    AUTO_FOCUS = "Menu"
    BINDINGS = [
        keys.OPEN.bind("open", "Open the selected step's run. Esc comes back", "Open"),
        keys.STOP.bind(
            "stop", "Stop, and keep all so far. The command that started it goes on with it"
        ),
        keys.QUIT.bind("app.quit", "Leave. It goes on; `twinbench bisect --show last` comes back"),
        keys.HELP.bind("help"),
    ]

    def __init__(self, file: Path) -> None:
        super().__init__()
        self._file, self._bisection = file, view_bisection(file)
        self._steps = Menu(classes="panel")
        self._chart = Drawing(self._draw_chart, id="chart", classes="panel")

    def compose(self) -> ComposeResult:
        yield Drawing(self._draw_top, classes="bar")
        yield Drawing(self._draw_news, classes="bar")
        yield from (self._steps, self._chart, footer())

    def on_mount(self) -> None:
        self._chart.set_title(titled("Change", "of each candidate against the good end"))
        self._show(self._bisection)
        self.set_interval(POLL_SECONDS, self._look)

    def _look(self) -> None:
        if self.is_current and self._bisection.state == "running":
            in_background(self, partial(view_bisection, self._file), self._show)

    def _show(self, bisection: Bisection) -> None:
        is_longer, self._bisection = len(bisection.steps) > len(self._bisection.steps), bisection
        self._steps.set_title(titled("Steps", plural(count_boots(bisection), "boot")))
        options = [self._offer(step) for step in bisection.steps]
        for at, reason in bisection.skipped.items():
            options.append(Option(None, line(f"x {bisection.name(at)}: {reason}", styles.MUTED)))
        self._steps.offer(options, bisection.steps[-1].run if is_longer else None)
        self.redraw()
        self.refresh_bindings()

    def _offer(self, step: Step) -> Option:
        _, purpose, arm, _, rounds, change, answer = word_step(self._bisection, step)
        figures = [
            line(change.detail if self.size.width >= 100 else "", styles.MUTED),
            right(line(change.text), 8),
            right(line(plural(int(rounds.text), "round"), styles.MUTED), 9),
            left(line(answer.text, styles.VERDICTS.get(answer.tone, "")), 9),
        ]
        names = line(arm.text, styles.STRONG) + Content(" ") + line(arm.detail, styles.MUTED)
        return Option(step.run, left(line(purpose.text), 10) + names, join(GAP, figures))

    def _draw_top(self, width: int) -> list[Content]:
        bisection = self._bisection
        state = line(bisection.state, styles.STATES[bisection.state])
        label = line("EMULATED", styles.CAUTION) + GAP if bisection.emulated else Content()
        return [apart(heading(bisection.title), label + state, width), self._draw_candidates(width)]

    def _draw_candidates(self, width: int) -> Content:
        bisection, count = self._bisection, len(self._bisection.search.candidates)
        left_over = plural(bisection.steps[-1].suspects, "suspect") if bisection.under_way else ""
        cells = ["·"] * min(2 * count - 1, max(width - 16, 2))
        for at, mark in _mark_candidates(bisection).items():
            cells[round(at * (len(cells) - 1) / (count - 1))] = mark
        strip = Content.assemble(*((each, _COLOURS.get(each, styles.MUTED)) for each in cells))
        return apart(strip, line(left_over, styles.MUTED), width)

    def _draw_chart(self, width: int) -> list[Content]:
        bisection, good = self._bisection, self._bisection.search.good
        changes = {
            step.pair.arm: change
            for step in bisection.steps
            if step.pair.control == good
            and (change := measure_step(bisection, step)[0]) is not None
        }
        if not changes:
            return [line("Nothing is known until the two ends have been measured.", styles.MUTED)]
        last, marks = len(bisection.search.candidates) - 1, _mark_candidates(bisection)
        traces = [
            Trace(mark := marks.get(at, "o"), _COLOURS.get(mark, ""), [(at / last, change)])
            for at, change in changes.items()
        ]
        names = {at / last: bisection.name(at) for at in (good, *changes)}
        span, size = Range.around([0, *changes.values()]), (width, self._chart.size.height)
        return plot(traces, span, format_change, names, size)

    def _draw_news(self, width: int) -> list[Content]:
        bisection = self._bisection
        if failure := bisection.failure:
            return wrap_at_most(
                line(sentences(failure.message, failure.hint), styles.BAD), width, 8
            )
        if bisection.outcome:
            return wrap_at_most(line(" ".join(state_outcome(bisection)), styles.STRONG), width, 8)
        return [line(bisection.activity)]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "stop" or self._bisection.state == "running"

    def action_open(self) -> None:
        if run := self._steps.selected:
            in_background(
                self,
                partial(read_results, [run_file_of(run)]),
                lambda found: self.push_if_active(_StepScreen(found[0], leave_when_done=False)),
            )

    def action_stop(self) -> None:
        def stop() -> Bisection:
            from twinbench.service.bisecting import stop_bisection  # it brings planning with it

            stop_bisection(self._file)
            return view_bisection(self._file)

        kept = "Its steps are kept, and the command that started it goes on with it."
        confirm(self, "Stop this bisection?", kept, lambda: in_background(self, stop, self._show))


def _mark_candidates(bisection: Bisection) -> dict[int, str]:
    last = len(bisection.search.candidates) - 1
    marks = {bisection.search.good: "g", last: "B"} | dict.fromkeys(bisection.skipped, "x")
    for step in (step for step in bisection.steps if step.pair.kind == "search"):
        answer = word_step(bisection, step)[-1].text
        marks[step.pair.arm] = {"good": "g", "bad": "B", "open": "?"}.get(answer, "x")
    return marks

"""Puts the panes together, keeps them current, and takes the operator's keys."""

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import Screen
from textual.timer import Timer
from textual.widgets import Footer

from twinbench.report.result import Result
from twinbench.runner.control import Command
from twinbench.text import plural
from twinbench_tui.content import block, line
from twinbench_tui.dialogs.confirm import Confirm
from twinbench_tui.dialogs.page import Page
from twinbench_tui.feed import Changed, Feed, Unreadable
from twinbench_tui.live.arms import Arms, describe_arms
from twinbench_tui.live.banner import Banner
from twinbench_tui.live.comparisons import Comparisons
from twinbench_tui.live.help import describe_screen
from twinbench_tui.live.notices import Notices, describe_notices
from twinbench_tui.live.progress import Progress
from twinbench_tui.steering import Refused, steer

LINGER_SECONDS = 2.0
_OTHER_LINES = 16  # all but the arms and the table's rows


class LiveScreen(Screen[None]):
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = "ComparisonTable"
    BINDINGS = [
        Binding("p", "pause", "Pause", tooltip="Pause after the current trial"),
        Binding("p", "resume", "Resume", tooltip="Go on measuring"),
        Binding("s", "stop", "Stop", tooltip="End the run and keep its complete rounds"),
        Binding("q", "detach", "Detach", tooltip="Leave, while the run goes on"),
        Binding("q", "leave", "Quit", tooltip="Leave"),
        Binding("slash", "filter", "Filter", tooltip="Show only some of the rows"),
        Binding("a", "arms", "Arms", tooltip="All that the guests reported"),
        Binding("w", "warnings", "Warnings", tooltip="All warnings, labels and actions"),
        Binding("question_mark", "help", "Help", tooltip="The keys, and how to read the screen"),
    ]

    def __init__(self, result: Result, *, leave_when_done: bool) -> None:
        super().__init__()
        self._result = result
        self._leave_when_done = leave_when_done
        self._leaving: Timer | None = None
        self._feed = Feed(result.file, self.post_message)
        self._banner, self._arms = Banner(result), Arms(result)
        self._comparisons, self._notices = Comparisons(result), Notices(result)
        self._progress = Progress(result)

    def compose(self) -> ComposeResult:
        yield from (self._banner, self._arms, self._comparisons, self._notices, self._progress)
        yield Footer(show_command_palette=False)

    def on_mount(self) -> None:
        self._show(self._result)
        self._feed.start()

    def on_unmount(self) -> None:
        self._feed.close()

    def on_resize(self) -> None:
        self.call_after_refresh(self._show, self._result)

    def on_changed(self, message: Changed) -> None:
        self._show(message.result)

    def on_unreadable(self, message: Unreadable) -> None:
        self._notices.show_unreadable(message.error)

    def on_refused(self, message: Refused) -> None:
        error = message.error
        self._progress.show_request(None)
        text = block(f"{error.message}\n{error.hint or ''}").plain
        self.notify(text, severity="error", timeout=10, markup=False)

    @on(Comparisons.Selected)
    def _select(self, message: Comparisons.Selected) -> None:
        self._arms.select(message.comparison)

    def _show(self, result: Result) -> None:
        before, self._result = self._result, result
        for pane in (self._banner, self._arms, self._comparisons, self._notices, self._progress):
            pane.show_result(result)
        self._arms.limit(self._lines_for_arms())
        if result.status.state != before.status.state:
            self.refresh_bindings()
        if self._leave_when_done and not result.live and self._leaving is None:
            self._leaving = self.set_timer(LINGER_SECONDS, self.app.exit)

    def _lines_for_arms(self) -> int:
        """What the table does not need, but enough for the first differences."""
        result, height = self._result, self.size.height
        if self._notices.failure:
            return height // 4
        plan, points = result.spec.plan, len(result.spec.points)
        each = len(plan.comparisons) + len(plan.interactions)
        rows = points * (each if each == 1 else each + 1)
        return max(height - _OTHER_LINES - rows, height * 3 // 10)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        state, live = self._result.status.state, self._result.live
        return {
            "pause": state == "running",
            "resume": state == "paused",
            "stop": live,
            "detach": live,
            "leave": not live,
        }.get(action, True)

    def action_pause(self) -> None:
        self._steer("pause")

    def action_resume(self) -> None:
        self._steer("resume")

    def action_stop(self) -> None:
        def answered(confirmed: bool | None) -> None:
            if confirmed and self._result.live:
                self._steer("stop")

        consequence = line(
            f"It keeps {plural(self._result.rounds, 'complete round')} and discards the one under "
            f"way. `twinbench resume {self._result.spec.id}` goes on from there."
        )
        self.app.push_screen(Confirm(Content("Stop this run?"), consequence), answered)

    def action_detach(self) -> None:
        self.app.exit()

    action_leave = action_detach

    def action_filter(self) -> None:
        self._comparisons.start_filter()

    def action_arms(self) -> None:
        self.app.push_screen(Page(Content("Arms"), describe_arms(self._result)))

    def action_warnings(self) -> None:
        items = describe_notices(self._result, self._notices.failure)
        self.app.push_screen(Page(Content("Warnings"), items))

    def action_help(self) -> None:
        self.app.push_screen(Page(Content("Help"), describe_screen(self._result)))

    def _steer(self, command: Command) -> None:
        self._progress.show_request(command)
        steer(self._result.file, command, self.post_message)

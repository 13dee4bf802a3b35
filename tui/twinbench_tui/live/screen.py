"""Puts the panes together, keeps them current, and takes the operator's keys."""

from dataclasses import replace

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal

from twinbench.analysis.result import Result
from twinbench.host.affinity import make_way_for
from twinbench.model.requests import Order
from twinbench_tui import keys
from twinbench_tui.bill.screen import BillScreen
from twinbench_tui.detail.screen import DetailScreen
from twinbench_tui.dialogs.keys import KeyMenu
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.dialogs.page import TextPage
from twinbench_tui.feed import Changed, ReadFailed
from twinbench_tui.live.arms import Arms, describe_arms
from twinbench_tui.live.comparisons import Comparisons
from twinbench_tui.live.help import describe_screen
from twinbench_tui.live.layout import Shares, share_lines
from twinbench_tui.live.now import NowLine, NowPanel, QueueWatch
from twinbench_tui.live.progress import ProgressPane
from twinbench_tui.live.steering import Controls
from twinbench_tui.live.trials import Trials
from twinbench_tui.results.export import Export
from twinbench_tui.results.report import ResultsScreen
from twinbench_tui.screen import explain
from twinbench_tui.watching.banner import Banner
from twinbench_tui.watching.notices import Notices, describe_notices
from twinbench_tui.watching.screen import FollowingScreen
from twinbench_tui.why.asking import ask_why
from twinbench_tui.widgets.footer import footer

_STEERING = ("pause", "resume", "stop", "skip", "spend", "add_rounds", "queue")
_OTHER_LINES = 3  # the table's heading and its caption, and the footer
_WIDE = 100  # columns, from which two panels fit side by side


class LiveScreen(FollowingScreen):
    CSS_PATH = "screen.tcss"
    AUTO_FOCUS = "ComparisonTable"
    lesser = frozenset(
        {*_STEERING, "filter", "sort", "group", "arms", "warnings", "why"}
        - {"pause", "resume", "stop"}
    )
    BINDINGS = [
        keys.OPEN.bind("detail", "The selected row's trials, output and consoles", "Detail"),
        keys.BILL.bind("bill", "The waterfall of what each mitigation costs"),
        keys.PAUSE.bind("pause", "Pause after the current trial"),
        keys.PAUSE.bind("resume", "Go on measuring", "Resume"),
        keys.STOP.bind("stop", "End the run and keep its complete rounds"),
        keys.STEER.bind("menu"),
        Binding("minus", "skip", "Skip", tooltip="Skip the selected workload, or take it back"),
        keys.FOCUS.bind("spend"),
        keys.ADD.bind("add_rounds", "Measure for more rounds", "Add rounds"),
        keys.QUEUE.bind("queue"),
        keys.RESULTS.bind("results", "The finding, the scorecard and capacity"),
        keys.WHY.bind("why"),
        keys.EXPORT.bind("export"),
        keys.FILTER.bind("filter"),
        keys.SORT.bind("sort"),
        keys.GROUP.bind("group", "Group the rows by verdict, or by workload"),
        keys.ARMS.bind("arms"),
        keys.WARNINGS.bind("warnings"),
        Binding("h,escape", "app.home", "Home", tooltip=keys.HOME.meaning),
        keys.QUIT.bind("detach", "Leave, while the run goes on", "Detach"),
        keys.QUIT.bind("leave", "Leave"),
        keys.HELP.bind("help"),
    ]

    def __init__(self, result: Result, *, leave_when_done: bool) -> None:
        super().__init__([result], leave_when_done)
        self._result = result
        if result.spec.plan.bill:
            self.lesser |= {"results"}
        self._banner, self._arms = Banner(result), Arms(result)
        self._comparisons, self._notices = Comparisons(result), Notices(result)
        self._trials, self._now = Trials(result), NowPanel(result, classes="panel")
        self._panels = Horizontal(self._trials, self._now, id="panels")
        self._now_line, self._progress = NowLine(result), ProgressPane(result)
        self._queue = QueueWatch(self, (self._now, self._now_line))
        self._steering = Controls(self, self._progress)

    def compose(self) -> ComposeResult:
        yield from (self._banner, self._arms, self._comparisons, self._panels)
        yield from (self._notices, self._now_line, self._progress, footer())

    def on_mount(self) -> None:
        self._show(self._result)

    def on_resize(self) -> None:
        # Whichever result is the latest by then: the feed sends none of them twice.
        self.call_after_refresh(lambda: self._show(self._result))

    def on_changed(self, message: Changed) -> None:
        self._show(message.result)

    def on_read_failed(self, message: ReadFailed) -> None:
        self._notices.show_unreadable(message.error)
        self._share_lines()

    @on(Comparisons.Selected)
    def _select(self, message: Comparisons.Selected) -> None:
        if message.entry:
            self._arms.select(message.entry.comparison)
        self._trials.select(message.entry)
        self._share_lines()

    def _show(self, result: Result) -> None:
        before, self._result = self._result, result
        for pane in (self._banner, self._arms, self._comparisons, self._notices, self._progress):
            pane.show_result(result)
        self._share_lines()
        self._queue.follow(result)
        if result.status.state != before.status.state:
            self.refresh_bindings()
            if result.live:
                make_way_for(result.spec.host)
        if not result.live:
            self.leave_if_asked()

    def _share_lines(self) -> None:
        """The panels get what the arms and the table can spare."""
        result, (width, height) = self._result, self.size
        fixed = [x for x in (self._banner, self._notices, self._progress) if x.display]
        free = height - sum(x.virtual_size.height + x.gutter.height for x in fixed) - _OTHER_LINES
        free -= self._arms.gutter.height + self._comparisons.gutter.height
        wanted = self._arms.lines_wanted, self._comparisons.lines_wanted
        shares, measuring = share_lines(free, *wanted), result.live and bool(result.spec.host)
        beside = measuring and shares.panels > 0 and width >= _WIDE
        if measuring and not beside:
            shares = share_lines(free - 1, *wanted)
        if self._notices.failure:
            shares, beside = Shares(height // 4, 0), False
        self._arms.limit(shares.arms)
        self._panels.styles.height = shares.panels
        self._panels.display = self._trials.display = shares.panels > 0
        self._now.display, self._now_line.display = beside, measuring and not beside
        for pane in (self._trials, self._now, self._now_line):
            pane.show_result(result)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        state, live = self._result.status.state, self._result.live
        if self._result.spec.imported and action in ("menu", "skip", "spend", "add_rounds", "why"):
            return False
        return {
            "pause": state == "running",
            "resume": state not in ("running", "finished"),
            "stop": live,
            "bill": self._result.spec.plan.bill is not None,
            "detach": live,
            "leave": not live,
        }.get(action, True)

    def action_pause(self) -> None:
        self._steering.send(Order("pause"))

    def action_resume(self) -> None:
        if not self._result.live:
            self.stay()
        self._steering.send(Order("resume"))

    def action_stop(self) -> None:
        self._steering.stop()

    def action_skip(self) -> None:
        if entry := self._comparisons.table.entry:
            self._steering.skip(entry.point.workload)

    def action_spend(self) -> None:
        if entry := self._comparisons.table.entry:
            self.stay()
            self._steering.focus(entry.point.workload)

    def action_add_rounds(self) -> None:
        self.stay()
        self._steering.add_rounds()

    def action_queue(self) -> None:
        self.stay()
        self._steering.queue()

    def action_menu(self) -> None:
        entry = self._comparisons.table.entry
        workload = entry.point.workload if entry else "a workload"
        keys = [
            replace(binding, tooltip=binding.tooltip.replace("the selected workload", workload))
            for _, binding, _, _ in self.active_bindings.values()
            if binding.action in _STEERING
        ]
        open_dialog(self, KeyMenu("Steer this run", keys), self.run_action)

    def action_detail(self) -> None:
        table = self._comparisons.table
        if entry := table.entry:
            self.turn_to(DetailScreen(lambda: self._result, table.entries, entry))

    def action_results(self) -> None:
        self.turn_to(ResultsScreen([self._result]))

    def action_why(self) -> None:
        def watch(profile: Result) -> None:
            self.app.switch_screen(LiveScreen(profile, leave_when_done=False))

        self.stay()
        ask_why(self, self._result.file, lambda profile: watch(profile) if self.is_active else None)

    def action_bill(self) -> None:
        if bill := self._result.spec.plan.bill:
            self.turn_to(BillScreen(lambda: self._result, bill))

    def action_export(self) -> None:
        self.turn_to(Export([self._result.file]))

    def action_sort(self) -> None:
        self._comparisons.next_order()

    def action_group(self) -> None:
        self._comparisons.next_grouping()

    def action_detach(self) -> None:
        self.app.exit()

    action_leave = action_detach

    def action_filter(self) -> None:
        self._comparisons.start_filter()

    def action_arms(self) -> None:
        self.app.push_screen(TextPage("Arms", describe_arms(self._result)))

    def action_warnings(self) -> None:
        items = describe_notices(self._result, self._notices.failure)
        self.app.push_screen(TextPage("Warnings", items))

    def action_help(self) -> None:
        self.app.push_screen(TextPage("Help", explain(describe_screen(self._result))))

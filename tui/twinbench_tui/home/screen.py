"""Where an operator starts, and comes back to."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical
from textual.content import Content
from textual.widgets import Input

from twinbench.analysis.history import History
from twinbench.analysis.result import Result
from twinbench.host.appliance import is_appliance
from twinbench.report.history import state_history
from twinbench.service.history import name_host, read_history
from twinbench.service.reports import read_results
from twinbench.store.catalog import live_run_files, with_other_hosts
from twinbench_tui import styles
from twinbench_tui.appliance.screen import ApplianceScreen, needs_a_word
from twinbench_tui.bill.starting import offer_bill, offer_remote_bill
from twinbench_tui.compose.screen import open_composer
from twinbench_tui.content import apart, line, titled, wrap_at_most
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.dialogs.page import TextPage
from twinbench_tui.history import HistoryScreen
from twinbench_tui.home.help import describe_home
from twinbench_tui.home.host import ThisHost, describe_host, draw_host, read_host
from twinbench_tui.home.images import offer_build
from twinbench_tui.home.lists import Plans, Runs
from twinbench_tui.home.replay import offer_replay
from twinbench_tui.hosts.screen import screen_for
from twinbench_tui.machines.screen import MachinesScreen
from twinbench_tui.quick.screen import QuickComparison
from twinbench_tui.results.export import Export
from twinbench_tui.results.report import ResultsScreen
from twinbench_tui.results.screen import SideBySide
from twinbench_tui.screen import FullScreen, heading
from twinbench_tui.starting.start import Start
from twinbench_tui.tasks import ask_host, in_background, tell
from twinbench_tui.widgets.drawing import Drawing, Pager
from twinbench_tui.widgets.filter import Filter
from twinbench_tui.widgets.footer import footer
from twinbench_tui.widgets.menu import Menu


class HomeScreen(FullScreen):
    AUTO_FOCUS = "Plans"
    lesser = frozenset({"filter", "build", "doctor", "new"})
    BINDINGS = [
        Binding("enter", "start", "Start", tooltip="Check the selected plan, then run it"),
        Binding("enter", "open", "Open", tooltip="Look at the selected run"),
        Binding("e", "edit", "Edit", tooltip="Compose a plan from the selected one"),
        Binding("n", "new", "New", tooltip="Compose a plan from nothing"),
        Binding("v", "vary", "Vary", tooltip="A quick comparison of one setting's values"),
        Binding("m", "bill", "Bill", tooltip="What does each mitigation cost a workload?"),
        Binding("M", "remote_bill", "Remote bill", show=False, tooltip="A bill for another host"),
        Binding("f", "replay", "Replay", tooltip="Measure a footprint of your own service"),
        Binding("s", "machines", "Machines", tooltip="Other machines to measure on"),
        Binding("space", "mark", "Mark", tooltip="Choose runs to see or export together"),
        Binding("c", "compare", "Side by side", tooltip="See the marked runs side by side"),
        Binding("r", "results", "Results", tooltip="Read the marked or selected runs' report"),
        Binding("x", "export", "Export", tooltip="Save a report of the marked or selected runs"),
        Binding(
            "H", "history", "History", show=False, tooltip="Each comparison over a host's runs"
        ),
        Binding("tab,shift+tab", "to_runs", "Runs", tooltip="Go to the list of runs"),
        Binding("tab,shift+tab", "to_plans", "Plans", tooltip="Go to the list of plans"),
        Binding("d", "doctor", "Doctor", tooltip="All about this host, and what to fix"),
        Binding("b", "build", "Build", tooltip="Build a guest image ahead of a run"),
        Binding("a", "appliance", "Appliance", tooltip="Address, scratch disk, shell and power"),
        Binding("slash", "filter", "Filter", tooltip="Show only some plans and runs"),
        Binding("escape", "clear_filter", show=False),
        Binding("q", "app.quit", "Quit", tooltip="Leave, while runs go on"),
        Binding("question_mark", "help", "Help", tooltip="The keys, and where to begin"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._host: ThisHost | None = None
        self._on_appliance = is_appliance()
        self.help = describe_home(self._on_appliance)
        # The appliance's own key takes the room of one that the host's pane names anyway.
        self.lesser = self._lesser = HomeScreen.lesser | (
            {"machines"} if self._on_appliance else set()
        )
        self._plans, self._runs, self._filter = Plans(), Runs(), Filter()
        self._title = Drawing(self._draw_title, classes="bar")
        self._host_pane = Pager(self._draw_host, id="host", classes="panel")
        self._host_pane.can_focus = False
        self._caption = Drawing(self._draw_caption, id="caption", classes="bar")

    def compose(self) -> ComposeResult:
        yield self._title
        with Container(id="panes"):
            yield self._host_pane
            yield Vertical(self._plans, self._runs, self._caption, id="lists")
        yield from (self._filter, footer())

    def on_mount(self) -> None:
        self._host_pane.set_title(titled("Host", "d shows all", "s for other machines"))
        self._examine()
        if self._on_appliance:
            in_background(self, needs_a_word, lambda due: self.action_appliance() if due else None)

    def on_resize(self) -> None:
        self.set_class(self.size.width >= 160 and self.size.height >= 32, "-roomy")

    def on_screen_resume(self) -> None:
        self._plans.look()
        self._runs.look()

    def _examine(self, then_show: bool = False) -> None:
        def examined(host: ThisHost) -> None:
            self._host = host
            self.redraw()
            if then_show:
                self.push_if_active(TextPage("This host", describe_host(host)))

        ask_host(self, lambda: read_host(bool(live_run_files())), examined)

    def _draw_title(self, width: int) -> list[Content]:
        host = line(self._host.name if self._host else "", styles.MUTED).truncate(
            width - 18, ellipsis=True
        )
        return [apart(heading("Home"), host, width)]

    def _draw_host(self, width: int) -> list[Content]:
        return draw_host(self._host, width, self.has_class("-roomy"))

    def _draw_caption(self, width: int) -> list[Content]:
        text = (self._runs if self._on_runs else self._plans).describe()
        return wrap_at_most(text, width, max(self._caption.size.height, 1))

    @property
    def _on_runs(self) -> bool:
        return self.focused is self._runs

    @on(Menu.Moved)
    def _follow_cursor(self) -> None:
        self._caption.redraw()

    @on(Input.Changed)
    def _narrow(self) -> None:
        for each in (self._plans, self._runs):
            each.words = self._filter.value
            each.draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("start", "edit", "to_runs"):
            return not self._on_runs
        if action in ("open", "mark", "compare", "results", "export", "to_plans"):
            return self._on_runs
        if action in ("appliance", "build"):
            return self._on_appliance == (action == "appliance")
        return True

    def action_to_runs(self) -> None:
        self.lesser = HomeScreen.lesser | {"vary", "bill", "replay", "machines", "appliance"}
        self.set_focus(self._runs)

    def action_to_plans(self) -> None:
        self.lesser = self._lesser
        self.set_focus(self._plans)

    def action_start(self) -> None:
        if self._plans.file:
            open_dialog(self, Start(self._plans.file), self._started)

    def action_open(self) -> None:
        if self._runs.file:
            self._watch(self._runs.file)

    def _started(self, run_file: Path) -> None:
        self._examine()  # it may have built an image
        self._watch(run_file)

    def _watch(self, run_file: Path) -> None:
        def opened(results: Sequence[Result]) -> None:
            chosen = [result.file for result in results].index(run_file)
            self.push_if_active(screen_for(results, leave_when_done=False, chosen=chosen))

        in_background(self, lambda: read_results(with_other_hosts(run_file)), opened)

    def _open(self, files: list[Path], screen: Callable[[list[Result]], FullScreen]) -> None:
        in_background(self, partial(read_results, files), lambda x: self.push_if_active(screen(x)))

    def action_edit(self) -> None:
        if self._plans.file:
            open_composer(self, self._plans.file, self._started)

    def action_new(self) -> None:
        open_composer(self, None, self._started)

    def action_vary(self) -> None:
        open_dialog(self, QuickComparison(), self._started)

    def action_bill(self) -> None:
        offer_bill(self, self._started)

    def action_remote_bill(self) -> None:
        offer_remote_bill(self, self._started)

    def action_replay(self) -> None:
        offer_replay(self, self._started)

    def action_machines(self) -> None:
        self.app.push_screen(MachinesScreen(self._started))

    def action_mark(self) -> None:
        self._runs.toggle_mark()

    def action_compare(self) -> None:
        files = list(self._runs.marked)
        if len(files) == 1 and self._runs.file and self._runs.file not in files:
            files.append(self._runs.file)
        if len(files) < 2:
            tell(self, "Mark two or more runs with Space first.")
        else:
            self._open(files, SideBySide)

    def _chosen_runs(self) -> list[Path]:
        return list(self._runs.marked or filter(None, [self._runs.file]))

    def action_results(self) -> None:
        if files := self._chosen_runs():
            self._open(files, ResultsScreen)

    def action_export(self) -> None:
        if files := self._chosen_runs():
            self.app.push_screen(Export(files))

    def action_history(self) -> None:
        """Of the selected run's host and tags."""
        run = self._runs.chosen if self._on_runs else None
        tags, host = (run.tags, name_host(run)) if run and run.rounds else ((), None)

        def show(history: History) -> None:
            if history.series:
                self.push_if_active(HistoryScreen(history))
            else:
                tell(self, state_history(history))

        in_background(self, partial(read_history, tags, host, (), lambda _: None), show)

    def action_doctor(self) -> None:
        """Shows what is known at once, and looks again for the next time."""
        if self._host:
            self.app.push_screen(TextPage("This host", describe_host(self._host)))
        self._examine(then_show=self._host is None)

    def action_build(self) -> None:
        offer_build(self, self._examine)

    def action_appliance(self) -> None:
        self.push_if_active(ApplianceScreen())

    def action_filter(self) -> None:
        self._filter.open()

    def action_clear_filter(self) -> None:
        self._filter.action_drop()

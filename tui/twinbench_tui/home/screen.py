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
from twinbench_tui import keys, styles
from twinbench_tui.appliance.screen import ApplianceScreen, needs_a_word
from twinbench_tui.bill.starting import offer_bill, offer_remote_bill
from twinbench_tui.compose.screen import open_composer
from twinbench_tui.content import apart, line, titled, wrap_at_most
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.dialogs.page import TextPage
from twinbench_tui.history import HistoryScreen
from twinbench_tui.home.builds import Builds
from twinbench_tui.home.help import HELP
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
from twinbench_tui.screen import FullScreen, Help, heading
from twinbench_tui.starting.building import ask_to_stop, watch_build
from twinbench_tui.starting.start import Start
from twinbench_tui.tasks import ask_host, in_background, tell
from twinbench_tui.widgets.drawing import Drawing, Pager
from twinbench_tui.widgets.filter import Filter
from twinbench_tui.widgets.footer import footer
from twinbench_tui.widgets.menu import Menu


class HomeScreen(FullScreen):
    AUTO_FOCUS = "Plans"
    lesser = frozenset({"filter", "build", "doctor", "replay", "history", "remote_bill", "new"})
    BINDINGS = [
        keys.OPEN.bind("start", "Check the selected plan, then start it", "Start"),
        keys.OPEN.bind("open", "Open the selected run or build", "Open"),
        keys.RESULTS.bind("results", "Read the marked or selected runs' results"),
        keys.EXPORT.bind("export", "Export a report of them"),
        keys.SWITCH.bind("mark", "Mark runs, to see or export them together"),
        keys.SIDE_BY_SIDE.bind("compare"),
        keys.STOP.bind("stop", "Stop the selected build"),
        Binding("tab", "app.focus_next", "Next list", tooltip="Go between plans, runs and builds"),
        keys.APPLIANCE.bind("appliance"),
        keys.QUICK.bind("vary", "A quick comparison: vary one setting, with no plan"),
        keys.EDIT.bind("edit"),
        keys.ADD.bind("new", "Compose a plan from nothing", "New plan"),
        keys.BILL.bind("bill"),
        keys.MACHINES.bind("machines"),
        keys.DOCTOR.bind("doctor"),
        keys.HISTORY.bind("history"),
        keys.REPLAY.bind("replay"),
        keys.IMAGES.bind("build"),
        keys.FILTER.bind("filter", "Filter the plans and the runs. Esc clears it"),
        keys.REMOTE_BILL.bind("remote_bill"),
        Binding("escape", "clear_filter", show=False),
        keys.QUIT.bind("app.quit"),
        keys.HELP.bind("help"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._host: ThisHost | None = None
        self._on_appliance = is_appliance()
        self._plans, self._runs, self._filter = Plans(), Runs(), Filter()
        self._builds = Builds()
        self._title = Drawing(self._draw_title, classes="bar")
        self._host_pane = Pager(self._draw_host, id="host", classes="panel")
        self._host_pane.can_focus = False
        self._caption = Drawing(self._draw_caption, id="caption", classes="bar")

    def compose(self) -> ComposeResult:
        yield self._title
        with Container(id="panes"):
            yield self._host_pane
            yield Vertical(self._plans, self._runs, self._builds, self._caption, id="lists")
        yield from (self._filter, footer())

    def on_mount(self) -> None:
        self._host_pane.set_title(titled("Host", "d shows all", "M for other machines"))
        self._examine()
        if self._on_appliance:
            in_background(self, needs_a_word, lambda due: self.action_appliance() if due else None)

    def on_resize(self) -> None:
        self.set_class(self.size.width >= 160 and self.size.height >= 32, "-roomy")

    def on_screen_resume(self) -> None:
        self._plans.look()
        self._runs.look()
        self._builds.look()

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
        text = self._list.describe()
        return wrap_at_most(text, width, max(self._caption.size.height, 1))

    @property
    def _list(self) -> Plans | Runs | Builds:
        return self.focused if isinstance(self.focused, Runs | Builds) else self._plans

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

    def describe(self) -> Help:
        absent = keys.IMAGES if self._on_appliance else keys.APPLIANCE
        described = super().describe()["Keys"]
        return HELP | {"Keys": {key: x for key, x in described.items() if key != absent.shown}}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("start", "edit"):
            return self._list is self._plans
        if action in ("mark", "compare", "results", "export"):
            return self._on_runs
        if action == "stop":
            return self._list is self._builds
        if action in ("appliance", "build"):
            return self._on_appliance == (action == "appliance")
        return True

    def action_start(self) -> None:
        if self._plans.file:
            open_dialog(self, Start(self._plans.file), self._started)

    def action_open(self) -> None:
        if self._on_runs and self._runs.file:
            self._watch(self._runs.file)
        elif self._list is self._builds and (build := self._builds.chosen):
            watch_build(self, build)

    def action_stop(self) -> None:
        if (build := self._builds.chosen) and build.under_way:
            ask_to_stop(self, build)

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

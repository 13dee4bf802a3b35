"""A column for each host. The keys steer them all, and Enter opens one."""

from collections.abc import Sequence
from functools import partial
from typing import cast

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import Screen

from twinbench.analysis.result import Result
from twinbench.errors import TwinbenchError
from twinbench.model.requests import Command, Order
from twinbench.service.steering import applies_to
from twinbench.text import plural
from twinbench_tui import keys, styles
from twinbench_tui.content import apart, line
from twinbench_tui.dialogs.confirm import confirm
from twinbench_tui.feed import Changed, ReadFailed
from twinbench_tui.hosts.columns import draw_heads, draw_note, draw_reboots
from twinbench_tui.live.screen import LiveScreen
from twinbench_tui.results.columns import columns_that_fit, draw_comparisons, draw_facts
from twinbench_tui.results.export import Export
from twinbench_tui.results.report import ResultsScreen
from twinbench_tui.screen import heading
from twinbench_tui.tasks import in_words, tell
from twinbench_tui.watching.orders import send_order
from twinbench_tui.watching.screen import FollowingScreen
from twinbench_tui.widgets.drawing import Drawing, Pager
from twinbench_tui.widgets.footer import footer

_HELP = {
    "Reading it": {
        "columns": "Arms are compared inside one host. Hosts are never pooled.",
        "~+4.2%": "Provisional: from the round under way, which doesn't count yet.",
        "≠": "The hosts differ here, which may explain other differences.",
    },
}


class OneHost(LiveScreen):
    CSS_PATH = "../live/screen.tcss"
    BINDINGS = [keys.BACK.bind("dismiss", "All hosts, side by side", "Hosts")]


class HostsScreen(FollowingScreen):
    help = _HELP
    AUTO_FOCUS = "Pager"
    lesser = frozenset({"export"})
    BINDINGS = [
        Binding("right", "choose(1)", "Host", key_display="←→", tooltip="Choose a host"),
        Binding("left", "choose(-1)", show=False),
        keys.OPEN.bind("open", "Open it, to see all about it and steer it alone", "Open"),
        keys.PAUSE.bind("pause", "Pause every host after its current trial"),
        keys.PAUSE.bind(
            "resume", "If none is measuring, resume them. Asks before reboots", "Resume"
        ),
        keys.RESUME_REST.bind("resume_rest"),
        keys.STOP.bind("stop", "Stop every host and keep its rounds, after a question"),
        keys.RESULTS.bind("results", "Read the results of all hosts"),
        keys.EXPORT.bind("export", "Export one report of all hosts"),
        keys.HOME.bind("app.home"),
        Binding("escape", "app.home", show=False),
        keys.QUIT.bind("app.quit"),
        keys.HELP.bind("help"),
    ]

    def __init__(
        self, results: Sequence[Result], *, leave_when_done: bool, chosen: int = 0
    ) -> None:
        self._results = {result.file: result for result in results}
        super().__init__(list(self._results.values()), leave_when_done)
        self._chosen, self._first = chosen, 0
        self._unreadable: TwinbenchError | None = None

    def compose(self) -> ComposeResult:
        yield Drawing(self._draw_title, classes="bar")
        yield Drawing(
            lambda width: draw_heads(self._shown(), self._host, width - 1), classes="panel -open"
        )
        yield Pager(self._draw_table, classes="bar")
        yield Drawing(self._draw_note, classes="panel -open")
        yield footer()

    def on_mount(self) -> None:
        self._show()

    def on_changed(self, message: Changed) -> None:
        before = self._results[message.result.file]
        self._results[before.file], self._unreadable = message.result, None
        if message.result.status.state != before.status.state:
            self.refresh_bindings()
        self._show()

    def on_read_failed(self, message: ReadFailed) -> None:
        self._unreadable = message.error
        self._show()

    def _show(self) -> None:
        self.redraw()
        if not self._takes("stop"):
            self.leave_if_asked()

    @property
    def _host(self) -> Result:
        return list(self._results.values())[self._chosen]

    def _shown(self) -> Sequence[Result]:
        """As many as fit, with the chosen one among them."""
        fit, results = columns_that_fit(self.size.width - 3), list(self._results.values())
        first = min(max(self._first, self._chosen - fit + 1), self._chosen, len(results) - fit)
        self._first = max(first, 0)
        return results[self._first : self._first + fit]

    def _draw_title(self, width: int) -> list[Content]:
        spec, shown, count = self._host.spec, len(self._shown()), len(self._results)
        which = f"{self._first + 1} to {self._first + shown} of " * (shown < count)
        failed = sum(result.status.state == "failed" for result in self._results.values())
        end = line(f"{spec.shared_id} · {which}{plural(count, 'host')}", styles.MUTED)
        if failed:
            end += Content.styled(f" · {failed} failed", styles.BAD)
        return [apart(heading(spec.plan.title or spec.plan.source), end, width)]

    def _draw_table(self, width: int) -> list[Content]:
        shown = self._shown()
        return [*draw_comparisons(shown, "", width), Content(), *draw_facts(shown, width)]

    def _draw_note(self, width: int) -> list[Content]:
        if self._unreadable:
            return [line(f"Out of date: {in_words(self._unreadable)}", styles.BAD), Content()]
        others = [each for each in self._results.values() if each is not self._host]
        return [*draw_note(self._host, width), *draw_reboots(others, width, self.size.height // 6)]

    def _takes(self, command: Command) -> bool:
        return any(applies_to(Order(command), each.status) for each in self._results.values())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "resume_rest":
            return self._takes("pause") and self._takes("resume")
        return action not in ("pause", "resume", "stop") or self._takes(cast(Command, action))

    def action_choose(self, step: int) -> None:
        self._chosen = max(min(self._chosen + step, len(self._results) - 1), 0)
        self._show()

    def action_open(self) -> None:
        self.turn_to(OneHost(self._host, leave_when_done=False))

    def action_pause(self) -> None:
        self._send("pause", "Each host pauses after its trial or boot under way.")

    def action_resume(self) -> None:
        if not self._takes("stop"):
            self.stay()
        self._send("resume", "Resuming…")

    action_resume_rest = action_resume

    def action_stop(self) -> None:
        consequence = "Each keeps its complete rounds, and p goes on from there."
        stop = partial(self._send, "stop", "Stopping…")
        confirm(self, "Stop the run on every host?", consequence, stop)

    def action_results(self) -> None:
        self.turn_to(ResultsScreen(list(self._results.values())))

    def action_export(self) -> None:
        self.turn_to(Export(list(self._results)))

    def _send(self, command: Command, words: str) -> None:
        tell(self, words)
        send_order(self, list(self._results.values()), Order(command))


def screen_for(results: Sequence[Result], leave_when_done: bool, chosen: int = 0) -> Screen[None]:
    if len(results) == 1:
        return LiveScreen(results[0], leave_when_done=leave_when_done)
    return HostsScreen(results, leave_when_done=leave_when_done, chosen=chosen)

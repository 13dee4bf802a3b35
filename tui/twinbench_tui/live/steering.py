"""What an operator can ask of a run, and the questions that come first."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual.screen import Screen

from twinbench.analysis.decision import decide
from twinbench.analysis.result import Result
from twinbench.model.requests import Order
from twinbench.store.summary import Summary, summarise
from twinbench.text import plural
from twinbench_tui.content import block
from twinbench_tui.dialogs.ask import AskOne, read_rounds
from twinbench_tui.dialogs.confirm import confirm
from twinbench_tui.dialogs.opening import open_dialog
from twinbench_tui.live.progress import ProgressPane
from twinbench_tui.tasks import in_background, tell
from twinbench_tui.watching.orders import send_order

_SUGGESTED_ROUNDS = 4


class Controls:
    """An order's effect shows when it reaches the run's file, the same for every viewer."""

    def __init__(self, screen: Screen[None], progress: ProgressPane) -> None:
        self._screen, self._progress = screen, progress

    @property
    def _result(self) -> Result:
        return self._progress.result

    def send(self, order: Order) -> None:
        self._progress.show_request(order)
        send_order(self._screen, [self._result], order, lambda: self._progress.show_request(None))

    def stop(self) -> None:
        def stop_if_live() -> None:
            if self._result.live:
                self.send(Order("stop"))

        consequence = (
            f"It keeps {plural(self._result.rounds, 'complete round')} and discards the one under "
            f"way. `twinbench resume {self._result.spec.id}` goes on from there, and so does p."
        )
        confirm(self._screen, "Stop this run?", consequence, stop_if_live)

    def skip(self, workload: str) -> None:
        """Or take it back."""
        skipped = self._result.status.skipped
        if workload in skipped:
            self.send(Order("unskip", workload=workload))
        elif all(point.workload in (workload, *skipped) for point in self._result.spec.points):
            tell(self._screen, f"{workload} is the only workload left. To end the run, press s.")
        else:
            self.send(Order("skip", workload=workload))

    def focus(self, workload: str) -> None:
        consequence = (
            f"The next rounds to begin measure {workload} alone, settled or not. The limit on "
            "rounds is raised if they need it."
        )
        if focused := self._result.focus is not None:
            consequence += " 0 goes back to all workloads."
        order = partial(Order, "focus", workload=workload)
        self._ask(f"Spend rounds on {workload}", consequence, order, least=0 if focused else 1)

    def add_rounds(self) -> None:
        result = self._result
        consequence = "The run starts again, and measures every workload that is not skipped."
        if result.live:
            budget = result.status.budget
            consequence = f"They come on top of the limit of {plural(budget.rounds, 'round')}."
            consequence += " Points that settle still leave early." * (not budget.exact)
        consequence += " Intervals stay valid however many are added."
        suggestion = (not result.live and decide(result).more_rounds) or _SUGGESTED_ROUNDS
        self._ask("Add rounds", consequence, partial(Order, "extend"), suggestion)

    def queue(self) -> None:
        """On this run's host, unless the operator names another."""
        from twinbench_tui.starting.choosing import offer_plans

        screen, host = self._screen, self._result.spec.host

        def announce(run: Summary) -> None:
            state = "is queued behind the runs on its host" if run.waiting else "has started"
            tell(screen, f"Run {run.run} {state}. Press h to see all runs.")

        def started(run_file: Path) -> None:
            in_background(screen, partial(summarise, run_file), announce)

        offer_plans(
            screen, "Queue which plan?", host.uri if host and host.is_remote else "", started
        )

    def _ask(
        self,
        title: str,
        consequence: str,
        order: Callable[[int], Order],
        suggestion: int = _SUGGESTED_ROUNDS,
        least: int = 1,
    ) -> None:
        read = partial(read_rounds, least=least)
        dialog = AskOne(title, block(consequence), "rounds", read, value=str(suggestion))
        open_dialog(self._screen, dialog, lambda rounds: self.send(order(rounds)))

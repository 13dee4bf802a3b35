"""What an operator can ask of a run, and the questions that come first."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual.content import Content
from textual.screen import Screen

from twinbench.analysis.decision import decide
from twinbench.analysis.result import Result
from twinbench.errors import TwinbenchError
from twinbench.model.requests import Order
from twinbench.service.steering import steer
from twinbench.text import plural
from twinbench_tui.content import line
from twinbench_tui.dialogs.ask import AskRounds
from twinbench_tui.dialogs.confirm import Confirm
from twinbench_tui.dialogs.picker import Picker
from twinbench_tui.live.progress import ProgressPane
from twinbench_tui.tasks import complain, in_background, tell

_SUGGESTED_ROUNDS = 4


class Controls:
    """An order's effect shows when it reaches the run's file, the same for every viewer."""

    def __init__(self, screen: Screen[None], progress: ProgressPane) -> None:
        self._screen, self._progress = screen, progress

    @property
    def _result(self) -> Result:
        return self._progress.result

    def send(self, order: Order) -> None:
        def refused(error: TwinbenchError) -> None:
            self._progress.show_request(None)
            complain(self._screen, error)

        work = partial(steer, [self._result.file], order)
        self._progress.show_request(order)
        in_background(self._screen, work, lambda _: None, refused, whole_host=True)

    def stop(self) -> None:
        def answered(confirmed: bool | None) -> None:
            if confirmed and self._result.live:
                self.send(Order("stop"))

        consequence = line(
            f"It keeps {plural(self._result.rounds, 'complete round')} and discards the one under "
            f"way. `twinbench resume {self._result.spec.id}` goes on from there, and so does p."
        )
        self._screen.app.push_screen(Confirm(Content("Stop this run?"), consequence), answered)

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
        dialog = AskRounds(
            f"Spend rounds on {workload}", consequence, _SUGGESTED_ROUNDS, not focused
        )
        self._ask(dialog, lambda rounds: Order("focus", rounds, workload))

    def add_rounds(self) -> None:
        result = self._result
        consequence = "The run starts again, and measures every workload that is not skipped."
        if result.live:
            budget = result.status.budget
            consequence = f"They come on top of the limit of {plural(budget.rounds, 'round')}."
            consequence += " Points that settle still leave early." * (not budget.exact)
        consequence += " Intervals stay valid however many are added."
        suggestion = (not result.live and decide(result).more_rounds) or _SUGGESTED_ROUNDS
        self._ask(AskRounds("Add rounds", consequence, suggestion), lambda n: Order("extend", n))

    def queue(self) -> None:
        from twinbench_tui.starting.plans import Listed, list_plans, plan_options
        from twinbench_tui.starting.start import Start

        screen = self._screen

        def started(run_file: Path | None) -> None:
            if run_file:
                state = "is queued behind this one" if self._result.live else "has started"
                tell(screen, f"Run {run_file.stem} {state}. Press h to see all runs.")

        def chosen(plan: str | None) -> None:
            if plan:
                screen.app.push_screen(Start(Path(plan)), started)

        def offer(plans: list[Listed]) -> None:
            options = plan_options(plans, with_time=False)
            screen.app.push_screen(Picker("Queue which plan?", options), chosen)

        in_background(screen, list_plans, offer)

    def _ask(self, dialog: AskRounds, order: Callable[[int], Order]) -> None:
        self._screen.app.push_screen(
            dialog, lambda rounds: None if rounds is None else self.send(order(rounds))
        )

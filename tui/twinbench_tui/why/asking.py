"""The key that asks why: it shows a run's profile, or offers to make one."""

from collections.abc import Callable, Mapping
from pathlib import Path

from twinbench.analysis.result import Result
from twinbench.errors import ConsentError, TwinbenchError
from twinbench.service.reports import read_results
from twinbench_tui.dialogs.confirm import confirm
from twinbench_tui.dialogs.consent import DECLINED, with_consent
from twinbench_tui.screen import FullScreen
from twinbench_tui.tasks import complain, in_background, tell
from twinbench_tui.why.screen import WhyScreen

_OFFER = (
    "The arms of the comparisons that moved boot again under a profiler, in a run of its own that "
    "counts for no verdict. Press W there, or here afterwards, for the answer."
)


def ask_why(screen: FullScreen, run_file: Path, watch: Callable[[Result], object]) -> None:
    """`watch` is given the profiling run, once that has begun."""

    def read(results: list[Result]) -> None:
        [result] = results
        if result.why:
            screen.push_if_active(WhyScreen(result))
        elif result.live:
            wait = "its first round" if result.spec.explains else "this run to end"
            tell(screen, f"There is no profile yet. Wait for {wait}.")
        elif screen.is_active:
            confirm(
                screen, "Find out why?", _OFFER, lambda: with_consent(screen, {"": start}, ended)
            )

    def start(allowed: bool) -> Result | None:
        from twinbench.service.explaining import ExplainOptions, start_explaining

        command = ["twinbench", "explain", run_file.stem]
        file = start_explaining(run_file, ExplainOptions(allow_reboot=allowed), command)
        return read_results([file])[0] if file else None

    def ended(answers: Mapping[str, Result | TwinbenchError | None]) -> None:
        [answer] = answers.values()
        if isinstance(answer, Result):
            watch(answer)
        elif isinstance(answer, ConsentError):
            tell(screen, DECLINED.format(answer))
        elif answer:
            complain(screen, answer)
        else:
            tell(screen, "No comparison surely moved, so there is nothing to explain.")

    in_background(screen, lambda: read_results([run_file]), read)

"""What the runner is doing now, how far it has come, and how long it may still take."""

from textual.content import Content

from twinbench.plan.units import format_duration
from twinbench.report.result import Result
from twinbench.report.wording import describe_activity
from twinbench.runner.control import Command
from twinbench.text import plural
from twinbench_tui import styles
from twinbench_tui.content import GAP, apart, line
from twinbench_tui.live.pane import Pane

_REQUESTS = {"pause": "Pausing…", "resume": "Resuming…", "stop": "Stopping…"}


class Progress(Pane):
    _request: Command | None = None

    def show_request(self, command: Command | None) -> None:
        """Shown until the state changes: the runner first ends the trial or the boot under way."""
        self._request = command
        self.draw()

    def show_result(self, result: Result) -> None:
        if result.status.state != self.result.status.state:
            self._request = None
        super().show_result(result)

    def draw(self) -> None:
        result = self.result
        summary = line(_summary(result))
        width = max(self.line_width - summary.cell_length - GAP.cell_length, 0)
        filled = round(width * _share_done(result))
        bar = Content.assemble(
            ("━" * filled, styles.STATES[result.status.state]),
            ("─" * (width - filled), styles.MUTED),
        )
        now = line(_now(result))
        if self._request:
            now = line(_REQUESTS[self._request], f"{styles.STRONG} {styles.CAUTION}") + GAP + now
        last_part = now.plain.rfind(", ")
        if now.cell_length > self.line_width and last_part > 0:  # a long label gives way
            now = apart(now[:last_part], now[last_part + 2 :], self.line_width)
        self.show([bar + GAP + summary, now])


def _share_done(result: Result) -> float:
    status = result.status
    if status.state == "finished":
        return 1
    activity = status.activity
    under_way = activity.steps_done / activity.steps if result.live and activity.steps else 0
    return min((result.rounds + under_way) / max(status.budget.rounds, 1), 1)


def _summary(result: Result) -> str:
    if not result.live:
        rounds = plural(result.rounds, "round")
        return f"{rounds} in {format_duration(sum(result.round_seconds))}" if result.rounds else ""
    done, left = f"{_share_done(result):.0%}", result.seconds_left
    if left is None:
        return f"{done} · time left is known after round 1"
    bound = "about" if result.status.budget.exact else "at most"
    return f"{done} · {bound} {format_duration(_rounded_up(left))} left"


def _rounded_up(seconds: float) -> float:
    """An estimate should not look exact."""
    step = 60 if seconds > 120 else 10
    return (seconds // step + 1) * step


def _now(result: Result) -> str:
    spec, status = result.spec, result.status
    resume = f"twinbench resume {spec.id}"
    return {
        "running": describe_activity(spec, status, result.rounds),
        "paused": "Paused. Press p to resume.",
        "finished": f"Finished. For the report: twinbench report {spec.id}",
        "stopped": f"Stopped. To go on: {resume}",
        "interrupted": f"Interrupted. To go on: {resume}",
        "failed": "Failed. Complete rounds are kept." if result.rounds else "Failed.",
    }[status.state]

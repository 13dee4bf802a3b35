"""What the runner is doing now, how far it has come, and how long it may still take."""

from textual.content import Content

from twinbench.analysis.result import Result
from twinbench.model.requests import Order
from twinbench.plan.units import format_duration
from twinbench.report.wording import describe_activity
from twinbench.text import plural
from twinbench_tui import styles
from twinbench_tui.content import GAP, apart, line, roughly
from twinbench_tui.names import shorten_names
from twinbench_tui.watching.pane import Pane
from twinbench_tui.watching.reboots import describe_reboot, draw_reboot

_REQUESTS = {
    "pause": "Pausing…",
    "resume": "Resuming…",
    "stop": "Stopping…",
    "extend": "Adding rounds…",
    "skip": "Skipping…",
    "unskip": "Taking it back…",
    "focus": "Changing the next rounds…",
}


class ProgressPane(Pane):
    _request: Order | None = None

    def show_request(self, order: Order | None) -> None:
        """Shown until it takes effect: the runner first ends the trial or the boot under way."""
        self._request = order
        self.draw()

    def show_result(self, result: Result) -> None:
        if _steered(result) != _steered(self.result):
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
        self.show([bar + GAP + summary, *self._draw_now()])

    def _draw_now(self) -> list[Content]:
        asked = Content()
        if self._request:
            asked = (
                line(_REQUESTS[self._request.command], f"{styles.STRONG} {styles.CAUTION}") + GAP
            )
        if describe_reboot(self.result):
            return draw_reboot(self.result, asked, self.line_width)
        now = asked + line(_now(self.result))
        if now.cell_length > self.line_width and self.result.status.state == "running":
            now = asked + line(_shorten_activity(self.result, self.line_width - asked.cell_length))
        last_part = now.plain.rfind(", ")
        if now.cell_length > self.line_width and last_part > 0:  # a long label gives way
            now = apart(now[:last_part], now[last_part + 2 :], self.line_width)
        return [now]


def _shorten_activity(result: Result, width: int) -> str:
    """The arm and the point keep what tells them from the others."""
    spec, activity = result.spec, result.status.activity
    text = describe_activity(spec, result.status, result.rounds)
    if activity.arm:
        arms = shorten_names((arm.name for arm in spec.plan.arms), width // 5)
        text = text.replace(f", arm {activity.arm},", f", arm {arms[activity.arm]},")
    if activity.point is not None:
        label = spec.points[activity.point].label
        room = max(width - line(text).cell_length + line(label).cell_length, width // 8)
        labels = shorten_names((point.label for point in spec.points), room)
        text = text.replace(f"{activity.phase} {label}", f"{activity.phase} {labels[label]}", 1)
    return text


def _steered(result: Result) -> object:
    status = result.status
    return status.state, status.budget, status.skipped, status.focus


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
        if result.spec.imported:
            return rounds
        return f"{rounds} in {format_duration(sum(result.round_seconds))}" if result.rounds else ""
    done, left = f"{_share_done(result):.0%}", result.seconds_left
    if focus := result.focus:
        done = f"only {focus.workload} in rounds {focus.first} to {focus.last} · {done}"
    if result.status.waiting:
        return "not begun" if not result.rounds else done
    if left is None:
        return f"{done} · time left is known after round 1"
    bound = "about" if result.status.budget.exact else "at most"
    return f"{done} · {bound} {roughly(left)} left"


def _now(result: Result) -> str:
    spec, status = result.spec, result.status
    if spec.imported:
        return f"Imported. x saves a report. Or: twinbench report {spec.id}"
    resume = f"twinbench resume {spec.id}"
    return {
        "running": describe_activity(spec, status, result.rounds),
        "paused": "Paused. Press p to resume.",
        "finished": f"Finished. x saves a report and + adds rounds. Or: twinbench report {spec.id}",
        "stopped": f"Stopped. To go on, press p. Or: {resume}",
        "interrupted": f"Interrupted. To go on, press p. Or: {resume}",
        "failed": "Failed. Complete rounds are kept." if result.rounds else "Failed.",
    }[status.state]

"""Rows, runs and progress in words, the same on every screen and report."""

import shlex
from datetime import UTC, datetime

from twinbench.analysis.rows import InteractionRow, Row
from twinbench.model.spec import Spec
from twinbench.model.status import Status
from twinbench.plan.model import Comparison
from twinbench.stats.figures import format_change, format_interval
from twinbench.text import plural
from twinbench.workloads.definition import Metric
from twinbench.workloads.params import as_written


def format_figures(row: Row) -> tuple[str, str]:
    judgement, unit = row.judgement, row.metric.unit
    change, interval = format_change(judgement.change), format_interval(judgement.interval)
    if judgement.difference is not None:  # a ratio means nothing where values include zero
        change = f"{_signed(judgement.difference)} {unit}".strip()
        if bounds := judgement.difference_interval:
            interval = f"{_signed(bounds.low)} to {_signed(bounds.high)}"
    return change, interval


def _signed(number: float) -> str:
    return f"{number:+,.0f}" if 999.5 <= abs(number) < 1e9 else f"{number:+.3g}"


def word_verdict(row: Row) -> str:
    if not row.judgement.rounds:
        return "no valid round"
    return row.judgement.verdict + " (lower bound)" * row.judgement.bound


def word_direction(metric: Metric) -> str:
    return metric.name + f", {metric.better} is better" * bool(metric.better)


def format_start(spec: Spec) -> str:
    return f"{datetime.fromisoformat(spec.created).astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def format_command(spec: Spec) -> str:
    """With its scale spelt out, since the default depends on the host."""
    words = list(spec.command)
    scaled = any(word.partition("=")[0] == "--scale" for word in words)
    takes_scale = words[1:2] in (["run"], ["compare"], ["bill"], ["replay"])
    if takes_scale and not scaled:
        end = words.index("--") if "--" in words else len(words)  # of the options
        words[end:end] = "--scale", str(spec.scale)
    return shlex.join(words)


def name_pair(pair: Comparison) -> str:
    return f"{pair.arm} against {pair.control}"


def name_interaction(row: InteractionRow) -> str:
    first, second = row.interaction.first, row.interaction.second
    if row.base:
        return "({} vs {}) at {} against {}".format(
            first.arm, first.control, *name_sides(row)[::-1]
        )
    return f"({second.arm} vs {second.control}) against ({first.arm} vs {first.control})"


def name_sides(row: InteractionRow) -> list[str]:
    """What tells an interaction's first comparison from its second: an arm, or a parameter."""
    key = row.interaction.across
    return [
        f"{key}={as_written(point.params[key])}" if row.base else pair.arm
        for point, pair in row.sides
    ]


def describe_activity(spec: Spec, status: Status, rounds_done: int) -> str:
    """Round 3 of at most 8: measuring syscall, arm on, trial 5 of 16."""
    if status.state != "running":
        return status.state.capitalize()
    activity, budget = status.activity, status.budget
    if status.waiting:
        return f"Waiting for its turn: {plural(activity.ahead, 'run')} ahead on this host"
    if activity.phase == "building":
        return activity.detail
    doing: str = activity.phase
    if activity.point is not None:
        doing += f" {spec.points[activity.point].label}"
    if activity.detail:
        doing += f", {activity.detail}"
    limit = budget.rounds if budget.exact else f"at most {budget.rounds}"
    return f"Round {min(rounds_done + 1, budget.rounds)} of {limit}: {doing}"

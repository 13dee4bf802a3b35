"""Numbers, rows and progress in words, the same on every screen and report."""

import shlex
from collections.abc import Iterable
from datetime import UTC, datetime

from twinbench.plan.model import Comparison
from twinbench.report.rows import InteractionRow, Row
from twinbench.stats.interval import Interval
from twinbench.store.records import Spec, Status
from twinbench.text import plural
from twinbench.workloads.definition import Metric


def as_percent(fraction: float | None) -> float | None:
    """For JSON."""
    return None if fraction is None else round(fraction * 100, 4)


def as_bounds(interval: Interval | None) -> dict[str, object]:
    """For JSON."""
    low, high = interval or (None, None)
    return {"low_pct": as_percent(low), "high_pct": as_percent(high)}


def format_change(change: float | None) -> str:
    if change is None:
        return "-"
    percent = change * 100
    if percent >= 1e6:
        return ">+1e6%"
    return f"{percent:+,.0f}%" if abs(percent) >= 99.95 else f"{percent:+z.1f}%"


def format_size_of(change: float) -> str:
    """Without its sign, for where a word gives the direction."""
    return format_change(abs(change)).replace("+", "")


def format_in_words(change: float, more: str, less: str) -> str:
    """For a figure whose sign would not be that of the metric's own change."""
    return f"{format_size_of(change)} {more if change >= 0 else less}"


def format_range_in_words(interval: Interval, more: str, less: str) -> str:
    low, high = (format_in_words(bound, more, less) for bound in interval)
    if not interval.excludes_zero:
        return f"{low} to {high}"
    near, far = sorted(interval, key=abs)
    return f"{format_size_of(near)} to {format_in_words(far, more, less)}"


def format_share(fraction: float) -> str:
    """A margin, a limit or a utilisation, as it was given."""
    return f"{fraction * 100:g}%"


def list_words(words: Iterable[str], most: int = 5) -> str:
    """a, b and c."""
    listed = list(dict.fromkeys(words))
    if len(listed) > most:
        listed[most - 1 :] = [f"{len(listed) - most + 1} more"]
    return " and ".join(filter(None, (", ".join(listed[:-1]), *listed[-1:])))


def format_interval(interval: Interval | None) -> str:
    if interval is None:
        return "no interval yet"
    return f"{format_change(interval.low)} to {format_change(interval.high)}"


def format_value(value: float | None, unit: str) -> str:
    """At least three figures, zeros included, with times in the unit that suits them."""
    if value is None:
        return "-"
    times = ["ns", "us", "ms", "s"]
    if unit in times and value:
        exponent = int(f"{value:.2e}".partition("e")[2])  # once rounded: 999.7 ns is 1.00 us
        target = min(max(times.index(unit) + exponent // 3, 0), len(times) - 1)
        value, unit = value / 1000 ** (target - times.index(unit)), times[target]
    if value == 0:
        return f"0 {unit}".strip()
    number = f"{value:,.0f}" if 99.95 <= abs(value) < 1e15 else f"{value:#.3g}"
    return f"{number} {unit}".strip()


def format_figures(row: Row) -> tuple[str, str]:
    judgement, unit = row.judgement, row.metric.unit
    change, interval = format_change(judgement.change), format_interval(judgement.interval)
    if judgement.difference is not None:  # a ratio means nothing where values include zero
        change = f"{judgement.difference:+.3g} {unit}".strip()
        if bounds := judgement.difference_interval:
            interval = f"{bounds.low:+.3g} to {bounds.high:+.3g}"
    return change, interval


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
    if takes_scale and not scaled and "--" not in words:
        words += ["--scale", str(spec.scale)]
    return shlex.join(words)


def name_point(spec: Spec, row: Row) -> str:
    """With the two arms, unless the plan has no others."""
    if len(spec.plan.comparisons) == 1:
        return row.point.label
    return f"{row.point.label} ({row.comparison.arm} vs {row.comparison.control})"


def name_row(spec: Spec, row: Row) -> str:
    return f"{row.metric.name} of " * (not row.primary) + name_point(spec, row)


def name_pair(pair: Comparison) -> str:
    return f"{pair.arm} against {pair.control}"


def name_interaction(row: InteractionRow) -> str:
    first, second = row.interaction.first, row.interaction.second
    return f"({second.arm} vs {second.control}) against ({first.arm} vs {first.control})"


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

"""Both arms' trials: over time, and as distributions."""

import statistics
from functools import partial

from textual.content import Content

from twinbench.model.records import RoundTrial
from twinbench.stats.figures import format_value
from twinbench.text import plural
from twinbench_tui import styles
from twinbench_tui.charts.histogram import histogram
from twinbench_tui.charts.plot import BOTH, Range, Trace, plot
from twinbench_tui.content import GAP, apart, line
from twinbench_tui.detail.data import MARKS, Detail, format_figure, name_metric, nothing

_NONE = "No valid trial of this point yet."


def draw_trials(detail: Detail, width: int, height: int) -> list[Content]:
    trials, metric = _trials(detail), detail.entry.metric
    if not (values := _values(detail, trials)):
        return nothing(_NONE)
    last = max(len(trials) - 1, 1)
    series = [
        Trace(
            mark,
            style,
            [(at / last, value) for at, value in values.items() if trials[at].trial.arm == arm],
        )
        for (mark, style), arm in zip(MARKS, detail.arms, strict=True)
    ]
    across = _range(list(values.values()))
    invalid = [(at / last, across.low) for at, each in enumerate(trials) if each.trial.problem]
    starts: dict[str, float] = {}
    for at, each in enumerate(trials):
        starts.setdefault("~" * (each.state == "running") + str(each.round), at / last)
    notes = [
        f"{BOTH} both",
        f"x {len(invalid)} invalid" * bool(invalid),
        _beyond(list(values.values()), across),
    ]
    legend = detail.legend(width // 4) + GAP
    legend += Content.styled("  ".join(filter(None, notes)), styles.MUTED)
    chart = plot(
        [*series, Trace("x", styles.BAD, invalid)],
        across,
        partial(format_figure, metric),
        {at: name for name, at in starts.items()},
        (width, height - 1),
    )
    return [apart(legend, line(f"{name_metric(metric)} by round", styles.MUTED), width), *chart]


def draw_spread(detail: Detail, width: int, height: int) -> list[Content]:
    trials, unit = _trials(detail), detail.entry.metric.unit
    if not (values := _values(detail, trials)):
        return nothing(_NONE)
    across, lines = _range(list(values.values())), []
    for (mark, style), arm in zip(MARKS, detail.arms, strict=True):
        own = sorted(value for at, value in values.items() if trials[at].trial.arm == arm)
        text = plural(len(own), "trial")
        if own:
            low, middle, high = (
                format_value(each, unit) for each in (own[0], statistics.median(own), own[-1])
            )
            text += f", median {middle}, from {low} to {high}"
        lines.append(line(f"{mark} {arm}", style) + GAP + line(text, styles.MUTED))
        rows = histogram(own, across, width, max((height - 4) // 2, 2))
        lines += [Content.styled(row, style) for row in rows]
    steps = 4 if width < 120 else 8
    axis, names = ["─"] * width, ""
    for step in range(steps + 1):
        column, name = (
            step * (width - 1) // steps,
            line(format_value(across.at(step / steps), unit)).plain,
        )
        axis[column] = "┬"
        names = names.ljust(max(min(column - len(name) // 2, width - len(name)), 0)) + name
    return [*lines, *(Content.styled(text, styles.MUTED) for text in ("".join(axis), names))]


def _trials(detail: Detail) -> list[RoundTrial]:
    """Those that count, or may yet."""
    states = ("complete", "running") if detail.result.live else ("complete",)
    return [
        each
        for each in detail.records.trials
        if each.state in states and not each.trial.warmup and each.trial.arm in detail.arms
    ]


def _values(detail: Detail, trials: list[RoundTrial]) -> dict[int, float]:
    name = detail.entry.metric.name
    return {
        at: each.trial.metrics[name]
        for at, each in enumerate(trials)
        if not each.trial.problem and name in each.trial.metrics
    }


def _range(values: list[float]) -> Range:
    return Range.around(values, spare=len(values) // 40)


def _beyond(values: list[float], across: Range) -> str:
    count = sum(not across.low <= value <= across.high for value in values)
    return f"{count} beyond the edge" if count else ""

"""A host's history in words, as charts and as JSON."""

from collections.abc import Iterator

from twinbench.analysis.history import History, Series
from twinbench.model.history import Reading
from twinbench.report.blocks import (
    Block,
    Bullets,
    Cell,
    Figure,
    Line,
    Notice,
    Paragraph,
    Section,
    Table,
    Title,
)
from twinbench.report.charts.curves import Panel, Spot, mark_value
from twinbench.report.charts.curves import Series as Trace
from twinbench.report.charts.scale import AxisScale, Tick
from twinbench.stats.figures import (
    as_bounds,
    as_percent,
    format_change,
    format_interval,
    format_value,
)
from twinbench.stats.interval import Interval
from twinbench.stats.judge import as_change
from twinbench.stats.shifts import FEWEST_RUNS, Shift
from twinbench.text import list_words, plural

MOST_DRAWN = 400  # of a series' latest runs
_MOST_SHIFTS = 5  # of a series' latest, in words
_MOST_CHANGES = 8
_METHOD = (
    "A shift is a move beyond the margin that the series' own noise does not explain, and takes at "
    f"least {FEWEST_RUNS} runs to show. What else changed at that run is a lead, and no proof."
)


def write_history(history: History) -> list[Section]:
    sections = [Section("opening", "", list(_open(history)))]
    if shifts := [f"{name_series(x)}: {text}" for x in history.series for text in word_shifts(x)]:
        sections.append(Section("shifts", "Shifts", [Bullets(shifts)]))
    if history.series:
        lines = list(map(_word_series, history.series))
        table = Table(["series", "runs", "first", "latest", "shifts"], lines, right=(1, 2, 3, 4))
        charts = {"title": "", "panels": list(map(_draw, history.series))}
        blocks: list[Block] = [table, Figure("curves", charts, []), Paragraph(_METHOD, "note")]
        sections.append(Section("history", "Series", blocks))
    return sections


def _open(history: History) -> Iterator[Block]:
    tagged = f" tagged {' and '.join(history.tags)}" * bool(history.tags)
    yield Title(
        f"History of {history.host or 'this machine'}", [plural(history.runs, "run") + tagged]
    )
    if labels := ", ".join(history.labels):
        yield Notice(
            labels.upper(), "Some of these runs have such a label. Their reports explain it."
        )
    yield Paragraph(state_history(history), "lead")
    if history.other_hosts:
        yield Paragraph(
            f"There are also runs of {list_words(history.other_hosts)}: give --host.", "note"
        )
    if history.unreadable:
        yield Paragraph(f"Runs that cannot be read are left out: {list_words(history.unreadable)}.")


def state_history(history: History) -> str:
    series = history.series
    if not series:
        return "No two runs have measured the same thing yet. Run a plan again, and it shows here."
    if all(len(each.sightings) < FEWEST_RUNS for each in series):
        return f"No series has the {FEWEST_RUNS} runs that it takes to show a shift."
    shifted = sum(any(shift.lasting for shift in each.shifts) for each in series)
    latest = sum(any(not shift.lasting for shift in each.shifts) for each in series)
    apart = f" In {latest}, the latest runs stand apart." * bool(latest)
    return f"Of {len(series)} series, {shifted or 'none'} surely shifted.{apart}"


def name_series(series: Series) -> str:
    last = series.latest
    arms = f"{last.arm} vs {last.control}" if last.arm else f"level of {last.control}"
    return f"{last.point}, {last.metric}, {arms}"


def format_reading(like: Reading, value: float) -> str:
    return format_change(value - 1) if like.arm else format_value(value, like.unit)


def word_shifts(series: Series) -> Iterator[str]:
    for shift in series.shifts[::-1][:_MOST_SHIFTS]:
        run, how = series.sightings[shift.at].run, "worse" if series.is_worse(shift) else "better"
        figures = f"{format_change(as_change(shift.size))} ({format_interval(_bounds(shift))})"
        where = f"run {run.run} of {run.created[:10]}"
        text = f"{how} from {where} on: {figures}."
        text += " More runs will show whether that lasts." * (not shift.lasting)
        changes = [f"{x} {a} -> {b}" for x, (a, b) in series.find_changes(shift).items()]
        if changes[_MOST_CHANGES:]:
            changes[_MOST_CHANGES:] = [f"and {len(changes) - _MOST_CHANGES} more"]
        also = (
            f"Also changed: {'; '.join(changes)}." if changes else "No recorded fact changed there."
        )
        yield f"{text} {also}"


def _bounds(shift: Shift) -> Interval:
    return Interval(*map(as_change, shift.interval))


def _word_series(series: Series) -> Line:
    ends = (format_reading(series.latest, series.sightings[at].reading.value) for at in (0, -1))
    tone = series.shifts and ("worse" if series.is_worse(series.shifts[-1]) else "better")
    shifts = Cell(str(len(series.shifts) or "-"), tone=tone or "")
    return Line([name_series(series), str(len(series.sightings)), *ends, shifts])


def _draw(series: Series) -> Panel:
    """Each level is a line of its own, so that a shift shows as a break and another colour."""
    first, last = max(len(series.sightings) - MOST_DRAWN, 0), len(series.sightings) - 1
    like, zero = series.latest, float(series.latest.arm is not None)
    values = [each.reading.value - zero for each in series.sightings]
    low, high = min(values[first:]), max(values[first:])
    room = max((high - low) / 5, (high + zero) * series.sightings[-1].run.margin)
    scale = AxisScale(low - room, high + room)

    def place(at: int) -> float:
        return (at - first) / (last - first)

    def word(value: float) -> str:
        return f"{value * 100:+,.6g}%" if like.arm else mark_value(value, like.unit)

    starts = [first, *(shift.at for shift in series.shifts if shift.at > first)]
    traces = [
        Trace(
            f"from run {series.sightings[start].run.run}",
            look + 1 if look else 2 * (len(starts) == 1),
            [Spot(place(at), scale.place(values[at])) for at in range(start, end)],
        )
        for look, (start, end) in enumerate(zip(starts, [*starts[1:], last + 1], strict=True))
    ]
    marked = sorted({first, (first + last) // 2, last})
    days = [Tick(place(at), series.sightings[at].run.created[:10]) for at in marked]
    return Panel(name_series(series), "runs, in their order", days, scale.ticks(0.16, word), traces)


def describe_history(history: History) -> dict[str, object]:
    """For JSON."""
    return history._asdict() | {"series": list(map(_describe, history.series))}


def _describe(series: Series) -> dict[str, object]:
    def describe(each: Reading) -> dict[str, object]:
        if not each.arm:
            return {"value": each.value}
        known = each.low is not None and each.high is not None
        bounds = Interval((each.low or 0) - 1, (each.high or 0) - 1) if known else None
        return {
            "change_pct": as_percent(each.value - 1),
            **as_bounds(bounds),
            "verdict": each.verdict,
        }

    return {
        **{
            x: getattr(series.latest, x)
            for x in ("point", "metric", "unit", "better", "control", "arm")
        },
        "runs": [{"run": x.run, "created": x.created} | describe(y) for x, y in series.sightings],
        "shifts": [
            {
                "run": series.sightings[shift.at].run.run,
                "change_pct": as_percent(as_change(shift.size)),
                **as_bounds(_bounds(shift)),
                "worse": series.is_worse(shift),
                "lasting": shift.lasting,
                "changed": [
                    {"what": name, "before": before, "after": after}
                    for name, (before, after) in series.find_changes(shift).items()
                ],
            }
            for shift in series.shifts
        ],
    }

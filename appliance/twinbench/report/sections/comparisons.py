"""Every comparison: its figures, and a forest plot."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from twinbench.analysis.decision import decide
from twinbench.analysis.impact import explain_classes, find_impact
from twinbench.analysis.result import Result
from twinbench.analysis.rows import UNLIKE_CPUS, Row, name_row
from twinbench.analysis.work import find_cpu_parts
from twinbench.plan.model import Comparison
from twinbench.report.blocks import Block, Cell, Code, Figure, Heading, Line, Paragraph, Table
from twinbench.report.charts.forest import Axis, Bar, fit_axis
from twinbench.report.charts.scale import ticks_in_letters
from twinbench.report.text_table import fit_drawing
from twinbench.report.wording import format_figures, name_pair, word_direction, word_verdict
from twinbench.stats.delta import Limit
from twinbench.stats.figures import format_share, format_value, scale_value
from twinbench.text import list_words, one_line, plural
from twinbench.workloads.host_metrics import SLOWEST
from twinbench.workloads.latencies import find_share
from twinbench.workloads.params import spell_params
from twinbench.workloads.ramps import name_full_rate, ramp_name

TITLE = "Comparisons"
OUTCOME = "Verdict, impact"

_MOST_ROWS = 200  # beyond which secondary metrics would bury the verdicts of a plain table
_MOST_DRAWN = 5000
_LEAST_UNDER_HEADING = 3
_MOST_AT_ONCE = 20  # rounds to suggest: they all run, and the forecast is then a better one
_PLOT_WIDTH = 31


def write(result: Result) -> Iterator[Block]:
    spec, margin = result.spec, result.spec.plan.stop.margin
    axis = fit_axis([row.loss for row in result.judged_rows], margin)
    by_pair: dict[Comparison, list[Row]] = defaultdict(list)
    for row in result.rows if len(result.rows) <= _MOST_DRAWN else result.judged_rows:
        by_pair[row.comparison].append(row)
    brief = len(result.rows) > _MOST_ROWS
    secondary = any(not row.judged for rows in by_pair.values() for row in rows)
    yield Figure("forest_key", {"axis": axis, "secondary": secondary}, [])
    for pair, rows in by_pair.items():
        yield Heading(name_pair(pair))
        header: list[str | Axis] = ["Workload", pair.control, pair.arm, "Change", axis]
        drawn = Table([*header, OUTCOME], list(_draw(rows, axis, result.rounds)), right=(1, 2, 3))
        header = ["workload", pair.control, pair.arm, "change", "95% interval", "verdict"]
        plain = Table(header, [_line(row) for row in rows if row.judged or not brief], (1, 2, 3))
        yield Figure("table", drawn, [plain, *_plot([row for row in rows if row.judged], axis)])

    limits = {ramp_name(spec.points[at]): x for at, x in result.status.limited_pilots.items()}
    for ramp, rate in result.status.saturation.items():
        top = f"{name_full_rate(limits.get(ramp))}: {format_value(rate, '/s')}"
        yield Paragraph(f"In {ramp}, a rate of 100% is {top}", "note")
    yield from _note_copies(result)
    yield from _note_smt(result)
    same = f"'same' means that the interval lies within {format_share(margin)}."
    yield Paragraph(f"{same} {explain_classes(margin)}", "note")
    yield from _note_disturbance(result)
    yield from _more_rounds(result)
    if brief and len(result.rows) > len(result.judged_rows):
        more = Paragraph(f"For the secondary metrics: twinbench report {spec.id} --json", "note")
        yield Figure("blocks", [] if secondary else [more], [more])


def draw_outcome(row: Row, axis: Axis, margin: float) -> list[Cell | Bar | None]:
    """The change, its bar and its verdict."""
    verdict, impact = row.judgement.verdict, find_impact(row.judgement, margin)
    return [
        Cell(*format_figures(row), "strong"),
        axis.bar(row.loss, verdict),
        Cell(word_verdict(row), impact.words if impact else "", verdict),
    ]


def _draw(rows: Sequence[Row], axis: Axis, rounds: int) -> Iterator[Line | Heading]:
    """A sweep's points go under a heading, and keep only what tells them apart."""
    for workload, group in groupby(rows, key=lambda row: row.point.workload):
        found = list(group)
        words = {row.point.index: spell_params(row.point.params) for row in found}
        first, *others = words.values()
        shared = [each for each in first if all(each in other for other in others)]
        about = word_direction(found[0].metric)
        if swept := len(words) >= _LEAST_UNDER_HEADING:
            yield Heading(f"{' '.join([workload, *shared])}: {about}")
        for row in found:
            values = [Cell(*scale_value(mean, row.metric.unit)) for mean in _means(row)]
            if not row.judged:
                figures = Cell(*format_figures(row))
                yield Line([row.metric.name, *values, figures, None, _word_cut(row)], minor=True)
                continue
            own = plural(row.judgement.rounds, "round") * (row.judgement.rounds != rounds)
            name = Cell(row.point.label, "; ".join(filter(None, (about, own))))
            if not row.primary:
                name = Cell(word_direction(row.metric), own, "inner")
            elif swept:
                telling = " ".join(each for each in words[row.point.index] if each not in shared)
                name = Cell(telling or row.point.label, own, "inner")
            yield Line([name, *values, *draw_outcome(row, axis, axis.margin)])


def _line(row: Row) -> Line:
    name = row.point.label if row.primary else row.metric.name
    if row.primary and find_share(row.metric.name):  # or nothing would tell it from those below
        name += f": {row.metric.name}"
    cells: list[str | Cell] = [
        name,
        *(format_value(mean, row.metric.unit) for mean in _means(row)),
        *format_figures(row),
        Cell(word_verdict(row), tone=row.judgement.verdict) if row.judged else _word_cut(row),
    ]
    return Line(cells, minor=not row.primary)


def _word_cut(row: Row) -> str:
    """Such a percentile reads as the time after which requests were given up, in any arm."""
    return "cut off by loss" * (row.judgement.limited == Limit.UNANSWERED)


def _means(row: Row) -> tuple[float | None, float | None]:
    return row.judgement.control, row.judgement.arm


def _plot(rows: Sequence[Row], axis: Axis) -> Iterator[Code]:
    lines = [
        [one_line(row.label), bar.in_letters(axis, _PLOT_WIDTH), impact.words]
        for row in rows
        if (bar := axis.bar(row.loss, "")) and (impact := find_impact(row.judgement, axis.margin))
    ]
    if lines:
        ends = f"< {axis.ends[0]}".ljust(_PLOT_WIDTH - len(axis.ends[1]) - 2) + f"{axis.ends[1]} >"
        ticks = ticks_in_letters(axis.ticks, _PLOT_WIDTH)
        yield Code(fit_drawing([["", ends, "impact"], *lines, ["", ticks, ""]]))


def _note_copies(result: Result) -> Iterator[Block]:
    if any(each.boot and each.boot.copies > 1 for each in result.arms):
        text = (
            "Figures are for all of an arm's copies together: rates add up, and a time is the "
            "arm's for each job or operation."
        )
        if any(row.metric.name == SLOWEST for row in result.rows):
            text += f" {SLOWEST} is one guest's own."
        yield Paragraph(text, "note")


def _note_smt(result: Result) -> Iterator[Block]:
    spec = result.spec
    pairs = [name_pair(pair) for pair in spec.plan.comparisons if spec.differs_in_smt(pair)]
    if pairs and any(find_cpu_parts(point.definition) for point in spec.points):
        text = f"CPU per operation is left out of {list_words(pairs)}: {UNLIKE_CPUS}."
        yield Paragraph(text, "note")


def _note_disturbance(result: Result) -> Iterator[Block]:
    if rows := [row for row in result.primary_rows if row.set_aside]:
        counts = list_words(f"{row.set_aside} of {name_row(result.spec, row)}" for row in rows)
        text = "Trials that the host kept waiting count as their arm's median undisturbed one"
        yield Paragraph(f"{text}: {counts}.", "note")


def _more_rounds(result: Result) -> Iterator[Block]:
    more = decide(result).more_rounds
    if more and not (result.live or result.status.failure or result.imported):
        yield Paragraph("'undecided' is not 'no difference'. For more rounds:", "note")
        yield Code(f"twinbench resume {result.spec.id} --rounds {min(more, _MOST_AT_ONCE)}")

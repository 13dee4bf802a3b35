"""Whether one factor costs the same at each level of another, or at each value of a parameter."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from twinbench.analysis.parameter_costs import find_parameter_costs
from twinbench.analysis.result import Result
from twinbench.analysis.rows import InteractionRow
from twinbench.report.blocks import Block, Cell, Figure, Heading, Line, Paragraph, Table
from twinbench.report.charts.forest import Axis, fit_axis
from twinbench.report.wording import name_interaction, name_sides
from twinbench.stats.figures import format_change, format_interval, format_value
from twinbench.workloads.params import spell_params

TITLE = "Interactions"

_NOTE = (
    "An interaction is the ratio of two comparisons: a cost of +50% against one of +20% is "
    "1.5 / 1.2, or +25%."
)
_NOT_INTERLEAVED = (
    "These figures have no verdict. Two points follow each other in each boot and are not "
    "interleaved, so a drift within every round would count as their difference."
)


def write(result: Result) -> Iterator[Block]:
    if not result.interactions:
        return
    losses = [row.loss for row in result.interactions]
    axis = fit_axis(losses, result.spec.plan.stop.margin, ("less", "costs more"))
    groups: dict[str, list[InteractionRow]] = defaultdict(list)
    for row in result.interactions:
        groups[name_interaction(row)].append(row)
    for name, rows in groups.items():
        each = rows[0].interaction
        yield Heading(f"Does {each.factor} cost the same across {each.across}?")
        yield Paragraph(name, "note")
        yield _tabulate(result, rows, axis)
    yield Paragraph(_NOTE, "note")
    yield from _write_own_costs(result)


def _tabulate(result: Result, rows: Sequence[InteractionRow], axis: Axis) -> Figure:
    changes = {(row.point.index, row.comparison): row.judgement for row in result.primary_rows}
    drawn, plain = [], []
    for row in rows:
        label, judgement = row.point.label, row.judgement
        figures = format_change(judgement.change), format_interval(judgement.interval)
        verdict = Cell(judgement.verdict, tone=judgement.verdict)
        sides = (changes[point.index, pair].change for point, pair in row.sides)
        outcome = Cell(*figures, "strong"), axis.bar(row.loss, judgement.verdict), verdict
        drawn.append(Line([label, *map(format_change, sides), *outcome]))
        plain.append(Line([label, *figures, verdict]))
    return Figure(
        "table",
        Table(["Workload", *name_sides(rows[0]), "Ratio", axis, "Verdict"], drawn, right=(1, 2, 3)),
        [Table(["workload", "change", "95% interval", "verdict"], plain, right=[1])],
    )


def _write_own_costs(result: Result) -> Iterator[Block]:
    groups: dict[tuple[str, ...], list[Line]] = defaultdict(list)
    for point, base, arm, unit, judgement in find_parameter_costs(result):
        key = point.across or ""
        values = (spell_params({key: each.params[key]})[0] for each in (base, point))
        others = spell_params({name: x for name, x in point.params.items() if name != key})
        cells: list[str | Cell] = [
            Cell(" ".join([point.workload, *others]), f"arm {arm}"),
            *(format_value(mean, unit) for mean in (judgement.control, judgement.arm)),
            Cell(format_change(judgement.change), format_interval(judgement.interval), "strong"),
        ]
        groups[tuple(values)].append(Line(cells))
    for (first, second), lines in groups.items():
        yield Heading(f"CPU per operation at {second} against {first}")
        yield Table(["workload", first, second, "change"], lines, right=(1, 2, 3))
    if groups:
        yield Paragraph(_NOT_INTERLEAVED, "note")

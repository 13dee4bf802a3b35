"""Whether one factor costs the same at each level of another."""

from collections.abc import Iterator

from twinbench.analysis.result import Result
from twinbench.report.blocks import Block, Cell, Figure, Heading, Line, Paragraph, Table
from twinbench.report.charts.forest import Axis, fit_axis
from twinbench.report.wording import name_interaction
from twinbench.stats.figures import format_change, format_interval

TITLE = "Interactions"

_NOTE = (
    "An interaction is the ratio of two comparisons: a cost of +50% against one of +20% is "
    "1.5 / 1.2, or +25%."
)


def write(result: Result) -> Iterator[Block]:
    plan = result.spec.plan
    if not result.interactions:
        return
    losses = [row.loss for row in result.interactions]
    axis = fit_axis(losses, plan.stop.margin, ("less", "costs more"))
    changes = {(row.point.index, row.comparison): row.judgement for row in result.primary_rows}
    for each in plan.interactions:
        rows = [row for row in result.interactions if row.interaction == each]
        yield Heading(f"Does {each.factor} cost the same across {each.across}?")
        yield Paragraph(name_interaction(rows[0]), "note")
        drawn, plain = [], []
        for row in rows:
            label, judgement = row.point.label, row.judgement
            figures = format_change(judgement.change), format_interval(judgement.interval)
            verdict = Cell(judgement.verdict, tone=judgement.verdict)
            sides = (changes[row.point.index, pair].change for pair in (each.first, each.second))
            outcome = Cell(*figures, "strong"), axis.bar(row.loss, judgement.verdict), verdict
            drawn.append(Line([label, *map(format_change, sides), *outcome]))
            plain.append(Line([label, *figures, verdict]))
        header: list[str | Axis] = ["Workload", each.first.arm, each.second.arm, "Ratio", axis]
        yield Figure(
            "table",
            Table([*header, "Verdict"], drawn, right=(1, 2, 3)),
            [Table(["workload", "change", "95% interval", "verdict"], plain, right=[1])],
        )
    yield Paragraph(_NOTE, "note")

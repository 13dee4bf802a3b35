"""Which mitigation it is: a waterfall for each point, and what its lines stand for."""

from collections.abc import Iterator

from twinbench.analysis.bill import Waterfall, find_side_effects, find_waterfalls
from twinbench.analysis.result import Result
from twinbench.plan.model import Bill
from twinbench.report.bill_wording import (
    NO_ADVICE,
    describe_side_effect,
    describe_unswitchable,
    format_step,
    name_whole,
)
from twinbench.report.blocks import (
    Block,
    Bullets,
    Cell,
    Code,
    Facts,
    Figure,
    Heading,
    Line,
    Paragraph,
    Table,
)
from twinbench.report.charts.scale import ticks_in_letters
from twinbench.report.charts.waterfall import fit_chart
from twinbench.text import columns

TITLE = "The bill"

_PLOT_WIDTH = 51
_NOTE = (
    "Each line is the share of the default arm's time that goes when that mitigation alone is off. "
    "Its bar starts where the one above ends, and has its 95% interval around its own end. "
    "Unexplained is all together less the single lines. Below zero, lines overlap; above, "
    "mitigations hide each other's cost, or one has no line."
)


def write(result: Result) -> Iterator[Block]:
    if (bill := result.spec.plan.bill) is None:
        return
    for waterfall in find_waterfalls(result, bill):
        yield Heading(name_waterfall(waterfall))
        yield _draw(waterfall, result.spec.plan.stop.margin)
    yield from explain(result, bill)


def name_waterfall(waterfall: Waterfall) -> str:
    return f"{waterfall.point.label}: shares of the {name_whole(waterfall)} with default settings"


def explain(result: Result, bill: Bill) -> Iterator[Block]:
    yield Paragraph(f"{_NOTE} {NO_ADVICE}", "note")
    yield Heading("What each line protects against")
    for item in bill.items:
        terms = {"against": item.attack, "flaws": "; ".join(item.flaws), "switch": item.switch}
        yield Facts(terms, item.title, f"off in arm {item.arm}")
    if effects := [describe_side_effect(each, bill) for each in find_side_effects(result, bill)]:
        yield from (Heading("Side effects seen in the guests"), Bullets(effects))
    yield Heading("What a guest cannot switch off, and so has no line")
    yield Bullets(list(map(describe_unswitchable, bill.unswitchable)))


def _draw(waterfall: Waterfall, margin: float) -> Figure:
    chart = fit_chart(waterfall, margin)
    rows = [(step, chart.shape(step), *format_step(step)) for step in waterfall.steps]
    lines = [
        Line([step.title, share, interval, Cell(verdict, tone=verdict)])
        for step, _, share, interval, verdict in rows
    ]
    plain: list[Block] = [Table(["mitigation", "share", "95% interval", "verdict"], lines, [1])]
    if bars := [[step.title, shape.in_letters(_PLOT_WIDTH)] for step, shape, *_ in rows if shape]:
        plain.append(Code(columns([*bars, ["", ticks_in_letters(chart.ticks, _PLOT_WIDTH)]])))
    return Figure("waterfall", {"ticks": chart.ticks, "rows": rows}, plain)

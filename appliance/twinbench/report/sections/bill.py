"""Which mitigation it is: a waterfall for each point, and what its lines stand for."""

from collections.abc import Iterator

from twinbench.analysis.bill import Waterfall, find_side_effects, find_waterfalls
from twinbench.analysis.result import Result
from twinbench.plan.model import Bill
from twinbench.report.bill_wording import (
    HOST_PAYS,
    NO_ADVICE,
    describe_side_effect,
    format_step,
    list_host_items,
    list_unswitchable,
    name_side,
    name_step,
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
from twinbench.report.text_table import fit_drawing

TITLE = "The bill"

_PLOT_WIDTH = 51
_NOTE = (
    "Each line is the share of the default arm's time that goes when that mitigation alone is off. "
    "Its bar starts where the one above ends, and has its 95% interval around its own end. "
    "Unexplained is all together less the single lines. Below zero, lines overlap; above, "
    "mitigations hide each other's cost, or one has no line."
)
_BRACKETS = (
    "'Alone on' is what the same mitigation adds when all the others are off, as a share of the "
    "same time. Where the two figures differ, mitigations interact, and the two bracket the price."
)
_NO_BRACKETS = "A line can read 0% because another mitigation stands in for it."
_OF_THE_HOST = (
    "The switches are the host's, and the guest keeps its defaults. The guest's own bill has "
    "shares of the same time, but the two totals need not add up."
)
_BOTH = "'With the guest's' has all off in both."
_SMT = (
    "SMT is on by default, so its loss is no part of the total. A workload that leaves CPUs idle "
    "cannot show that loss."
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
    side = name_side(result.spec, bill)
    bracketed = any(item.alone_on for item in bill.items)
    notes = {
        _NOTE: True,
        _BRACKETS: bracketed,
        _NO_BRACKETS: not bracketed and len(bill.items) > 1,
        _OF_THE_HOST: side == "host",
        _BOTH: bill.both_off,
        _SMT: bill.no_smt,
        NO_ADVICE: True,
    }
    yield Paragraph(" ".join(note for note, applies in notes.items() if applies), "note")
    yield Heading("What each line protects against")
    for item in bill.items:
        terms = {"against": item.attack, "flaws": "; ".join(item.flaws), "switch": item.switch}
        alone = f", alone on in arm {item.alone_on}" * bool(item.alone_on)
        yield Facts(terms, item.title, f"off in arm {item.arm}{alone}")
    if effects := [describe_side_effect(each, bill) for each in find_side_effects(result, bill)]:
        where = "in the guests" if side == "guest" else f"on the {side}"
        yield from (Heading(f"Side effects seen {where}"), Bullets(effects))
    if bill.unswitchable:
        guests = "What a guest cannot switch off, and so has no line"
        yield Heading(guests if side == "guest" else "What has no line")
        yield Bullets(list_unswitchable(bill, side))
    if bill.host_items:
        yield from (Heading(HOST_PAYS), Bullets(list_host_items(bill)))
    if bill.host_advice:
        yield Paragraph(bill.host_advice)


def _draw(waterfall: Waterfall, margin: float) -> Figure:
    chart = fit_chart(waterfall, margin)
    rows = [(step, chart.shape(step), *format_step(step)) for step in waterfall.lines]
    lines = [
        Line([name_step(step), share, interval, Cell(verdict, tone=verdict)])
        for step, _, share, interval, verdict in rows
    ]
    plain: list[Block] = [Table(["mitigation", "share", "95% interval", "verdict"], lines, [1])]
    if bars := [
        [name_step(step), shape.in_letters(_PLOT_WIDTH)] for step, shape, *_ in rows if shape
    ]:
        plain.append(Code(fit_drawing([*bars, ["", ticks_in_letters(chart.ticks, _PLOT_WIDTH)]])))
    return Figure("waterfall", {"ticks": chart.ticks, "rows": rows}, plain)

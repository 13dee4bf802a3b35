"""The hosts to add and their cost as a table: a line for each part of a mix, and its total."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

from twinbench.analysis.capacity.advice import Advice
from twinbench.analysis.capacity.totals import Addition, Amount, Total, find_addition
from twinbench.analysis.fleet import Fleet
from twinbench.plan.model import Comparison
from twinbench.report.blocks import Block, Cell, Heading, Line, Paragraph, Table
from twinbench.report.fleet_wording import format_money, state_total
from twinbench.report.wording import name_pair

_SUM = (
    "A total is the sum of its parts' estimates, also of those that show only a range. Its 95% "
    "interval is the sum of their bounds, which hold all at once."
)


def write_fleet(fleet: Fleet, advice: Advice, pairs: Sequence[Comparison]) -> Iterator[Block]:
    totals = {total.comparison: total for total in advice.totals}
    lines: list[Line | Heading] = []
    for pair in pairs:
        found = list(_list_parts(totals[pair]) if totals else _list_points(fleet, advice, pair))
        lines += [Heading(name_pair(pair))] * bool(found and len(pairs) > 1) + found
    if not lines:
        return
    header = ["part" if totals else "workload", "hosts", "to add"]
    if fleet.priced:
        header.append(f"cost in {fleet.currency}" if fleet.currency.isalpha() else "cost")
    yield Table(header, lines, right=range(1, len(header)))
    yield from (Paragraph(state_total(x, len(pairs) > 1)) for x in advice.totals if not x.net)
    if any(total.net for total in advice.totals):
        yield Paragraph(_SUM, "note")


def _list_parts(total: Total) -> Iterator[Line]:
    fleet = total.fleet
    for share in total.shares:
        name = Cell(share.label, _word_today(share.part.hosts, share.part.cost, fleet))
        yield Line([name, *_figures(share.addition, fleet, "no figure")])
    name = Cell("total", _word_today(fleet.hosts, None, fleet), "strong")
    yield Line([name, *_figures(total.net, fleet, "no total")])


def _list_points(fleet: Fleet, advice: Advice, pair: Comparison) -> Iterator[Line]:
    for need in advice.needs:
        if need.row.comparison == pair:
            name = Cell(need.row.point.label, _word_today(fleet.hosts, fleet.cost, fleet))
            yield Line([name, *_figures(find_addition(need, fleet), fleet, "")])


def _word_today(hosts: int, cost: Decimal | None, fleet: Fleet) -> str:
    each = f", {format_money(cost, fleet.currency)} each" if cost else ""
    return f"{hosts:,} today{each}"


def _figures(addition: Addition | None, fleet: Fleet, otherwise: str) -> list[Cell]:
    if not addition:
        return [Cell(""), Cell(otherwise), *[Cell("")] * fleet.priced]

    def cell(amount: Amount, show: Callable[[Decimal], str], tone: str = "") -> Cell:
        estimate, low, high = map(show, amount)
        if addition.decided:
            return Cell(estimate, f"{low} to {high}", tone)
        return Cell(f"{low} to {high}")

    cells = [cell(addition.needed, "{:,}".format), cell(addition.hosts, "{:+,}".format, "strong")]
    if addition.cost:
        sign = "" if fleet.currency.isalpha() else fleet.currency
        cells.append(cell(addition.cost, lambda each: format_money(each, sign), "strong"))
    return cells

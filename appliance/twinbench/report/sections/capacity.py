"""How much capacity to add, on which assumptions, and what else the run showed to help."""

from collections import defaultdict
from collections.abc import Iterator

from twinbench.analysis.capacity.advice import Advice, advise
from twinbench.analysis.capacity.needs import Need
from twinbench.analysis.fleet import Fleet
from twinbench.analysis.result import Result
from twinbench.analysis.rows import name_row
from twinbench.report.blocks import Block, Bullets, Cell, Heading, Line, Paragraph, Table
from twinbench.report.fleet_table import write_fleet
from twinbench.report.wording import name_pair
from twinbench.stats.figures import format_change, format_in_words, format_range_in_words
from twinbench.text import list_words

TITLE = "Capacity"

_NOTE = (
    "Capacity is what the arm needs to do the control's work: 20% less throughput needs 25% more. "
    "With each figure is its 95% interval. One that could be none at all is given as a range alone."
)


def write(result: Result) -> Iterator[Block]:
    advice = advise(result)
    if advice.withheld:
        yield Paragraph(f"No capacity or migration advice is given, since {advice.withheld}.")
        return
    if result.fleet and _has_own_table(result.fleet):
        yield from write_fleet(result.fleet, advice, result.spec.plan.comparisons)
    if advice.needs:
        yield _tabulate(result, advice)
        hint = " For an answer in hosts, give the fleet's size (--fleet)."
        if result.fleet:
            hint = " Utilisation is with no host added." * bool(result.fleet.utilisation)
        yield Paragraph(_NOTE + hint, "note")
        yield from (Heading("Assumptions"), Bullets(advice.assumptions))
    if advice.moves:
        yield from (Heading("What else helped"), Bullets(advice.moves))
    by_reason: dict[str, list[str]] = defaultdict(list)
    answered = {need.row.point.workload for need in advice.needs}
    for each in advice.unanswered:
        workload = each.row.point.workload
        name = name_row(result.spec, each.row) if workload in answered else workload
        by_reason[each.reason].append(name)
    if by_reason:
        yield Heading("No figure for")
        yield Bullets([f"{list_words(names)}: {reason}." for reason, names in by_reason.items()])


def _has_own_table(fleet: Fleet) -> bool:
    """One table with hosts and costs too would be wider than a terminal."""
    return bool(fleet.parts) or fleet.priced


def _tabulate(result: Result, advice: Advice) -> Table:
    fleet, pairs = result.fleet, result.spec.plan.comparisons
    header = ["workload", "capacity"]
    if fleet:
        header += ["hosts", "to add"] * (not _has_own_table(fleet))
        header += ["utilisation"] * bool(fleet.utilisation)
    lines: list[Line | Heading] = []
    for pair in pairs:
        found = [_line(need, fleet) for need in advice.needs if need.row.comparison == pair]
        lines += [Heading(name_pair(pair))] * bool(found and len(pairs) > 1) + found
    return Table(header, lines, right=range(1, len(header)))


def _line(need: Need, fleet: Fleet | None) -> Line:
    def cell(estimate: str, bounds: str, strong: bool = False) -> Cell:
        return Cell(estimate, bounds, "strong" * strong) if need.decided else Cell(bounds)

    def ranged(figures: list[str], strong: bool = False) -> Cell:
        return cell(figures[0], " to ".join(figures[1:]), strong)

    extra = format_in_words(need.extra, "more", "less")
    cells = [
        Cell(need.row.point.label, f"{need.basis} {format_change(need.change)}"),
        cell(extra, format_range_in_words(need.interval, "more", "less"), strong=True),
    ]
    extras = (need.extra, *need.interval)
    if fleet and not _has_own_table(fleet):
        hosts = [fleet.hosts_for(extra) for extra in extras]
        cells.append(ranged([f"{count:,}" for count in hosts]))
        cells.append(ranged([f"{count - fleet.hosts:+,}" for count in hosts], strong=True))
    if fleet and fleet.utilisation:
        busy = ranged([f"{fleet.utilisation_with(each):.0%}" for each in extras])
        cells.append(busy if fleet.running(need.row.point.index) else Cell(""))
    return Line(cells)

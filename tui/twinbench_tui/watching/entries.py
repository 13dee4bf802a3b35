"""A result's comparisons and interactions, as what their rows will say."""

from dataclasses import dataclass

from twinbench.analysis.result import Result
from twinbench.analysis.rows import InteractionRow, Row, name_row
from twinbench.plan.model import Comparison
from twinbench.report.wording import name_interaction
from twinbench.stats.figures import format_change, format_interval
from twinbench.stats.judge import Judgement
from twinbench.workloads.definition import Metric
from twinbench.workloads.points import Point


@dataclass(frozen=True)
class TableEntry:
    """One row. Until a round counts, its numbers come from the round under way."""

    source: Row | InteractionRow
    name: str  # in full
    verdict: str  # or why there is none
    control: float | None = None
    arm: float | None = None
    change: float | None = None
    this_round: float | None = None
    history: tuple[float, ...] = ()  # each round's change, with worse positive

    @property
    def point(self) -> Point:
        return self.source.point

    @property
    def metric(self) -> Metric:
        return self.source.metric

    @property
    def judgement(self) -> Judgement:
        return self.source.judgement

    @property
    def provisional(self) -> bool:
        return self.judgement.rounds == 0

    @property
    def interval_text(self) -> str:
        return format_interval(self.judgement.interval) if self.judgement.interval else ""

    @property
    def comparison(self) -> Comparison:
        source = self.source
        return source.comparison if isinstance(source, Row) else source.interaction.second


def list_entries(result: Result) -> list[TableEntry]:
    """In the plan's order, with each point's interactions after its comparisons."""
    entries = [_comparison(result, row) for row in result.judged_rows]
    entries += [_interaction(result, row) for row in result.interactions]
    return sorted(entries, key=lambda entry: entry.point.index)


def _comparison(result: Result, row: Row) -> TableEntry:
    judgement, this_round = row.judgement, row.provisional_change
    control, arm = row.means
    return TableEntry(
        source=row,
        name=name_row(result.spec, row),
        verdict=_verdict(result, row, under_way=this_round is not None),
        control=control,
        arm=arm,
        change=judgement.change if judgement.rounds else this_round,
        this_round=this_round,
        history=tuple(-x if row.metric.better == "higher" else x for x in row.history),
    )


def _interaction(result: Result, row: InteractionRow) -> TableEntry:
    return TableEntry(
        source=row,
        name=f"{row.point.label} interaction: {name_interaction(row)}",
        verdict=_verdict(result, row, under_way=False),
        change=row.judgement.change,
    )


def _verdict(result: Result, row: Row | InteractionRow, under_way: bool) -> str:
    if row.judgement.verdict == "undecided" and row.point.index in result.status.dropped:
        return "dropped"
    if row.point.workload in result.status.skipped and not row.judgement.settled:
        return "skipped"
    if row.judgement.rounds:
        return row.judgement.verdict
    if under_way:
        return "provisional"
    return "waiting" if result.live else "no data"


def format_live(change: float | None, provisional: bool = True) -> str:
    return "" if change is None else "~" * provisional + format_change(change)

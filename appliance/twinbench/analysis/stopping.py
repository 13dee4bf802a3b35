"""Which points the next round measures, if there is one."""

from dataclasses import replace

from twinbench.analysis.deltas import Deltas
from twinbench.analysis.rows import InteractionRow, Row, judge_interactions, judge_rows
from twinbench.model.spec import Spec
from twinbench.stats.judge import Judgement, Rules
from twinbench.stats.power import is_too_noisy


def open_points(
    spec: Spec, deltas: Deltas, limit: float | None = None, most_rounds: int | None = None
) -> set[int]:
    """Those that more rounds would tell something about; given `most_rounds`, within so many."""

    def is_open(judgement: Judgement, rules: Rules) -> bool:
        hopeless = most_rounds and is_too_noisy(judgement, rules, most_rounds)
        return not (judgement.settled or hopeless)

    rows = judge_rows(spec, deltas, limit, secondary=False)
    every: list[Row | InteractionRow] = [*rows, *judge_interactions(spec, deltas, rows)]
    found = {row.point.index for row in every if is_open(row.judgement, row.rules)}
    # Under a bottleneck, capacity comes from CPU per operation.
    return found | {
        row.point.index
        for row in rows
        if row.judgement.bound and row.cpu and is_open(row.cpu, replace(row.rules, better="lower"))
    }

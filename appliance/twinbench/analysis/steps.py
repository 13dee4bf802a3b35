"""What a run says to the question that a bisection put to it."""

import math

from twinbench.analysis.deltas import Deltas
from twinbench.analysis.rows import Row, judge_rows
from twinbench.model.spec import Spec


def list_costs(row: Row) -> list[float]:
    """For each round. None count where the row can have no verdict."""
    sign = -1 if row.metric.better == "higher" else 1
    return [] if row.rules.unfit else [sign * math.log(max(1 + x, 1e-100)) for x in row.history]


def answer_step(spec: Spec, deltas: Deltas) -> list[tuple[Row, bool | None]]:
    """At the ends each judged metric is asked, and from then on only the one that was chosen."""
    assert spec.step
    question, metric = spec.step.question, spec.step.metric
    return [
        (row, False if row.rules.unfit else question.answer(list_costs(row)))
        for row in judge_rows(spec, deltas, None, secondary=False)
        if metric in (None, row.metric.name)
    ]


def find_unanswered(spec: Spec, deltas: Deltas) -> set[int]:
    """Points. One that is surely worse is answer enough."""
    answers = answer_step(spec, deltas)
    if any(answer for _, answer in answers):
        return set()
    return {row.point.index for row, answer in answers if answer is None}

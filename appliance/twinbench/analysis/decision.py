"""Go, no-go or not decided: the one answer that a run gives, and what it rests on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import get_args

from twinbench.analysis.failures import find_crashing_arms
from twinbench.analysis.result import Result
from twinbench.analysis.rows import SINGLE_BOOT, Row
from twinbench.stats.judge import Decision
from twinbench.stats.power import assume_spread, foresee_rounds


@dataclass(frozen=True)
class Ruling:
    decision: Decision
    crashing: list[str]  # arms
    beyond: list[Row]  # the limit, or failing; the worst first
    undecided: list[Row]
    worst: Row | None  # of those whose interval can be believed
    more_rounds: int | None  # that would settle the undecided rows which rounds can settle
    more_seconds: float | None


def decide(result: Result) -> Ruling:
    rows = sorted(result.judged_rows, key=lambda row: -(row.loss[0] or 0))
    found: dict[Decision, list[Row]] = {name: [] for name in get_args(Decision)}
    for row in rows:
        found[row.judgement.decide(result.limit)].append(row)
    crashing = find_crashing_arms(result.spec, result.status.faults)
    is_open = found["not-decided"] or result.unverified or _rests_on_a_guess(result)
    decision: Decision = "not-decided" if is_open or result.microcode_unloaded else "go"
    decision = "no-go" if crashing or found["no-go"] else decision
    bounded = (row for row in rows if row.judgement.loss and not row.judgement.doubt)
    needs = [foresee(result, row) for row in found["not-decided"] if wants_rounds(result, row)]
    more = max(filter(None, needs)) if needs and all(needs) and decision != "no-go" else None
    more = None if result.microcode_unloaded else more
    # Added rounds measure every point again, so they take as long as the first ones did.
    pace = result.spec.pace(result.round_seconds[: None if result.live else 3])
    return Ruling(
        decision=decision,
        crashing=crashing,
        beyond=found["no-go"],
        undecided=found["not-decided"],
        worst=max(bounded, key=worst_case, default=None),
        more_rounds=more,
        more_seconds=more * pace if more and pace else None,
    )


def decide_together(results: Iterable[Result]) -> Decision:
    found = {decide(result).decision for result in results}
    return "no-go" if "no-go" in found else "not-decided" if "not-decided" in found else "go"


def worst_case(row: Row) -> float:
    assert row.judgement.loss
    return row.judgement.loss.high


def _rests_on_a_guess(result: Result) -> bool:
    """A gain over a control that nobody named may be a loss, read upside down."""
    losses = (row.judgement.loss for row in result.judged_rows)
    return result.spec.lacks_control and any(x and x.low < -result.limit for x in losses)


def wants_rounds(result: Result, row: Row) -> bool:
    """Whether they are all that it lacks."""
    status, judgement = result.status, row.judgement
    left_out = row.point.index in status.dropped or row.point.workload in status.skipped
    return judgement.change is not None and not left_out and judgement.doubt in (None, SINGLE_BOOT)


def foresee(result: Result, row: Row) -> int | None:
    rules, assumed = replace(row.rules, limit=result.limit), assume_spread(row.point.sizing.trials)
    rounds = foresee_rounds(row.judgement, rules, assumed)
    return rounds and rounds - row.judgement.rounds

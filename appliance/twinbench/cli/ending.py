"""From a result to the command's exit status."""

from collections.abc import Sequence

from twinbench.analysis.decision import decide
from twinbench.analysis.result import Result
from twinbench.analysis.rows import name_row
from twinbench.cli.output import note
from twinbench.errors import TwinbenchError
from twinbench.report.decision import state_decision
from twinbench.stats.figures import format_share
from twinbench.text import list_words


class GateError(TwinbenchError):
    exit_status = 3


class UndecidedError(TwinbenchError):
    exit_status = 4


def conclude(result: Result) -> None:
    """Raises unless the run is done and passes its gate, or goes on and has no strict one."""
    if result.live:
        apply_gate([result] if result.gate and result.gate.strict else [])
        return
    # An arm that crashed has failed the gate, once the control is known to boot.
    if result.status.failure and decide(result).crashing and all(arm.boot for arm in result.arms):
        apply_gate([result])
    refuse_unfinished(result)
    empty = [name_row(result.spec, row) for row in result.primary_rows if not row.judgement.rounds]
    if not (empty and result.rounds) or decide(result).decision == "no-go":
        apply_gate([result])
    if empty and result.rounds:
        raise TwinbenchError(
            f"No valid round of: {', '.join(empty)}.", "The warnings give the reasons."
        )


def refuse_unfinished(result: Result) -> None:
    name, status = result.spec.id, result.status
    if status.failure:
        error = TwinbenchError(status.failure.message, status.failure.hint)
        error.exit_status = status.failure.exit_status
        raise error
    if status.state == "interrupted":
        raise TwinbenchError(
            f"Run {name} was interrupted.", f"Continue it: twinbench resume {name}"
        )


def apply_gate(results: Sequence[Result]) -> None:
    """They all have the same one, or none."""
    if not results or not (gate := results[0].gate):
        return
    rulings = [(result, decide(result)) for result in results]

    def explain(decision: str) -> str:
        return "\n".join(
            f"Run {result.spec.id}: " * (len(results) > 1)
            + " ".join(state_decision(result, ruling))
            for result, ruling in rulings
            if ruling.decision == decision
        )

    given = f"{gate.option} {format_share(gate.limit)}"
    if objections := explain("no-go"):
        raise GateError(f"{given} tripped. {objections}")
    if gate.strict and (doubts := explain("not-decided")):
        raise UndecidedError(f"{given} is not decided. {doubts}")
    if unsure := [name_row(x.spec, row) for x, ruling in rulings for row in ruling.undecided]:
        note(
            f"--fail-if-worse did not trip, but {format_share(gate.limit)} worse is not ruled out "
            f"for {list_words(unsure)}."
        )

"""From a result to the command's exit status."""

from collections.abc import Iterable

from twinbench.errors import TwinbenchError
from twinbench.report.result import Result
from twinbench.report.rows import Row
from twinbench.report.wording import format_interval, name_row


class GateError(TwinbenchError):
    exit_status = 3


def conclude(result: Result, limit: float | None) -> None:
    """Raises unless the run, which has ended, is done and within `limit`."""
    name, status = result.spec.id, result.status
    if status.failure:
        error = TwinbenchError(status.failure.message, status.failure.hint)
        error.exit_status = status.failure.exit_status
        raise error
    if status.state == "interrupted":
        raise TwinbenchError(
            f"Run {name} was interrupted.", f"Continue it: twinbench resume {name}"
        )
    apply_gate([result], limit)
    empty = [name_row(result.spec, row) for row in result.primary_rows if not row.judgement.rounds]
    if empty and result.rounds:
        raise TwinbenchError(
            f"No valid round of: {', '.join(empty)}.", "The warnings give the reasons."
        )


def apply_gate(results: Iterable[Result], limit: float | None) -> None:
    if limit is None:
        return
    beyond = [
        f"{name_row(result.spec, row)} ({format_interval(row.judgement.interval)})"
        for result in results
        for row in result.primary_rows
        if _is_worse_than(row, limit)
    ]
    if beyond:
        raise GateError(f"Worse by more than {limit * 100:g}%: {', '.join(beyond)}.")


def _is_worse_than(row: Row, limit: float) -> bool:
    """Only if the whole interval is, so that noise cannot trip it."""
    interval = row.judgement.interval
    if interval is None:
        return False
    return interval.low > limit if row.metric.better == "lower" else interval.high < -limit
